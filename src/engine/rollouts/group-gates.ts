import type { Operation, OperationGraph } from "../order/operations.ts";
import type { Batched } from "./batches.ts";
import { type Rollout, type RolloutMember, takesDown, type Visit } from "./model.ts";

/** One try of a gate of the whole group, between two batches. */
export interface GroupCheck {
  readonly operation: Operation;
  readonly rollout: Rollout;
  /** The members of the batch before it, which a failure is held against. */
  readonly members: readonly RolloutMember[];
  /** All that this batch consists of. */
  readonly batch: readonly Operation[];
  readonly soaks: boolean;
}

/** Whether the gates of the whole group must pass before this batch. The index after the last stands for the end. */
export function isGroupChecked({ batches, health, rollout }: Batched, index: number): boolean {
  const batch = batches[index];
  if (rollout.groupGates.length === 0) return false;
  if (!batch) return true;
  if (takesDown(batch.kind)) {
    // The group cannot pass while a member that is down waits for this batch, as it may in a shift.
    const isUnmended = ({ kind, pass }: Visit): boolean => pass === 0 && (kind === "broken" || kind === "down");
    if (batches.slice(index).some(({ visits }) => visits.some(isUnmended))) return false;
    const mends = ({ member }: Visit): boolean =>
      health.brokeGroup(member) || (batches.length === 1 && member.singledOut && member.role === "staying");
    return !batch.visits.every(mends);
  }
  // A group that lacks a member, or that is only forming, may pass no sooner than the last has joined.
  const grows = index > 0 && batches[0]?.kind === "joining" && batch.kind === "joining";
  return grows && rollout.members.some((member) => !health.isNew(member));
}

export function addGroupChecks(graph: OperationGraph, check: Omit<GroupCheck, "operation">): GroupCheck[] {
  return check.rollout.groupGates.map((gate) => ({ ...check, operation: addRecheck(graph, gate) }));
}

export function addRecheck(graph: OperationGraph, { label, task }: Operation): Operation {
  return graph.add(`${label} again`, task.kind === "verify" ? { ...task, kind: "recheck" } : task);
}
