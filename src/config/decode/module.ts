import { formatName } from "../../addresses/address.ts";
import { type Diagnostics, error } from "../../diagnostics/diagnostic.ts";
import type { Range } from "../../diagnostics/range.ts";
import type { Block } from "../../syntax/tree.ts";
import { stubFor } from "../import-stubs.ts";
import type { BlockConfig, LocalConfig, Module, ProviderRequirement } from "../model.ts";
import { applyOverrides } from "../overrides.ts";
import { decodeAction } from "./action.ts";
import { checkName, duplicate } from "./arguments.ts";
import { decodeCheck } from "./check.ts";
import { freeArguments } from "./free-arguments.ts";
import { checkLanguage } from "./language.ts";
import { decodeModuleCall } from "./module-call.ts";
import { decodeNamedProvisioner, decodeVerify } from "./named-run.ts";
import { decodeOutput } from "./output.ts";
import { aliasedName, decodeProvider } from "./provider.ts";
import { decodeImport, decodeMoved, decodeRemoved } from "./refactoring.ts";
import { impliedRequirement } from "./requirements.ts";
import { decodeResource } from "./resource.ts";
import { decodeSettings } from "./settings.ts";
import { decodeVariable } from "./variable.ts";

type Decoder<T> = (block: Block, diagnostics: Diagnostics) => T | undefined;

const BLOCK_DECODERS = new Map<string, Decoder<BlockConfig>>([
  ["resource", decodeResource],
  ["data", decodeResource],
  ["ephemeral", decodeResource],
  ["provisioner", decodeNamedProvisioner],
  ["verify", decodeVerify],
]);

/** Builds a module from the top-level blocks of its ordinary files and of its override files. */
export function decodeModule(
  directory: string,
  primary: readonly Block[],
  overrides: readonly Block[],
  diagnostics: Diagnostics,
): Module {
  const merging = overrides.filter(({ type }) => type !== "terraform" && type !== "locals");
  const merged = applyOverrides(primary, merging, diagnostics);
  const decode = <T>(type: string, decoder: Decoder<T>): T[] =>
    ofType(merged, type).flatMap((block) => decoder(block, diagnostics) ?? []);
  const byName = <T extends { name: string; range: Range }>(what: string, items: readonly T[]): Map<string, T> =>
    indexed(what, items, ({ name }) => name, diagnostics);

  const settings = decodeSettings(ofType(primary, "terraform"), ofType(overrides, "terraform"), diagnostics);
  for (const block of ofType(merged, "language")) checkLanguage(block, diagnostics);
  const providers = decode("provider", decodeProvider);
  const variables = byName("variable declaration", decode("variable", decodeVariable));
  const locals = byName("local value definition", decode("locals", decodeLocals).flat());
  overrideLocals(locals, ofType(overrides, "locals"), diagnostics);
  const blocks = merged.flatMap((block) => BLOCK_DECODERS.get(block.type)?.(block, diagnostics) ?? []);
  const checks = decode("check", decodeCheck);
  const checkConfigs = checks.map(({ check }) => check);
  const module: Module = {
    directory,
    ...settings,
    providers: indexed("provider configuration", providers, aliasedName, diagnostics),
    variables,
    locals,
    blocks: indexed("block", [...blocks, ...checks.flatMap(({ data }) => data ?? [])], formatName, diagnostics),
    actions: indexed("action", decode("action", decodeAction), formatName, diagnostics),
    calls: byName("module call", decode("module", decodeModuleCall)),
    outputs: byName("output definition", decode("output", decodeOutput)),
    checks: byName("check", checkConfigs),
    moved: decode("moved", decodeMoved),
    removed: decode("removed", decodeRemoved),
    imports: decode("import", decodeImport),
  };
  return { ...module, requirements: withImpliedRequirements(module) };
}

function ofType(blocks: readonly Block[], type: string): Block[] {
  return blocks.filter((block) => block.type === type);
}

function indexed<T extends { range: Range }>(
  what: string,
  items: readonly T[],
  keyOf: (item: T) => string,
  diagnostics: Diagnostics,
): Map<string, T> {
  const map = new Map<string, T>();
  for (const item of items) {
    const key = keyOf(item);
    const earlier = map.get(key);
    if (earlier) diagnostics.push(duplicate(`${what} "${key}"`, earlier.range, item.range));
    else map.set(key, item);
  }
  return map;
}

function decodeLocals({ body }: Block, diagnostics: Diagnostics): LocalConfig[] {
  return [...freeArguments(body, diagnostics).values()].map(({ name, nameRange: range, expression }) => {
    checkName("local value", name, range, diagnostics);
    return { name, expression, range };
  });
}

function overrideLocals(locals: Map<string, LocalConfig>, overrides: readonly Block[], diagnostics: Diagnostics): void {
  for (const local of overrides.flatMap((block) => decodeLocals(block, diagnostics))) {
    if (locals.has(local.name)) locals.set(local.name, local);
    else {
      const detail = `No ordinary file of the module defines local.${local.name}.`;
      diagnostics.push(error("Missing base local value definition to override", detail, local.range));
    }
  }
}

function withImpliedRequirements(module: Module): Map<string, ProviderRequirement> {
  const requirements = new Map(module.requirements);
  const need = (name: string, version?: string): void => {
    const known = requirements.get(name) ?? impliedRequirement(name);
    requirements.set(name, version ? { ...known, constraints: [...known.constraints, version] } : known);
  };
  for (const { name, version } of module.providers.values()) need(name, version);
  for (const block of module.blocks.values()) if ("provider" in block) need(block.provider.name);
  for (const { provider } of module.actions.values()) need(provider.name);
  for (const call of module.calls.values()) for (const { name } of call.providers?.values() ?? []) need(name);
  for (const config of module.imports) {
    const provider = config.provider ?? stubFor(module, config)?.provider;
    if (provider) need(provider.name);
  }
  return requirements;
}
