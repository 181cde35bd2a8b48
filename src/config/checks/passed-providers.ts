import { formatSource, type ProviderSource, providerId } from "../../addresses/provider.ts";
import { type Diagnostics, error, warning } from "../../diagnostics/diagnostic.ts";
import { locationOf, type Range } from "../../diagnostics/range.ts";
import { impliedRequirement } from "../decode/requirements.ts";
import type { Module, ModuleCall, ProviderConfig, ProviderReference } from "../model.ts";

interface Handover {
  readonly call: ModuleCall;
  readonly parent: Module;
  readonly child: Module;
  /** The `count`, `for_each`, `enabled` or `depends_on` of this call or of one around it. */
  readonly repeatedAt: Range | undefined;
}

export function checkPassedProviders(handover: Handover, diagnostics: Diagnostics): void {
  const { call, child, repeatedAt } = handover;
  const own = [...child.providers.values()].find(isConfigured);
  if (own && repeatedAt) {
    const detail = `Module "${call.name}" configures a provider itself (${locationOf(own.range)}), so it cannot be repeated or wait for anything. Move that block to the root module and pass the provider in.`;
    diagnostics.push(error("Module is incompatible with count, for_each, and depends_on", detail, repeatedAt));
  }
  for (const config of child.providers.values()) {
    if (isConfigured(config)) continue;
    const detail = "A module says which providers it takes in required_providers, with configuration_aliases.";
    diagnostics.push(warning("Redundant empty provider block", detail, config.range));
  }
  for (const [name, { aliases }] of child.requirements) {
    for (const key of aliases.map((alias) => `${name}.${alias}`)) {
      if (call.providers?.has(key) || isConfigured(child.providers.get(key))) continue;
      const detail = `Module "${call.name}" needs the provider ${key}. Pass one in: providers = { ${key} = ... }.`;
      diagnostics.push(error("Missing required provider configuration", detail, call.range));
    }
  }
  for (const [key, passed] of call.providers ?? []) checkPassed(handover, key, passed, diagnostics);
}

function checkPassed(
  { call, parent, child }: Handover,
  key: string,
  passed: ProviderReference,
  diagnostics: Diagnostics,
): void {
  const [name = "", alias] = key.split(".");
  const own = child.providers.get(key);
  if (own && isConfigured(own)) {
    const detail = `Module "${call.name}" configures ${key} itself (${locationOf(own.range)}), so it cannot be given one.`;
    diagnostics.push(error("Cannot override provider configuration", detail, passed.range));
    return;
  }
  const [given, wanted] = [sourceOf(parent, passed.name), sourceOf(child, name)];
  const requirement = child.requirements.get(name);
  const declared = own || (alias === undefined ? requirement?.range : requirement?.aliases.includes(alias));
  if (providerId(given) !== providerId(wanted)) {
    const detail = `This is ${formatSource(given)}, but in module "${call.name}" the name "${name}" stands for ${formatSource(wanted)}. Give it the same source in the required_providers of both.`;
    diagnostics.push(error("Provider type mismatch", detail, passed.range));
  } else if (!declared) {
    const detail = `Module "${call.name}" does not list ${key} in required_providers.`;
    const report = wanted.namespace === "hashicorp" ? warning : error;
    diagnostics.push(report("Reference to undefined provider", detail, passed.range));
  }
}

function sourceOf({ requirements }: Module, name: string): ProviderSource {
  return (requirements.get(name) ?? impliedRequirement(name)).source;
}

/** An empty block is the old way to declare that a provider is passed in. */
function isConfigured(config: ProviderConfig | undefined): boolean {
  if (!config) return false;
  return config.version !== undefined || config.body.attributes.length + config.body.blocks.length > 0;
}
