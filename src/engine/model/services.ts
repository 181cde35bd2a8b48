import type { ReferenceGraph } from "../../config/graph/model.ts";
import type { Diagnostics } from "../../diagnostics/diagnostic.ts";
import type { State, StoredInstance } from "../../state/model.ts";
import type { Value } from "../../values/value.ts";
import type { Slots } from "../schedule/slots.ts";
import type { Secrets } from "../secrets/secrets.ts";
import type { EngineContext } from "./context.ts";
import type { EngineEvent, Step } from "./events.ts";

/** All that it takes to execute a command. The `logical` provider has this much, and no configuration or state. */
export interface Executing {
  readonly context: Pick<EngineContext, "transport" | "listener" | "signal" | "showSensitive" | "substitutes">;
  readonly secrets: Secrets;
  emit(event: EngineEvent): void;
}

/** How a part of the engine tells the user what happens. */
export interface Reporting extends Executing {
  readonly context: EngineContext;
  readonly diagnostics: Diagnostics;
  /** Shows a step that lies outside the operation graph. Work that gives undefined has failed. */
  watch<T>(step: Step, work: () => Promise<T | undefined>, objectId?: string): Promise<T | undefined>;
}

/** For a part that executes commands. */
export interface CommandServices extends Reporting {
  readonly runSlots: Slots;
}

/** For a part that plans or applies changes. */
export interface ChangeServices extends CommandServices {
  readonly graph: ReferenceGraph;
  readonly slots: Slots;
  /** What expressions see of an instance that no plan has touched. */
  storedValue(instance: StoredInstance | undefined): Value | undefined;
  /** Makes the secrets in a state known, so that they are masked. */
  noteStored(state: State): void;
  /** Turns a refusal that was thrown into diagnostics, so that work beside it goes on. */
  guard(work: () => Promise<boolean>): Promise<boolean>;
  /** Closers run in reverse, before the providers stop. */
  onClose(close: () => Promise<void>): void;
}
