import { messageOf } from "../../diagnostics/diagnostic.ts";
import { ConnectError, type Failure, type Sudo } from "../../engine/ports/transport.ts";
import { atMost, stopped } from "../deadline.ts";
import type { FactReader } from "../files/facts.ts";
import type { Machine } from "./machine.ts";
import { quote } from "./quote.ts";
import type { Shell } from "./shell.ts";
import { NotStarted } from "./sudo.ts";

/** How long a host that shows no sign of going down is given to do so. The commands may have seen no need. */
const GRACE_MS = 10_000;
/** systemd makes the first while it starts or stops, and the second for `shutdown -r +1`. */
const IN_TRANSITION = "{ [ -e /run/nologin ] || [ -e /run/systemd/shutdown/scheduled ]; }";
const NEW_KEY_ADVICE =
  "If this run reinstalls its host, set new_host_key = true. The next apply repeats the run, and needs -accept-host-key";

/** For commands that ended before the connection did. True if it has dropped. */
export async function expectDrop(shell: Shell, timeoutMs: number, stop: AbortSignal): Promise<boolean> {
  const start = Date.now();
  while (shell.isOpen && !stop.aborted) {
    let announced = false;
    await atMost(
      timeoutMs,
      stop,
      shell.request(`${IN_TRANSITION} && sf_say going`, { note: () => (announced = true) }),
    );
    if (Date.now() - start >= (announced ? timeoutMs : Math.min(GRACE_MS, timeoutMs))) break;
    await atMost(1000, stop, shell.channel.ended);
  }
  return !shell.isOpen;
}

/** Logs in again until the host is up, then removes what the run had no time to and reads `facts`. */
export async function awaitReturn(
  machine: Machine,
  { sudo, leftover, facts }: { sudo: Sudo; leftover: string; facts: FactReader },
  stop: AbortSignal,
): Promise<Failure | undefined> {
  const deadline = Date.now() + (machine.rebootTimeoutMs ?? 0);
  const remove = /\/\.stemform-[0-9a-f-]+$/.test(leftover) ? `rm -rf ${quote(leftover)}` : ":";
  let reason = "it is still starting or stopping";
  do {
    machine.disconnect();
    try {
      const lease = await machine.lease({ sudo, fresh: true, signal: stop });
      let isUp = false;
      const script = `${IN_TRANSITION} || { ${remove}\n${facts.script}sf_say up; }`;
      const answered = lease.shell.request(script, {
        data: (stream, chunk) => void (stream === "stdout" && facts.data(chunk)),
        note: (name, text) => {
          isUp ||= name === "up";
          facts.note(name, text);
        },
      });
      if (!(await atMost(deadline - Date.now() + GRACE_MS, stop, answered))) lease.shell.close();
      lease.release();
      if (isUp) return undefined;
    } catch (error) {
      const cause = error instanceof ConnectError ? error.reason : undefined;
      const now = cause === "changed-key" ? `${messageOf(error)}. ${NEW_KEY_ADVICE}` : messageOf(error);
      // The wait goes on, since an sshd in the initramfs has a key of its own.
      if ((cause === "changed-key" || cause === "host-key") && now !== reason) machine.onWait?.(now);
      reason = now;
      if (error instanceof NotStarted && error.final) return { kind: "setup", message: reason, final: true };
    }
    await atMost(1000, stop);
  } while (Date.now() < deadline && !stop.aborted);
  return stopped(stop) ?? { kind: "dropped", message: `the host did not come back after the reboot: ${reason}` };
}
