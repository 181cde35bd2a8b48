import { formatStatic, type InstanceAddress } from "../../addresses/address.ts";
import type { ModuleTree, RemovedConfig } from "../../config/model.ts";
import { staticPath, within } from "../model/module-paths.ts";
import { namesBlock } from "./targets.ts";

/** The `removed` block that covers an instance. */
export function removalOf(
  root: ModuleTree,
  address: InstanceAddress,
): { tree: ModuleTree; removed: RemovedConfig } | undefined {
  const label = formatStatic(address);
  let found: { tree: ModuleTree; removed: RemovedConfig } | undefined;
  for (
    let tree: ModuleTree | undefined = root;
    tree;
    tree = tree.children.get(address.module[tree.path.length]?.name ?? "")
  ) {
    for (const removed of tree.module.removed) {
      if (!namesBlock(within(staticPath(tree), removed.from), label)) continue;
      if (!found || removed.from.kind === "block") found = { tree, removed };
    }
  }
  return found;
}
