import { formatSource, providerId } from "../../addresses/provider.ts";
import type { ModuleTree } from "../../config/model.ts";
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
  for (const [name, { aliases }] of requirements) {
    locals.add(name);
    for (const alias of aliases) locals.add(`${name}.${alias}`);
  }
  const own = [...locals].flatMap((local): [string, object][] => {
    const name = nameOf(local);
    const requirement = requirements.get(name);
    if (!requirement || inheritedAs(tree, local) !== undefined) return [];
    const block = providers.get(local);
    const expressions = block && bodyJson(block.body, schemas(requirement.source)?.provider);
    const json = {
      name,
      full_name: formatSource(requirement.source),
      alias: block?.alias,
      version_constraint: canonicalConstraints(requirement.constraints) || undefined,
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
  const ours = module.requirements.get(local);
  const theirs = parent.module.requirements.get(local);
  return ours && theirs && providerId(ours.source) === providerId(theirs.source) ? local : undefined;
}

function nameOf(local: string): string {
  return local.split(".")[0] ?? local;
}

function moduleAddress({ path }: ModuleTree): string {
  return path.map((name) => `module.${name}`).join(".");
}
