import { memo } from "../model/maps.ts";
import type { Plan } from "../model/plan.ts";
import type { Operation, OperationGraph } from "../order/operations.ts";
import type { Rollout, RolloutMember } from "./model.ts";

/** Under `create_before_destroy`, an old machine and its runs stay until the successor's runs and gates have passed. */
export function orderOldMachines(graph: OperationGraph, plan: Plan, rollouts: readonly Rollout[]): void {
  const members = rollouts.flatMap((rollout) => rollout.members);
  const byName = new Map(members.map((member) => [member.name, member]));
  const trials = new Map<RolloutMember, Operation>();
  for (const member of members) {
    for (const [operation, machine] of member.late) {
      const successor = byName.get(plan.ownership.present.get(machine) ?? "") ?? member;
      const trial = memo(trials, successor, () =>
        graph.join(`${successor.name} passed`, [...newWork(successor), ...successor.gates]),
      );
      operation.after.push(trial.id);
    }
  }
}

export function newWork({ paced, late, ahead }: RolloutMember): Operation[] {
  return [...paced.filter((operation) => !late.has(operation)), ...ahead];
}
