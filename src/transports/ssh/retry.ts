import { messageOf } from "../../diagnostics/diagnostic.ts";
import { ConnectError, type ConnectOptions } from "../../engine/ports/transport.ts";
import { atMost } from "../deadline.ts";
import { Throttled } from "./link.ts";
import type { Hop } from "./route.ts";

export const ATTEMPT_MS = 30_000;
const SHORT_ATTEMPT_MS = 5000;
const LONGEST_PAUSE_MS = 2000;
const THROTTLED_RETRIES = 4;
/** A machine that is not known to be new gets this long to accept a login; longer if it was seen to boot. */
const KEY_GRACE_MS = 2000;
const BOOTING_KEY_GRACE_MS = 60_000;

/**
 * How long one attempt may take. A single one is short, so that a dead host holds up little, but each login on the way
 * needs its own time, and a proxy command may first have to sign in to a cloud.
 */
export function attemptLimit({ via }: Hop, once: boolean | undefined): number {
  if (!once || via.kind === "command") return ATTEMPT_MS;
  return Math.min(SHORT_ATTEMPT_MS + (via.kind === "jump" ? attemptLimit(via.hop, once) : 0), ATTEMPT_MS);
}

/** Repeats `attempt` for as long as its failure may pass. Rejects with a ConnectError. */
export async function keepTrying<T>(
  { timeoutMs, limitMs }: { readonly timeoutMs: number; readonly limitMs: number },
  { stock, isNew, once, signal, onWait }: ConnectOptions,
  attempt: (attemptMs: number) => Promise<T>,
): Promise<T> {
  const deadline = Date.now() + timeoutMs;
  let keyDeadline: number | undefined;
  let sawBoot = false;
  let last: ConnectError | undefined;
  let told: string | undefined;
  for (let tries = 0; !signal.aborted; tries++) {
    const attemptMs = Math.min(limitMs, Math.max(deadline - Date.now(), 1000));
    let error: ConnectError;
    try {
      const result = await atMost(Number.POSITIVE_INFINITY, signal, attempt(attemptMs));
      if (result === undefined) break;
      return result;
    } catch (thrown) {
      error = thrown instanceof ConnectError ? thrown : new ConnectError("unreachable", messageOf(thrown));
    }
    const throttled = error instanceof Throttled;
    const final = new ConnectError(error.reason, error.message);
    if (error.reason !== "unreachable" && error.reason !== "authentication") throw final;
    if (once && !(throttled && tries < THROTTLED_RETRIES)) throw final;
    if (error.reason === "authentication" && !stock && !isNew) {
      keyDeadline ??= Date.now() + (sawBoot ? BOOTING_KEY_GRACE_MS : KEY_GRACE_MS);
      if (Date.now() >= keyDeadline) throw final;
    }
    sawBoot ||= error.reason === "unreachable" && !throttled;
    if (Date.now() >= deadline)
      throw new ConnectError(error.reason, `${error.message} (tried for ${timeoutMs / 1000}s)`);
    if (error.message !== told && !(throttled && tries < THROTTLED_RETRIES)) {
      told = error.message;
      onWait?.(told);
    }
    last = error;
    // Refused logins are spaced out, because hosts ban those who fail too often.
    const pause =
      error.reason === "authentication"
        ? Math.min(1000 * 2 ** tries, 10_000)
        : Math.min(100 * 2 ** tries, LONGEST_PAUSE_MS);
    const until = error.reason === "authentication" ? Math.min(deadline, keyDeadline ?? deadline) : deadline;
    await atMost(Math.min(pause * (0.5 + Math.random() / 2), until - Date.now() + 1), signal);
  }
  throw new ConnectError("cancelled", last ? `cancelled while waiting: ${last.message}` : "cancelled");
}
