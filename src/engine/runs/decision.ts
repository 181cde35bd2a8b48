import type { ProvisionerConfig } from "../../config/model.ts";
import type { RunRecord } from "../../state/run-record.ts";
import type { RunChange, RunReason } from "../model/plan.ts";
import { isGap } from "./gaps.ts";
import type { InputComparison } from "./inputs.ts";

export interface RunFacts {
  readonly record: RunRecord | undefined;
  /** An earlier round of this apply has dealt with it, whatever made it due. */
  readonly settled: boolean;
  readonly tainted: boolean;
  readonly requested: boolean;
  readonly when: ProvisionerConfig["when"];
  /** Whether the record is of the member that the run is now for. "maybe" while that is unknown. */
  readonly sameMember: boolean | "maybe";
  /** The record came along with its address from another machine. */
  readonly otherMachine: boolean;
  readonly differs: InputComparison["differs"];
}

export type RunDecision = Pick<RunChange, "action" | "reason">;

/** Whether a run is due, leaving drift aside. */
export function decideRun(facts: RunFacts): RunDecision {
  const { record, tainted, requested, when, sameMember, otherMachine } = facts;
  const differs = when === "once" ? false : facts.differs;
  const run = (reason: RunReason): RunDecision => ({ action: "run", reason });
  if (!record) return run({ kind: "first" });
  if (isGap(record)) return run({ kind: "first", undone: true });
  if (sameMember === false) return { action: "replace", reason: { kind: "object-replaced" } };
  if (otherMachine) return run({ kind: "object-replaced" });
  if (facts.settled) return { action: "no-op", reason: undefined };
  if (requested) return run({ kind: "requested" });
  if (tainted) return run({ kind: "tainted" });
  if (record.status !== "done") return run({ kind: record.status === "failed" ? "failed" : "interrupted" });
  if (differs === true) return run({ kind: "inputs-changed" });
  if (when === "always") return run({ kind: "always" });
  if (differs === "maybe" || sameMember === "maybe") return { action: "may-run", reason: { kind: "inputs-unknown" } };
  return { action: "no-op", reason: undefined };
}

/** Whether undoing a run does more than drop its record. */
export function hasUndoWork(record: RunRecord, hostStays: boolean): boolean {
  return record.undo !== undefined || (hostStays && filesToUndo(record).length > 0);
}

/** The files that go with a run, where its host stays and no other run uploads them. */
export function filesToUndo({ type, files }: RunRecord): string[] {
  return type === "file" ? files.filter(({ created }) => created).map(({ path }) => path) : [];
}
