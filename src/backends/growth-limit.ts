import { DiagnosticError, error } from "../diagnostics/diagnostic.ts";
import type { Intent, StateEdit } from "../engine/ports/state-store.ts";
import type { StateChange } from "../state/edit.ts";
import type { State } from "../state/model.ts";
import { growthBy, MAX_STATE_BYTES, MEBIBYTE, stateBytes } from "../state/size.ts";

const GROWING_ACTIONS: readonly Intent["action"][] = ["create", "update", "run"];

/** Stops an apply while its state can still be saved. The plan has checked all that it could know of. */
export class GrowthLimit {
  readonly #state: State;
  /** Measured when first needed: an apply with nothing to do never lays its state out. */
  #size: { bytes: number; readonly allowed: number } | undefined;

  /** `state` is live, and `count` must see each edit before it is made. */
  constructor(state: State) {
    this.#state = state;
  }

  count(edit: StateChange): void {
    if (this.#size) this.#size.bytes += growthBy(this.#state, edit);
  }

  /** Set if these edits begin something, or store outputs, that there is no room for. */
  refusalOf(edits: readonly StateEdit[]): DiagnosticError | undefined {
    const outputs = edits.find((edit) => edit.kind === "outputs");
    const growth = outputs ? growthBy(this.#state, outputs) : 0;
    if (growth <= 0 && !edits.some((edit) => edit.kind === "begin" && GROWING_ACTIONS.includes(edit.intent.action))) {
      return undefined;
    }
    if (!this.#size) {
      const bytes = stateBytes(this.#state);
      // A state that is past the limit already may be worked on, as long as it does not grow.
      this.#size = { bytes, allowed: Math.max(bytes, MAX_STATE_BYTES) };
    }
    if (this.#size.bytes + growth <= this.#size.allowed) return undefined;
    const subject = growth > 0 ? "With its new outputs the state would be" : "The state has grown";
    const detail = `${subject} past the limit of ${MAX_STATE_BYTES / MEBIBYTE} MiB, so no further changes are made. What had finished is recorded. Remove what is large, or split the configuration.`;
    return new DiagnosticError([error("State too large", detail)]);
  }
}
