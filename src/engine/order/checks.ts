import { sameObjectsExpression } from "../../config/graph/attachment.ts";
import type { BlockNode, ReferenceGraph } from "../../config/graph/model.ts";
import { upstreamBlocks } from "../../config/graph/upstream.ts";
import type { BlockInstance } from "../evaluate/block-instance.ts";
import { objectAddressOf } from "../evaluate/expansion.ts";
import { append, memo } from "../model/maps.ts";
import { type Operation, type OperationGraph, runChangeOf } from "./operations.ts";
import type { InstanceWork, Work } from "./work.ts";

/** A check must see the result of the apply: it follows the runs and undos on its object, or else everything. */
export function orderChecks(graph: OperationGraph, references: ReferenceGraph, work: Work): void {
  const checks = [...work.byBlock].filter(([block]) => block.node.config.mode === "verify");
  if (checks.length === 0) return;
  const runsOn = new Map<string | undefined, InstanceWork[]>();
  const runsOf = new Map<BlockNode, Operation[]>();
  for (const run of work.byInstance.values()) {
    if (run.created.task.kind !== "run") continue;
    append(runsOn, run.created.task.change.object, run);
    append(runsOf, run.block.node, run.created);
  }
  const undosOn = new Map<string | undefined, Operation[]>();
  for (const undo of [...work.undos.values()].flat()) append(undosOn, runChangeOf(undo)?.previousObject, undo);
  const allRuns = new Map<BlockNode, Operation>();
  let everything: Operation | undefined;

  for (const [block, instances] of checks) {
    const { node } = block;
    const awaited = awaitedRuns(references, node);
    for (const { key, created: check } of instances.values()) {
      const object = objectAddressOf(block.member(key));
      const onObject = object === undefined ? [] : (runsOn.get(object) ?? []);
      for (const run of onObject) if (awaited.has(run.block.node)) graph.prefer(check, run.created);
      for (const undo of object === undefined ? [] : (undosOn.get(object) ?? [])) graph.prefer(check, undo, "afterAny");
      for (const other of awaited) {
        if (object !== undefined && other.attachment?.kind !== "objects") continue;
        const run = sameObjectsExpression(node, other)
          ? work.byBlock.get(block.module.blockOf(other))?.get(key)?.created
          : memo(allRuns, other, () => graph.join(`all of ${other.label}`, runsOf.get(other)));
        if (run) graph.prefer(check, run);
      }
      if (!runsLast(references, block) || check.placement) continue;
      everything ??= graph.join("everything else", changesIn(graph));
      graph.prefer(check, everything);
    }
  }
}

/** A run that waits for one instance of a check by a literal key is still awaited by the others. */
function awaitedRuns(references: ReferenceGraph, check: BlockNode): Set<BlockNode> {
  const implied = check.edges.flatMap(({ role, to }) => (role === "implied" && to.kind === "block" ? to : []));
  const byLiteral = [...references.blocks.values()].filter(
    (run) =>
      run.attachment?.kind !== "objects" &&
      run.edges.some(
        ({ to, reference }) => to === check && reference?.kind === "block" && reference.key?.kind === "literal",
      ),
  );
  return new Set([...implied, ...(check.attachment?.kind === "objects" ? [] : byLiteral)]);
}

const lastCache = new WeakMap<BlockNode, boolean>();

function runsLast(references: ReferenceGraph, { node }: BlockInstance): boolean {
  return memo(lastCache, node, () => {
    const awaited = references.nodes.some(
      (other) => other.kind !== "contents" && other.edges.some((edge) => edge.to === node),
    );
    return !awaited && upstreamBlocks(node).size === 0;
  });
}

function changesIn({ operations }: OperationGraph): Operation[] {
  return operations.filter(({ task }) => "change" in task);
}
