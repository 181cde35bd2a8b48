import type { Options } from "./options.ts";

/** An `onEvent` that throws or rejects stops the work as an abort does. Its error is thrown once all is recorded. */
export async function guardListener<O extends Options, T>(options: O, work: (options: O) => Promise<T>): Promise<T> {
  const { onEvent, signal } = options;
  if (!onEvent) return work(options);
  const controller = new AbortController();
  const abort = (): void => controller.abort();
  let failure: { readonly cause: unknown } | undefined;
  const stop = (cause: unknown): void => {
    failure ??= { cause };
    // The listener is called from the middle of a step, which must not see the abort halfway.
    queueMicrotask(abort);
  };
  const guarded: Options["onEvent"] = (event) => {
    if (failure) return undefined;
    try {
      const answer = onEvent(event);
      return answer instanceof Promise ? answer.catch(stop) : undefined;
    } catch (cause) {
      return stop(cause);
    }
  };
  if (signal?.aborted) abort();
  signal?.addEventListener("abort", abort);
  try {
    const result = await work({ ...options, onEvent: guarded, signal: controller.signal });
    if (failure) throw failure.cause;
    return result;
  } finally {
    signal?.removeEventListener("abort", abort);
  }
}
