import type { Execution, Failure } from "../engine/ports/transport.ts";

const CANCELLED: Failure = { kind: "cancelled", message: "cancelled" };

const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Runs `work` with one signal for both the timeout and the caller's abort. Its reason is the Failure to report. */
export async function withDeadline<T>(
  { signal, timeoutMs }: Pick<Execution, "signal" | "timeoutMs">,
  work: (stop: AbortSignal) => Promise<T>,
): Promise<T> {
  const controller = new AbortController();
  const expire = (): void =>
    controller.abort({ kind: "timeout", message: `timed out after ${(timeoutMs ?? 0) / 1000}s` } satisfies Failure);
  const timer = timeoutMs === undefined ? undefined : setTimeout(expire, Math.min(timeoutMs, LONGEST_TIMER_MS));
  const forget = onAbort(signal, () => controller.abort(CANCELLED));
  try {
    return await work(controller.signal);
  } finally {
    clearTimeout(timer);
    forget();
  }
}

/** The failure behind a signal that `withDeadline` made. */
export function stopped(stop: AbortSignal): Failure | undefined {
  return stop.aborted ? (stop.reason as Failure) : undefined;
}

const waiters = new WeakMap<AbortSignal, Set<() => void>>();

/** Returns the way to stop listening. Hundreds of runs share one signal, so they also share one listener on it. */
export function onAbort(signal: AbortSignal, action: () => void): () => void {
  if (signal.aborted) {
    action();
    return () => {};
  }
  const actions = waiters.get(signal) ?? new Set();
  if (!waiters.has(signal)) {
    waiters.set(signal, actions);
    signal.addEventListener("abort", () => {
      for (const each of actions) each();
    });
  }
  actions.add(action);
  return () => actions.delete(action);
}

/** Waits for `promise`, but no longer than `ms` or than `signal` allows; then the result is undefined. */
export function atMost<T>(ms: number, signal: AbortSignal | undefined, promise?: Promise<T>): Promise<T | undefined> {
  let forget: (() => void) | undefined;
  let timer: NodeJS.Timeout | undefined;
  return new Promise<T | undefined>((resolve, reject) => {
    timer = setTimeout(() => resolve(undefined), Math.min(ms, LONGEST_TIMER_MS));
    forget = signal && onAbort(signal, () => resolve(undefined));
    promise?.then(resolve, reject);
  }).finally(() => {
    clearTimeout(timer);
    forget?.();
  });
}
