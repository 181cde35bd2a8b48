import type { Evaluator } from "../evaluate/evaluator.ts";
import type { Delegates } from "../hosts/delegates.ts";
import type { Hosts } from "../hosts/hosts.ts";
import type { LocalFiles } from "../hosts/local-files.ts";
import type { Plan } from "../model/plan.ts";
import type { ChangeServices } from "../model/services.ts";
import type { StateRecorder } from "../model/state-recorder.ts";
import type { Records } from "./records.ts";

/** What runs and undos work with during an apply. */
export interface RunApplying {
  readonly session: ChangeServices;
  readonly plan: Plan;
  readonly evaluator: Evaluator;
  /** Sees every object as it was before the apply, for what must reach an old machine. It reports nothing. */
  readonly before: Evaluator;
  readonly recorder: StateRecorder;
  readonly records: Records;
  readonly hosts: Hosts;
  readonly delegates: Delegates;
  readonly files: LocalFiles;
}
