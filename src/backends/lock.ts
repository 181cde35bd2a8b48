import { setTimeout as sleep } from "node:timers/promises";
import { fail } from "../diagnostics/diagnostic.ts";
import { describeLock, newLockInfo } from "./lock-info.ts";
import type { Refusal, Store } from "./store.ts";

export const LOCK_FAILED = "Error acquiring the state lock";

const FIRST_PAUSE_MS = 50;
const LONGEST_PAUSE_MS = 2000;

export interface LockOptions {
  readonly lockTimeoutMs: number;
  /** Such as "plan" or "apply". */
  readonly operation: string;
  readonly signal?: AbortSignal | undefined;
  /** Called once, if the lock is taken and there is time to wait. */
  readonly onWait?: ((holder: string) => void) | undefined;
}

export async function acquireLock(store: Store, options: LockOptions): Promise<void> {
  const deadline = Date.now() + options.lockTimeoutMs;
  for (let attempt = 0; ; attempt++) {
    const refusal = await store.tryLock(newLockInfo(options.operation));
    if (!refusal) return;
    const left = deadline - Date.now();
    if (left <= 0) fail(LOCK_FAILED, explain(store, refusal));
    if (attempt === 0) options.onWait?.(refusal.holder?.Who ?? "another process");
    const pause = Math.min(left, FIRST_PAUSE_MS * 2 ** attempt, LONGEST_PAUSE_MS);
    await sleep(pause, undefined, options.signal && { signal: options.signal }).catch(() =>
      fail(LOCK_FAILED, `Interrupted while waiting for ${store.name}.`),
    );
  }
}

function explain(store: Store, { holder }: Refusal): string {
  const wait = "Try again when it has finished, or wait for it with -lock-timeout=5m.";
  const stale = holder && !store.file ? ` If it has died, run "stemform force-unlock ${holder.ID}".` : "";
  const details = holder ? `\n\n${describeLock(holder)}` : "";
  return `Another process is using ${store.name}. ${wait}${stale}${details}`;
}
