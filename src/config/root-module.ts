import type { Configuration, Module, ModuleTree } from "./model.ts";

/** The configuration with an edited root module. The tree is copied, since each module knows its parent. */
export function withRootModule(configuration: Configuration, module: Module): Configuration {
  return { ...configuration, root: copyOf({ ...configuration.root, module }, undefined) };
}

function copyOf(tree: ModuleTree, parent: ModuleTree | undefined): ModuleTree {
  const children = new Map<string, ModuleTree>();
  const copy = { ...tree, parent, children };
  for (const [name, child] of tree.children) children.set(name, copyOf(child, copy));
  return copy;
}
