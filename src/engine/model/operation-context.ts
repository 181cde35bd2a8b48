import type { Diagnostics } from "../../diagnostics/diagnostic.ts";
import type { Spared, Step } from "./events.ts";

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
  readonly spared?: Spared | undefined;
}

export const DONE: Result = { result: "done" };
export const UNCHANGED: Result = { result: "unchanged" };
export const FAILED: Result = { result: "failed" };
