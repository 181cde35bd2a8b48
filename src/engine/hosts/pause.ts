import { setTimeout } from "node:timers/promises";

const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Waits, or stops waiting when the signal aborts. */
export function pause(milliseconds: number, signal: AbortSignal): Promise<void> {
  return setTimeout(Math.min(milliseconds, LONGEST_TIMER_MS), undefined, { signal }).catch(() => {});
}
