import { type ProviderSource, providerId } from "../../addresses/provider.ts";
import { type Diagnostics, error } from "../../diagnostics/diagnostic.ts";
import type { ModuleTree, ProviderConfig, ProviderReference } from "../model.ts";
import type { ProviderBinding } from "./model.ts";
import type { NodeTable } from "./nodes.ts";

/** Finds the `provider` block that serves a reference: the module's own, one passed in, or an inherited default. */
export function bindProvider(
  table: NodeTable,
  tree: ModuleTree,
  reference: ProviderReference,
  diagnostics: Diagnostics,
): ProviderBinding | undefined {
  let source = sourceOf(tree, reference.name);
  let { alias } = reference;
  let key: ProviderBinding["key"] = reference.key && { expression: reference.key, passedTo: undefined };
  for (let at: ModuleTree | undefined = tree; at && source; at = at.parent) {
    const names = localNames(at, source).map((name) => (alias === undefined ? name : `${name}.${alias}`));
    const config = firstOf(at.module.providers, names);
    const passed = firstOf(at.call?.providers, names);
    if (passed && at.parent && (!config || isEmpty(config))) {
      source = sourceOf(at.parent, passed.name);
      alias = passed.alias;
      if (passed.key) key = { expression: passed.key, passedTo: at };
    } else if (config || (!at.parent && alias === undefined)) {
      return { node: table.provider(at, { module: at.path, source, alias }, config), key };
    } else if (alias !== undefined) break;
  }
  const name = alias === undefined ? reference.name : `${reference.name}.${alias}`;
  const detail = `No provider block is called ${name}. Declare one, or pass it in with the module's "providers" argument.`;
  diagnostics.push(error("Provider configuration not present", detail, reference.range));
  return undefined;
}

function sourceOf(tree: ModuleTree, name: string): ProviderSource | undefined {
  return tree.module.requirements.get(name)?.source;
}

/** A module that never names a provider still hands it on, under its type's name. */
export function localNames(tree: ModuleTree, source: ProviderSource): string[] {
  const id = providerId(source);
  const names = [...tree.module.requirements]
    .filter(([, found]) => providerId(found.source) === id)
    .map(([name]) => name);
  return names.length > 0 || tree.module.requirements.has(source.type) ? names : [source.type];
}

function firstOf<T>(map: ReadonlyMap<string, T> | undefined, keys: readonly string[]): T | undefined {
  return keys.map((key) => map?.get(key)).find((found) => found !== undefined);
}

function isEmpty({ body }: ProviderConfig): boolean {
  return body.attributes.length === 0 && body.blocks.length === 0;
}
