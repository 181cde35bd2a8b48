import { type BlockNode, type Edge, isNamed, modulePrefix } from "../../config/graph/model.ts";
import { blocksBehind, storedLabels } from "../../config/graph/upstream.ts";
import { memo } from "../model/maps.ts";
import type { Operation } from "../order/operations.ts";
import { concerns, isNarrow, narrowKey } from "./written-keys.ts";

const cache = new WeakMap<BlockNode, readonly string[]>();

/** The blocks that a run waits for as a whole, also by way of the single instances that it waits for. */
export function wholeDependencies(node: BlockNode): readonly string[] {
  return memo(cache, node, () => storedLabels(blocksBehind(wholeEdges(node))));
}

/** Those of them that are in the module which a run is over, and that it needs only in its own instance of it. */
export function ownModuleDependencies(node: BlockNode, call: string): Set<string> {
  const isOwn = ({ role, reference }: Edge): boolean =>
    reference?.kind === "module" && reference.name === call && (role === "object" || reference.key?.kind === "own");
  const otherwise = new Set(storedLabels(blocksBehind(wholeEdges(node).filter((edge) => !isOwn(edge)))));
  const prefix = `${modulePrefix(node.tree)}module.${call}.`;
  return new Set(wholeDependencies(node).filter((label) => label.startsWith(prefix) && !otherwise.has(label)));
}

function wholeEdges(node: BlockNode): Edge[] {
  const whole: Edge[] = [];
  const narrowed = new Set([node]);
  for (const block of narrowed) {
    for (const edge of block.edges) {
      const single = isNamed(block) && (isNarrow(edge) || edge.role === "implied");
      if (single && edge.to.kind === "block") narrowed.add(edge.to);
      else whole.push(edge);
    }
  }
  return whole;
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
