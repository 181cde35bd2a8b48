import type { Operation, OperationGraph } from "../order/operations.ts";
import type { Batched } from "./batches.ts";
import { addRecheck } from "./group-gates.ts";
import { needsBatch, type RolloutMember } from "./model.ts";

/** One more try of a gate. */
export interface Recheck {
  readonly operation: Operation;
  readonly member: RolloutMember;
  readonly gate: Operation;
  /**
   * "guard" asks a member that needs no change, before a healthy one is touched. "pass" stands in for the gate in a
   * member's other visits. "soak" keeps trying at the end of its turn. "previous" and "final" look for a late death.
   */
  readonly purpose: "guard" | "pass" | "soak" | "previous" | "final";
}

/** Adds the further tries of the members' gates to the order. */
export class Rechecks {
  readonly all = new Map<Operation, Recheck>();

  constructor(private readonly graph: OperationGraph) {}

  guards(
    members: readonly RolloutMember[],
    start: Operation | undefined,
    over: Operation | undefined,
    ahead: Operation,
  ): Recheck[] {
    const guards = this.add(members, "guard", start, over);
    for (const { operation, gate } of guards) {
      operation.after.push(ahead.id);
      // After the guard has failed, the gate would only fail again.
      this.graph.prefer(gate, operation);
      this.awaitNeeds(operation, gate);
    }
    return guards;
  }

  /** An early try of a gate waits for what the gate needs, as far as that comes before the batches. */
  awaitNeeds(early: Operation, gate: Operation | undefined): void {
    for (const needed of gate?.after.flatMap((id) => this.graph.operations[id] ?? []) ?? [])
      this.graph.prefer(early, needed);
  }

  end({ rollout, batches }: Batched, start: Operation, over: Operation): void {
    const [only, second] = batches.at(-1)?.visits ?? [];
    const isFresh = (member: RolloutMember): boolean => !second && only?.member === member && member.late.size === 0;
    const changed = rollout.members.filter((member) => needsBatch(member) || member.ahead.length > 0);
    for (const { operation, gate } of this.add(
      changed.filter((member) => !isFresh(member)),
      "final",
      start,
      over,
    ))
      operation.afterAny.push(gate.id);
    const quiet = rollout.members.filter((member) => !needsBatch(member) && member.ahead.length === 0);
    for (const gate of quiet.flatMap(({ gates }) => gates)) this.graph.prefer(gate, over, "afterAny");
  }

  add(
    members: readonly RolloutMember[],
    purpose: Recheck["purpose"],
    start: Operation | undefined,
    over: Operation | undefined,
  ): Recheck[] {
    const rechecks = members.flatMap((member) => member.gates.map((gate) => this.again(member, gate, purpose)));
    for (const { operation } of rechecks) {
      if (start) operation.after.push(start.id);
      if (over) operation.afterAny.push(over.id);
    }
    return rechecks;
  }

  again(member: RolloutMember, gate: Operation, purpose: Recheck["purpose"]): Recheck {
    const recheck = { operation: addRecheck(this.graph, gate), member, gate, purpose };
    this.all.set(recheck.operation, recheck);
    return recheck;
  }
}
