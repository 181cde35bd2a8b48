import { type BlockNode, type Edge, isNamed } from "../../config/graph/model.ts";
import { blocksBehind, storedLabels } from "../../config/graph/upstream.ts";
import { memo } from "../maps.ts";
import { concerns, isNarrow, narrowKey } from "./narrowing.ts";
import type { Operation } from "./operations.ts";

const cache = new WeakMap<BlockNode, readonly string[]>();

/** The blocks that a run waits for as a whole, also by way of the single instances that it waits for. */
export function wholeDependencies(node: BlockNode): readonly string[] {
  return memo(cache, node, () => {
    const whole: Edge[] = [];
    const narrowed = new Set([node]);
    for (const block of narrowed) {
      for (const edge of block.edges) {
        const single = isNamed(block) && (isNarrow(edge) || edge.role === "implied");
        if (single && edge.to.kind === "block") narrowed.add(edge.to);
        else whole.push(edge);
      }
    }
    return storedLabels(blocksBehind(whole));
  });
}

/** The single instances that a run waits for. A check has no record, so it stands for what it waited for. */
export function instanceDependencies(run: Operation, operations: readonly Operation[]): string[] {
  if (run.task.kind !== "run") return [];
  const found = new Set<string>();
  const reached = new Set(run.after);
  for (const id of reached) {
    const task = operations[id]?.task;
    if (task?.kind === "verify") for (const before of operations[id]?.after ?? []) reached.add(before);
  }
  for (const id of reached) {
    const task = operations[id]?.task;
    if (task?.kind === "run") found.add(task.block.instanceId(task.change.address.key));
  }
  const { block, change } = run.task;
  const member = block.member(change.address.key);
  for (const edge of block.node.edges) {
    if (edge.to.kind !== "block" || isNamed(edge.to) || !isNarrow(edge) || !concerns(edge, member)) continue;
    found.add(block.module.blockOf(edge.to).instanceId(narrowKey(edge, member)));
  }
  return [...found].sort();
}
