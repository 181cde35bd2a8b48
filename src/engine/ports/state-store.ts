import type { StateChange } from "../../state/edit.ts";
import type { State } from "../../state/model.ts";

/** An action that may change the world. One that is begun and never ended is "in doubt" after a crash. */
export interface Intent {
  /** Unique within one apply. */
  readonly id: number;
  readonly action: "create" | "update" | "delete" | "provision" | "run" | "undo";
  readonly address: string;
}

export type StateEdit =
  { readonly kind: "begin"; readonly intent: Intent } | { readonly kind: "end"; readonly id: number } | StateChange;

/** A state that is open for writing, under its lock. */
export interface StateWriter {
  /** Live: it shows an edit as soon as `record` is called. */
  readonly state: State;
  /** What an earlier apply began and never ended. */
  readonly inDoubt: readonly Intent[];
  /** Grows with every call of `record`. */
  readonly position: number;
  /**
   * Makes the edits as one, all or nothing, and resolves once they would survive a crash. Syncs are grouped.
   * After a failed write it rejects with a DiagnosticError, now and on every later call, but still keeps the edits
   * in memory so that `close` can rescue them.
   */
  record(edits: readonly StateEdit[]): Promise<void>;
  /**
   * The absolute path of a state file that holds everything up to `position`, except for what a rollout keeps of its
   * hooks. Writes only if that is not so yet.
   */
  publish(position: number): Promise<string>;
  /** Writes the last snapshot if anything changed, drops the journal and unlocks. */
  close(): Promise<void>;
}
