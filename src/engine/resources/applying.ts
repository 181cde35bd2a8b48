import type { Diagnostics } from "../../diagnostics/diagnostic.ts";
import type { Session } from "../commands/session.ts";
import type { Orphans } from "../dependencies/orphans.ts";
import type { Evaluator } from "../evaluate/evaluator.ts";
import type { Hosts } from "../hosts/hosts.ts";
import type { LocalFiles } from "../hosts/local-files.ts";
import type { Step } from "../model/events.ts";
import type { Plan, ResourceChange } from "../model/plan.ts";
import type { StateRecorder } from "../model/state-recorder.ts";
import type { Subjects } from "../providers/subjects.ts";
import type { Records } from "../runs/records.ts";

/** What every operation of an apply works with. */
export interface Applying {
  readonly session: Session;
  readonly plan: Plan;
  /** The changes of current objects, by address. */
  readonly changes: ReadonlyMap<string, ResourceChange>;
  readonly evaluator: Evaluator;
  /** Sees every object as it was before the apply, for what must reach an old machine. It reports nothing. */
  readonly before: Evaluator;
  readonly subjects: Subjects;
  /** Those that the plan forgets. As in OpenTofu, what is written beside them still lists them as dependencies. */
  readonly forgotten: Orphans;
  readonly recorder: StateRecorder;
  readonly records: Records;
  readonly hosts: Hosts;
  readonly files: LocalFiles;
  /** The keys under which replaced objects wait for their deletion. */
  readonly deposedKeys: Map<ResourceChange, string>;
}

/** One operation while it is performed. */
export interface OperationContext {
  readonly step: Step;
  readonly diagnostics: Diagnostics;
  /** Tells the user that the step has begun. */
  start(objectId?: string): void;
  releaseSlot(): void;
  /** For a command on this machine. It first makes the state file hold all that the operation waited for. */
  localEnvironment(): Promise<ReadonlyMap<string, string>>;
}

export interface Result {
  readonly result: "done" | "unchanged" | "tolerated" | "failed";
  readonly objectId?: string | undefined;
  readonly problem?: string | undefined;
}

export const DONE: Result = { result: "done" };
export const FAILED: Result = { result: "failed" };
