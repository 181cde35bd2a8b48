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
/** A host that takes longer to answer is logged in to again. */
const LONGEST_ANSWER_MS = 30_000;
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

export interface DroppedRun {
  readonly sudo: Sudo;
  /** The run's folder on the host. */
  readonly folder: string;
  /** Matches the arguments of a process that lives as long as the commands do. */
  readonly processPattern: string;
  readonly facts: FactReader;
}

type HostState = "away" | "running" | "failed" | "ended";

/** Waits for a host after its connection has dropped. That may have been a reboot, or only the link. */
export class HostReturn {
  /** The commands were executing when the host last answered. */
  isRunning = false;
  readonly #machine: Machine;
  readonly #run: DroppedRun;
  readonly #stop: AbortSignal;
  readonly #timeoutMs: number;
  #deadline: number;

  constructor(machine: Machine, run: DroppedRun, stop: AbortSignal) {
    this.#machine = machine;
    this.#run = run;
    this.#stop = stop;
    this.#timeoutMs = machine.rebootTimeoutMs ?? 0;
    this.#deadline = Date.now() + this.#timeoutMs;
  }

  /** Logs in again until the host is up and the commands are over, then tidies up after them and reads `facts`. */
  async wait(): Promise<Failure | undefined> {
    const stop = this.#stop;
    let reason = "it is still starting or stopping";
    do {
      this.#machine.disconnect();
      try {
        const lease = await this.#machine.lease({ sudo: this.#run.sudo, fresh: true, signal: stop });
        const ending = await this.#ending(lease.shell);
        const isUp = ending !== undefined && (await this.#collect(lease.shell));
        lease.release();
        if (isUp) return ending.failure;
      } catch (error) {
        const cause = error instanceof ConnectError ? error.reason : undefined;
        const now = cause === "changed-key" ? `${messageOf(error)}. ${NEW_KEY_ADVICE}` : messageOf(error);
        // The wait goes on, since an sshd in the initramfs has a key of its own.
        if ((cause === "changed-key" || cause === "host-key") && now !== reason) this.#machine.onWait?.(now);
        reason = now;
        if (error instanceof NotStarted && error.final) return { kind: "setup", message: reason, final: true };
      }
      await atMost(1000, stop);
    } while (Date.now() < this.#deadline && !stop.aborted);
    return stopped(stop) ?? { kind: "dropped", message: `the host did not come back after the reboot: ${reason}` };
  }

  /** How the commands ended. Undefined if the host is on its way up or down. */
  async #ending(shell: Shell): Promise<{ failure: Failure | undefined } | undefined> {
    // Commands that end without a reboot may just have started one, or have failed because of it.
    const afterGrace = (): number => Date.now() + Math.min(GRACE_MS, this.#timeoutMs);
    let settled: number | undefined;
    while (!this.#stop.aborted) {
      const { state, code } = await this.#look(shell);
      if (state === "away") return undefined;
      if (state === "running" && !this.isRunning)
        this.#machine.onWait?.("the connection dropped, but the commands are still executing");
      this.isRunning = state === "running";
      if (this.isRunning) settled = afterGrace();
      else if (state === "failed") settled ??= afterGrace();
      if (settled === undefined) return { failure: undefined };
      if (!this.isRunning && Date.now() >= settled)
        return { failure: state === "failed" ? unheardFailure(code) : undefined };
      await atMost(1000, this.#stop, shell.channel.ended);
      this.#deadline = Date.now() + this.#timeoutMs;
    }
    return undefined;
  }

  async #look(shell: Shell): Promise<{ state: HostState; code: number }> {
    const { processPattern, folder } = this.#run;
    let seen = { state: "away" as HostState, code: 0 };
    const ask = `sf_after_drop ${quote(processPattern)} ${quote(`${folder}.status`)}`;
    const answered = shell.request(`if ${IN_TRANSITION}; then sf_say going; else ${ask}; fi`, {
      note: (name, text) => {
        seen = {
          state: name === "running" || name === "failed" || name === "ended" ? name : "away",
          code: Number(text),
        };
      },
    });
    if (!(await atMost(Math.min(LONGEST_ANSWER_MS, this.#patienceMs()), this.#stop, answered))) shell.close();
    return seen;
  }

  /** False if the host has gone again. */
  async #collect(shell: Shell): Promise<boolean> {
    const { folder, facts } = this.#run;
    const remove = /\/\.stemform-[0-9a-f-]+$/.test(folder)
      ? `rm -rf ${quote(folder)} ${quote(`${folder}.status`)}`
      : ":";
    let isUp = false;
    const answered = shell.request(`${remove}\n${facts.script}sf_say up`, {
      data: (stream, chunk) => void (stream === "stdout" && facts.data(chunk)),
      note: (name, text) => {
        isUp ||= name === "up";
        facts.note(name, text);
      },
    });
    if (!(await atMost(this.#patienceMs(), this.#stop, answered))) shell.close();
    return isUp;
  }

  #patienceMs(): number {
    return this.#deadline - Date.now() + GRACE_MS;
  }
}

function unheardFailure(code: number): Failure {
  const cause = code === 141 ? " (SIGPIPE: they printed to the lost connection, so send their output to a file)" : "";
  return {
    kind: "exit",
    message: `the connection dropped without a reboot, and the commands then ended with exit status ${code}${cause}`,
  };
}
