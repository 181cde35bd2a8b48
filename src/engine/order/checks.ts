import type { BlockNode, ReferenceGraph } from "../../config/graph/model.ts";
import { referredBlocks, upstreamBlocks } from "../../config/graph/upstream.ts";
import { writtenKey } from "../dependencies/written-keys.ts";
import type { BlockInstance } from "../evaluate/block-instance.ts";
import { append, memo } from "../model/maps.ts";
import type { Plan } from "../model/plan.ts";
import { Barriers } from "./barriers.ts";
import type { Operation, OperationGraph } from "./operations.ts";
import type { InstanceWork, Work } from "./work.ts";

/** A check must see the result of the apply: it follows the runs and undos of its member, or else everything. */
export function orderChecks(graph: OperationGraph, references: ReferenceGraph, plan: Plan, work: Work): void {
  const checks = [...work.byBlock].filter(([block]) => block.node.config.mode === "verify");
  if (checks.length === 0) return;
  const runsFor = new Map<string | undefined, InstanceWork[]>();
  const otherRuns = new Barriers("all runs");
  for (const [id, run] of work.byInstance) {
    if (run.created.task.kind !== "run") continue;
    append(runsFor, plan.members.get(id)?.name, run);
    otherRuns.first(run.block.node.label, run.created);
  }
  const undosFor = new Map<string | undefined, Operation[]>();
  for (const { operation, undo } of work.allUndos) append(undosFor, undo.member.name, operation);
  let everything: Operation | undefined;

  for (const [block, instances] of checks) {
    const { node } = block;
    const implied = node.edges.flatMap(({ role, to }) => (role === "implied" && to.kind === "block" ? to : []));
    for (const { key, created: check } of instances.values()) {
      const name = plan.members.get(block.instanceId(key))?.name;
      const own = runsFor.get(name) ?? [];
      for (const run of own)
        if (!referredBlocks(run.block.node).has(node) || namesOneCheck(run.block.node, node))
          graph.prefer(check, run.created);
      for (const undo of undosFor.get(name) ?? []) graph.prefer(check, undo, "afterAny");
      for (const other of implied) {
        const isAlike = isOverValue(node) === isOverValue(other) && own.some((run) => run.block.node === other);
        if (!isAlike && (isOverValue(node) || isOverValue(other))) otherRuns.following(other.label, check);
      }
      if (own.length > 0 || check.pacing || !runsLast(references, block)) continue;
      everything ??= graph.join("everything else", changesIn(graph));
      graph.prefer(check, everything);
    }
  }
  otherRuns.connect(graph, { strength: "preferred" });
}

function isOverValue({ attachment }: BlockNode): boolean {
  return attachment?.kind === "objects";
}

/** A run that waits for one instance of a check by a literal key is still awaited by the others. */
function namesOneCheck(run: BlockNode, check: BlockNode): boolean {
  return run.edges.some((edge) => edge.to === check && writtenKey(edge) !== undefined);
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
