import type * as inner from "../options.ts";
import { adaptEvent } from "./event-adapter.ts";
import type { EngineEvent } from "./events.ts";

interface Listening {
  /** A promise returned for an "output" event holds the command back until it resolves. */
  readonly onEvent?: ((event: EngineEvent) => unknown) | undefined;
}

export interface Options extends Omit<inner.Options, "onEvent">, Listening {}

/** Addresses are written as on the command line. */
export interface PlanningOptions extends Omit<inner.PlanningOptions, "onEvent">, Listening {}

export function withAdaptedEvents<O extends Listening>(
  options: O,
): Omit<O, "onEvent"> & Pick<inner.Options, "onEvent"> {
  const { onEvent } = options;
  return { ...options, onEvent: onEvent && ((event) => onEvent(adaptEvent(event))) };
}
