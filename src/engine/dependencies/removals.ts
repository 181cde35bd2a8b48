import { formatStatic, formatStaticModule, type InstanceAddress } from "../../addresses/address.ts";
import type { Module, ModuleTree, RemovedConfig } from "../../config/model.ts";
import { append, memo } from "../model/maps.ts";
import { labelOf } from "./targets.ts";

/** For each module, where in its list of `removed` blocks those for an address are. */
const positions = new WeakMap<Module, ReadonlyMap<string, readonly number[]>>();

/** A module's `removed` blocks for any of these addresses, in the order of its source. */
function removedIn(module: Module, labels: readonly string[]): RemovedConfig[] {
  const byLabel = memo(positions, module, () => {
    const made = new Map<string, number[]>();
    for (const [position, { from }] of module.removed.entries()) append(made, labelOf(from), position);
    return made;
  });
  return labels
    .flatMap((label) => byLabel.get(label) ?? [])
    .sort((left, right) => left - right)
    .flatMap((position) => module.removed[position] ?? []);
}

/** The `removed` block that covers an instance. */
export function removalOf(
  root: ModuleTree,
  address: InstanceAddress,
): { tree: ModuleTree; removed: RemovedConfig } | undefined {
  let found: { tree: ModuleTree; removed: RemovedConfig } | undefined;
  for (
    let tree: ModuleTree | undefined = root;
    tree;
    tree = tree.children.get(address.module[tree.path.length]?.name ?? "")
  ) {
    if (tree.module.removed.length === 0) continue;
    const module = address.module.slice(tree.path.length);
    const callsAround = module.map((_, depth) => formatStaticModule(module.slice(0, depth + 1)));
    for (const removed of removedIn(tree.module, [formatStatic({ ...address, module }), ...callsAround])) {
      if (!found || removed.from.kind === "block") found = { tree, removed };
    }
  }
  return found;
}
