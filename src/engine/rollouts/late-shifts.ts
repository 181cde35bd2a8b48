import { formatInstance, formatStatic } from "../../addresses/address.ts";
import type { Evaluator } from "../evaluate/evaluator.ts";
import { addressAt } from "../hosts/addresses.ts";
import { forecastOf } from "../hosts/forecast.ts";
import { append } from "../model/maps.ts";
import type { PlannedMember } from "../model/member.ts";
import type { Plan } from "../model/plan.ts";
import type { Operation } from "../order/operations.ts";
import type { Sequences } from "./sequence.ts";

/** Finds a host that turns out, during the apply, to be another member's than the batches took it for. */
export class LateShifts {
  /** The runs whose host was not known while planning, by their rollout. */
  private readonly unplaced = new Map<object, (readonly [Operation, PlannedMember])[]>();

  constructor(
    private readonly evaluator: Evaluator,
    { members }: Plan,
    operations: readonly Operation[],
    private readonly batchOf: Sequences["batchOf"],
  ) {
    for (const operation of operations) {
      const { task, pacing } = operation;
      const member = pacing && task.kind === "run" ? members.get(formatInstance(task.change.address)) : undefined;
      if (pacing && member?.hostFrom && member.host === undefined)
        append(this.unplaced, pacing.member.rollout, [operation, member]);
    }
  }

  /** A run that now has the host of this undo: at another key of the same block, or in a later batch. */
  async takerOf(undo: Operation): Promise<string | undefined> {
    const { task, pacing } = undo;
    const host = task.kind === "undo" ? task.change.undo?.member.host : undefined;
    if (task.kind !== "undo" || !pacing || host === undefined) return undefined;
    const { address } = task.change;
    const indexOf = (operation: Operation): number => this.batchOf.get(operation)?.index ?? 0;
    const others = (this.unplaced.get(pacing.member.rollout) ?? []).filter(
      ([run, member]) =>
        run.pacing?.member !== pacing.member &&
        (indexOf(run) > indexOf(undo) || formatStatic(member.address) === formatStatic(address)),
    );
    if (others.length === 0) return undefined;
    const [, taker] = await this.evaluator.attempt(() => {
      const forecast = forecastOf(this.evaluator);
      return others.find(([, { hostFrom }]) => hostFrom && addressAt(forecast, hostFrom) === host) ?? [];
    });
    return taker && formatInstance(taker.address);
  }
}
