import { formatInstance } from "../../addresses/address.ts";
import type { Evaluator } from "../evaluate/evaluator.ts";
import { addressAt } from "../hosts/addresses.ts";
import { forecastOf } from "../hosts/forecast.ts";
import { append } from "../model/maps.ts";
import type { PlannedMember } from "../model/member.ts";
import type { Plan } from "../model/plan.ts";
import type { Operation } from "../order/operations.ts";
import type { Sequences } from "./sequence.ts";

/** Finds a host that turns out, during the apply, to have moved to a key whose batch is still to come. */
export class LateShifts {
  /** The runs whose host was not known while planning, by their rollout's name. */
  private readonly unplaced = new Map<string, (readonly [Operation, PlannedMember])[]>();

  constructor(
    private readonly evaluator: Evaluator,
    { members }: Plan,
    private readonly batchOf: Sequences["batchOf"],
  ) {
    for (const [operation, { rollout }] of batchOf) {
      const { task } = operation;
      const member = task.kind === "run" ? members.get(formatInstance(task.change.address)) : undefined;
      if (member?.hostFrom && member.host === undefined) append(this.unplaced, rollout, [operation, member]);
    }
  }

  /** The run that is to bring back the host of this undo, if that is in a later batch. */
  async laterRun(undo: Operation): Promise<string | undefined> {
    const { task } = undo;
    const batch = this.batchOf.get(undo);
    const host = task.kind === "undo" ? task.change.undo?.member.host : undefined;
    if (task.kind !== "undo" || !batch || host === undefined) return undefined;
    const later = (this.unplaced.get(batch.rollout) ?? []).filter(
      ([run]) => (this.batchOf.get(run)?.index ?? 0) > batch.index,
    );
    if (later.length === 0) return undefined;
    const [, taker] = await this.evaluator.attempt(() => {
      const forecast = forecastOf(this.evaluator);
      return later.find(([, { hostFrom }]) => hostFrom && addressAt(forecast, hostFrom) === host) ?? [];
    });
    return taker && formatInstance(taker.address);
  }
}
