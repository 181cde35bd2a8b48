import { formatTarget } from "../../addresses/address.ts";
import { providerId } from "../../addresses/provider.ts";
import { type Diagnostics, error, warning, withCode } from "../../diagnostics/diagnostic.ts";
import type { Range } from "../../diagnostics/range.ts";
import { didYouMean } from "../../diagnostics/suggestion.ts";
import { targetOf } from "../../syntax/addresses.ts";
import { duplicate } from "../decode/arguments.ts";
import { aliasedName } from "../decode/provider.ts";
import type { Module, ProviderReference } from "../model.ts";

/** What no single block shows, and what needs no other module. */
export function checkModule(module: Module, diagnostics: Diagnostics): void {
  checkGates(module, diagnostics);
  checkRequirements(module, diagnostics);
  checkImports(module, diagnostics);
  for (const block of module.blocks.values()) if ("provider" in block) checkKey(module, block.provider, diagnostics);
  for (const { provider } of module.actions.values()) checkKey(module, provider, diagnostics);
  for (const call of module.calls.values()) {
    for (const passed of call.providers?.values() ?? []) checkKey(module, passed, diagnostics);
  }
}

function checkGates({ blocks, calls }: Module, diagnostics: Diagnostics): void {
  const rollouts = [...blocks.values(), ...calls.values()].map((each) =>
    "rollout" in each ? each.rollout : undefined,
  );
  for (const gate of rollouts.flatMap((rollout) => rollout?.gates ?? [])) {
    if (blocks.has(`verify.${gate.name}`)) continue;
    const detail = `This module has no verify block "${gate.name}".${didYouMean(`verify.${gate.name}`, blocks.keys())}`;
    diagnostics.push(
      withCode("unresolved-reference", error("Reference to undeclared verify block", detail, gate.range)),
    );
  }
}

function checkRequirements({ requirements }: Module, diagnostics: Diagnostics): void {
  const names = new Map<string, { name: string; range: Range | undefined }>();
  for (const [name, { source, range, unresolved }] of requirements) {
    if (unresolved?.source) continue;
    const earlier = names.get(providerId(source));
    if (!earlier) names.set(providerId(source), { name, range });
    else {
      const detail = `"${earlier.name}" and "${name}" both stand for ${source.namespace}/${source.type}. Use one name.`;
      diagnostics.push(warning("Duplicate required provider", detail, range ?? earlier.range));
    }
  }
}

function checkImports({ imports, blocks }: Module, diagnostics: Diagnostics): void {
  const seen = new Map<string, Range>();
  for (const { to, block, provider, range } of imports) {
    const target = targetOf(to);
    const address = target && formatTarget(target);
    const earlier = address && seen.get(address);
    if (earlier) diagnostics.push(duplicate(`import configuration for "${address}"`, earlier, range));
    if (address) seen.set(address, range);
    if (!provider) continue;
    const resource = blocks.get(block);
    const differs = resource && "provider" in resource && aliasedName(resource.provider) !== aliasedName(provider);
    if (differs || block.startsWith("module.")) {
      const detail = "The resource's own configuration chooses its provider. Remove this argument.";
      diagnostics.push(error("Invalid import provider argument", detail, provider.range));
    }
  }
}

/** A provider block with `for_each` is always used with a key, and no other is. */
function checkKey({ providers }: Module, reference: ProviderReference, diagnostics: Diagnostics): void {
  const name = aliasedName(reference);
  const repeated = providers.get(name)?.forEach !== undefined;
  if (repeated === (reference.key !== undefined)) return;
  const detail = repeated
    ? `The provider block ${name} has for_each, so pick one instance: ${name}[KEY].`
    : `This module has no provider block ${name} with for_each, so it takes no key.`;
  diagnostics.push(error("Invalid provider configuration reference", detail, reference.range));
}
