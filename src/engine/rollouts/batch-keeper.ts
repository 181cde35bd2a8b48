import { type Diagnostics, error } from "../../diagnostics/diagnostic.ts";
import type { Session } from "../commands/session.ts";
import type { Task } from "../order/operations.ts";
import type { Outcome } from "../schedule/scheduler.ts";
import { operationsOf } from "./batches.ts";
import type { Health, Sequence } from "./model.ts";

/** Decides whether each batch may start. */
export class BatchKeeper {
  private readonly failed = new Map<Sequence, string[]>();

  constructor(
    private readonly session: Session,
    private readonly health: Health,
    private readonly outcomeOf: (id: number) => Outcome | undefined,
  ) {}

  admit({ sequence, index, batches, previous }: Task & { kind: "batch" }, diagnostics: Diagnostics): boolean {
    if (this.health.halted.has(sequence.name)) return false;
    const failed = this.failed.get(sequence) ?? [];
    this.failed.set(sequence, failed);
    for (const unit of previous) {
      if (operationsOf(unit).some(({ id }) => (this.outcomeOf(id) ?? "done") !== "done")) failed.push(unit.name);
    }
    if (failed.length > sequence.maxFailures) {
      const left = batches.slice(index).flat().length;
      const detail =
        `${failed.join(", ")} failed, and max_failures is ${sequence.maxFailures}. ` +
        `${left === 1 ? "1 member is" : `${left} members are`} untouched. Once the cause is mended, apply again to go on.`;
      diagnostics.push(
        error(
          `The rollout of ${sequence.name} stopped before batch ${index + 1} of ${batches.length}`,
          detail,
          sequence.range,
        ),
      );
      return false;
    }
    const members = (batches[index] ?? []).map((unit) => unit.name);
    this.session.emit({ kind: "batch", rollout: sequence.name, index, count: batches.length, members });
    return true;
  }
}
