import { formatSource, type ProviderSource, providerId } from "../../addresses/provider.ts";
import type { Module, ModuleTree } from "../../config/model.ts";
import { canonicalConstraints } from "../../install/versions.ts";
import type { SchemaLookup } from "../object-diff.ts";
import { bodyJson } from "./expressions.ts";

/** The key in `provider_config` of what a module calls `name` or `name.alias`: that of the outermost owner. */
export function providerKey(tree: ModuleTree, local: string): string {
  const inherited = inheritedAs(tree, local);
  if (tree.parent && inherited !== undefined) return providerKey(tree.parent, inherited);
  return tree.parent ? `${moduleAddress(tree)}:${local}` : local;
}

export function providerConfigs(tree: ModuleTree, schemas: SchemaLookup): [string, object][] {
  const { providers, requirements } = tree.module;
  const locals = new Set(providers.keys());
  for (const [name, { aliases, source }] of requirements) {
    locals.add(name).add(source.type);
    for (const alias of aliases) locals.add(`${name}.${alias}`);
  }
  const own = [...locals].flatMap((local): [string, object][] => {
    const name = nameOf(local);
    const source = sourceNamed(tree.module, name);
    if (!source || inheritedAs(tree, local) !== undefined) return [];
    const block = providers.get(local);
    const expressions = block && bodyJson(block.body, schemas(source)?.provider);
    const json = {
      name,
      full_name: formatSource(source),
      alias: block?.alias,
      version_constraint: canonicalConstraints(requirements.get(name)?.constraints ?? []) || undefined,
      module_address: moduleAddress(tree) || undefined,
      expressions: expressions?.size ? expressions : undefined,
    };
    return [[providerKey(tree, local), json]];
  });
  return [...own, ...[...tree.children.values()].flatMap((child) => providerConfigs(child, schemas))];
}

/** The parent's name for a provider that the module does not configure itself, if the parent knows that provider. */
function inheritedAs({ module, parent, call }: ModuleTree, local: string): string | undefined {
  if (!parent || module.providers.has(local)) return undefined;
  const passed = call?.providers?.get(local);
  if (passed) return passed.alias === undefined ? passed.name : `${passed.name}.${passed.alias}`;
  const ours = sourceNamed(module, local);
  const theirs = sourceNamed(parent.module, local);
  return ours && theirs && providerId(ours) === providerId(theirs) ? local : undefined;
}

/** The stock tools also list a provider under its type, when the module has another name for it. */
function sourceNamed({ requirements }: Module, name: string): ProviderSource | undefined {
  return (requirements.get(name) ?? [...requirements.values()].find(({ source }) => source.type === name))?.source;
}

function nameOf(local: string): string {
  return local.split(".")[0] ?? local;
}

function moduleAddress({ path }: ModuleTree): string {
  return path.map((name) => `module.${name}`).join(".");
}
