import type { InstanceAddress } from "../../addresses/address.ts";
import type { BlockInstance } from "../evaluate/block-instance.ts";
import type { Evaluator } from "../evaluate/evaluator.ts";
import type { RunChange } from "../model/plan.ts";
import { type Operation, runChangeOf } from "../order/operations.ts";
import type { Work } from "../order/work.ts";
import type { Unit } from "./model.ts";

export interface UnitSetting {
  readonly work: Work;
  readonly evaluator: Evaluator;
  /** The blocks that have a rollout in this sequence. */
  readonly rolled: ReadonlySet<BlockInstance>;
  readonly paceNew: boolean;
}

type Role = "paced" | "companions" | "ahead" | "bystanders";

/** Says, for each operation on a machine, how the rollout holds it. */
export function fillUnit(
  name: string,
  order: InstanceAddress,
  named: readonly Operation[],
  setting: UnitSetting,
): Unit {
  const { work, evaluator, rolled, paceNew } = setting;
  const isRolled = (address: InstanceAddress): boolean => {
    const block = evaluator.blockAt(address);
    return block !== undefined && rolled.has(block);
  };
  const change = work.changes.get(name);
  const isNew = change?.action === "create" || change?.resumeFrom !== undefined;
  const hasOwnRollout = change !== undefined && isRolled(change.address);
  const undone = named.some(({ task }) => task.kind === "undo" && task.change.action === "replace");
  const rebuilt = undone || change?.action === "replace" || change?.action === "delete";
  const hasRun = named.some(({ task }) => task.kind === "run" && task.change.reason?.kind !== "first");
  const lost = isNew && (undone || change?.resumeFrom !== undefined);
  const presence = lost ? "lost" : !isNew && (change || hasRun) ? "existing" : "new";
  const unit: Unit = { name, order, presence, paced: [], companions: [], ahead: [], bystanders: [], gates: [] };

  const deletes = (work.deletes.get(name) ?? []).filter(
    ({ task }) => task.kind === "delete" && task.change.action !== "forget",
  );
  unit.paced.push(...deletes);
  const machine = work.byInstance.get(name);
  const writes = machine
    ? [...new Set([machine.created, machine.ready])].filter(({ task }) => task.kind !== "confirm")
    : [];
  if (!isNew || undone || (hasOwnRollout && paceNew)) unit.paced.push(...writes);
  else if (hasOwnRollout) unit.ahead.push(...writes);
  const machinePaced = unit.paced.length > 0;

  const roleOf = (operation: Operation, run: RunChange): Role => {
    const first = operation.task.kind === "run" && run.before.kind === "null" && run.action !== "replace";
    if (run.action === "forget" || (run.action === "no-op" && operation.task.kind === "run")) return "bystanders";
    if (operation.task.kind === "undo" && rebuilt) return "paced";
    if (isRolled(run.address)) return first && !paceNew && !machinePaced ? "ahead" : "paced";
    if (machinePaced) return "companions";
    return first || run.reason?.kind === "always" || (operation.task.kind === "undo" && !run.undoes)
      ? "bystanders"
      : "companions";
  };
  for (const operation of named) {
    const run = runChangeOf(operation);
    unit[run ? roleOf(operation, run) : "bystanders"].push(operation);
  }
  return unit;
}
