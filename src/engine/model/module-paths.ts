import type { ModulePath, Target } from "../../addresses/address.ts";
import type { ModuleTree } from "../../config/model.ts";

export function allModules(root: ModuleTree): ModuleTree[] {
  const trees = [root];
  for (const tree of trees) trees.push(...tree.children.values());
  return trees;
}

export function within(module: ModulePath, target: Target): Target {
  return { ...target, module: [...module, ...target.module] };
}

export function staticPath(tree: ModuleTree): ModulePath {
  return tree.path.map((name) => ({ name, key: undefined }));
}
