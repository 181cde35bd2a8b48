import type { Failure, OutputSink } from "../../engine/ports/transport.ts";
import { atMost, stopped } from "../deadline.ts";
import { shellFailure } from "./failures.ts";
import type { Shell } from "./shell.ts";

/** A guard needs a second or two to end a command that ignores SIGTERM. */
const QUIET_MS = 5000;

export interface Patience {
  readonly limitMs: number;
  readonly stop: AbortSignal;
  /** Told once, if it takes long. */
  readonly onOutput?: OutputSink;
}

/** Ends whatever still executes of the run with this key, and waits until it is gone. */
export async function endEarlierTries(shell: Shell, key: string, patience: Patience): Promise<Failure | undefined> {
  const { limitMs, stop, onOutput } = patience;
  const start = Date.now();
  for (let told = false; ; ) {
    let guard: string | undefined;
    const request = shell.request(`sf_earlier ${key}`, { note: (_, text) => (guard = text.split(" ")[0]) });
    const reply = await atMost(Infinity, stop, request);
    if (!reply) shell.close();
    const failure = stopped(stop) ?? (reply && shellFailure(reply));
    if (failure || guard === undefined) return failure;
    const waited = Date.now() - start;
    const what = `an earlier try of this run is still executing and cannot be ended from here (see ps -f -p ${guard})`;
    if (waited >= limitMs) return { kind: "setup", message: `${what}. End it on the host, or apply again later` };
    if (waited >= QUIET_MS && !told) {
      told = true;
      await onOutput?.("stderr", Buffer.from(`Waiting: ${what}\n`));
    }
    await atMost(told ? 1000 : 100, stop);
  }
}
