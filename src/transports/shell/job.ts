import { createHash } from "node:crypto";
import { messageOf } from "../../diagnostics/diagnostic.ts";
import type { Failure, Job, Outcome } from "../../engine/ports/transport.ts";
import { atMost, stopped, withDeadline } from "../deadline.ts";
import { JobUploads } from "../files/uploads.ts";
import { Batch, type Blame } from "./batch.ts";
import { endEarlierTries } from "./earlier-tries.ts";
import { endingFailure, shellFailure } from "./failures.ts";
import type { Lease, Machine } from "./machine.ts";
import { OutputReader } from "./outputs.ts";
import type { Program } from "./program.ts";
import { execWith, pathWord } from "./quote.ts";
import { expectDrop, HostReturn } from "./reboot.ts";
import { type Listener, randomName, type StreamName } from "./shell.ts";
import { NotStarted } from "./sudo.ts";
import { runGuardedOnTerminal, terminalLauncher } from "./terminal.ts";

export type Work = Omit<Job, "commands"> & { readonly program: Program | undefined };

/** How long a failed run spends on ending commands that it has lost sight of. */
const ABANDONED_TRY_MS = 5000;
/** How long a try waits for an earlier one on this machine, which has no connection timeout. */
const LOCAL_PATIENCE_MS = 5 * 60_000;

const setUpFailed: Blame = (reason) => ({ kind: "setup", message: `could not prepare the run: ${reason}` });

export function failed(failure: Failure): Outcome {
  return { failure, output: new Map(), files: [] };
}

/** Asking what the host has takes one round trip, small uploads and commands a second, and the results a third. */
export async function runJob(machine: Machine, work: Work): Promise<Outcome> {
  const key = work.run ? createHash("sha256").update(work.run.id).digest("hex").slice(0, 20) : randomName();
  let run: JobRun | undefined;
  const outcome = await withDeadline(work, async (stop) => {
    let lease: Lease | undefined;
    try {
      const leasing = machine.lease({ sudo: work.sudo, fresh: work.program !== undefined && !work.pty, signal: stop });
      // The uploads are prepared while the host opens the shell.
      const uploads = new JobUploads(machine, work);
      lease = await leasing;
      run = new JobRun(machine, lease, work, uploads, key, stop);
      return await run.perform();
    } catch (error) {
      lease?.shell.close();
      const final = error instanceof NotStarted && error.final;
      return failed(stopped(stop) ?? { kind: "setup", message: messageOf(error), ...(final && { final }) });
    } finally {
      lease?.release(work.program && "commands");
    }
  });
  if (run?.isAbandoned) await endAbandonedTry(machine, work, key);
  return outcome;
}

/** A host may not know for hours that its link is lost. If it cannot be told now, the run's next try tells it. */
function endAbandonedTry(machine: Machine, { sudo, signal }: Work, key: string): Promise<void> {
  return withDeadline({ signal, timeoutMs: ABANDONED_TRY_MS }, async (stop) => {
    const lease = await machine.lease({ sudo, fresh: false, signal: stop }).catch(() => undefined);
    if (lease) await endEarlierTries(lease.shell, key, { limitMs: ABANDONED_TRY_MS, stop });
    lease?.release();
  });
}

class JobRun {
  readonly #machine: Machine;
  readonly #lease: Lease;
  readonly #work: Work;
  /** The same for every try of one run. */
  readonly #key: string;
  readonly #stop: AbortSignal;
  readonly #uploads: JobUploads;
  #folder = "";
  #started = false;
  #position: string;
  #return: HostReturn | undefined;

  constructor(machine: Machine, lease: Lease, work: Work, uploads: JobUploads, key: string, stop: AbortSignal) {
    this.#machine = machine;
    this.#lease = lease;
    this.#work = work;
    this.#key = key;
    this.#stop = stop;
    this.#uploads = uploads;
    this.#position = work.program?.position ?? "";
  }

  /** The shell was lost while the commands may have been executing. */
  get isAbandoned(): boolean {
    if (this.#work.reboot) return this.#stop.aborted && this.#return?.isRunning === true;
    return this.#started && !this.#lease.shell.isOpen;
  }

  async perform(): Promise<Outcome> {
    const { program, reboot, run, onOutput } = this.#work;
    const patience = { limitMs: this.#machine.rebootTimeoutMs ?? LOCAL_PATIENCE_MS, stop: this.#stop, onOutput };
    const busy = program && run?.triedBefore && (await endEarlierTries(this.#lease.shell, this.#key, patience));
    if (busy) return failed(busy);
    const batch = new Batch(this.#lease.shell, this.#stop, (name, text) => this.#note(name, text));
    if (program)
      batch.add(`sf_enter ${this.#key}-${randomName().slice(0, 12)} && sf_say folder "$sf_dir"`, setUpFailed);
    await this.#uploads.send(batch);
    if (!program) await batch.flush();
    const failure = program ? await this.#execute(batch, program) : batch.failure;
    const outcome = await this.#collect(failure);
    return reboot && this.#started ? this.#rideOutReboot(outcome) : outcome;
  }

  #note(name: string, text: string): void {
    if (name === "folder") this.#folder = text;
    else if (name === "at") this.#position = text;
    else this.#uploads.note(name, text);
  }

  async #execute(batch: Batch, program: Program): Promise<Failure | undefined> {
    const { environment, workingDirectory = ".", pty, sudo, reboot, onOutput } = this.#work;
    const put = (name: string, bytes: Uint8Array, executable: boolean): Promise<void> => {
      const file = `"$sf_dir/${name}"`;
      const steps = { open: `umask 077 && sf_create ${file}`, file, close: executable ? `chmod 700 ${file}` : ":" };
      return batch.write({ bytes }, steps, setUpFailed);
    };
    for (const { name, bytes, executable } of program.files) await put(name, bytes, executable);
    const enter = `cd ${pathWord(workingDirectory)}`;
    batch.add(`${enter} 2>/dev/null`, () => ({
      kind: "setup",
      message: `cannot enter the working directory ${workingDirectory}`,
    }));
    const exportOutput = 'unset OLDPWD; export STEMFORM_OUTPUT="$sf_dir/output"';
    const watch = `sf_watch ${this.#key} "${reboot ? "stay" : ""}"`;

    if (pty) {
      const launcher = terminalLauncher(`${exportOutput}; ${execWith(environment, program.command)}`, reboot);
      await put("terminal", Buffer.from(launcher), false);
      batch.add('printf %s/ "$PWD" >"$sf_dir/in"', setUpFailed);
      await batch.flush();
      if (batch.failure) return batch.failure;
      this.#started = true;
      const argv = ["/bin/sh", `${this.#folder}/terminal`];
      return runGuardedOnTerminal(this.#machine, this.#lease.shell, { argv, sudo, watch, onOutput }, this.#stop);
    }

    batch.add("sf_relay", setUpFailed);
    const relayed = new Set<StreamName>();
    let code: number | undefined;
    const command = `(${exportOutput}; ${execWith(environment, `\${sf_setsid:+"$sf_setsid"} ${program.command}`)})`;
    const leave = reboot ? "sf_leave_status $sf_ended; " : "";
    // When a signal ends a command, bash prints the command's text, and this one holds the environment.
    await batch.finishWith(
      `${watch}; { ${command} </dev/null >&6 2>&7 3<&- 6>&- 7>&-; sf_ended=$?; } 2>/dev/null; ${leave}sf_ran $sf_ended`,
      {
        data: (stream, chunk) => (relayed.has(stream) ? onOutput(stream, chunk) : undefined),
        note: (name, text, stream) => {
          if (name === "start") relayed.add(stream);
          else if (name === "status") code = Number(text);
        },
      },
    );
    this.#started = relayed.size > 0;
    return batch.failure ?? endingFailure({ code });
  }

  async #collect(failure: Failure | undefined): Promise<Outcome> {
    const facts = this.#uploads.reader();
    const outputs = new OutputReader();
    const listener: Listener = {
      data: (stream, chunk) => {
        if (stream === "stdout") for (const reader of [facts, outputs]) reader.data(chunk);
        return undefined;
      },
      note: (name, text) => {
        for (const reader of [facts, outputs]) reader.note(name, text);
        this.#note(name, text);
      },
    };
    const results = this.#started ? (failure ? "sf_position\n" : outputs.script) : "";
    const forget =
      this.#started && failure && failure.kind !== "dropped" && this.#work.reboot ? 'rm -f "$sf_dir.status"\n' : "";
    const reply = await this.#lease.shell.request(`${results}${forget}${facts.script}cd /; sf_tidy`, listener, {
      before: "sf_unrelay",
    });
    const output = outputs.result();
    const { files, unread } = this.#uploads.result(facts);
    const lost = this.#started || reply.ending !== "unstarted" ? shellFailure({ ...reply, errors: "" }) : undefined;
    const problem = failure ? this.#located(failure) : (lost ?? (output instanceof Map ? unread : output));
    return {
      failure: problem,
      output: !problem && output instanceof Map ? output : new Map(),
      files,
    };
  }

  #located(failure: Failure): Failure {
    if (!this.#started || !/^\d+ \d+$/.test(this.#position) || failure.kind === "dropped") return failure;
    const [index, line] = this.#position.split(" ").map(Number);
    return { ...failure, index, line: line || undefined };
  }

  async #rideOutReboot(outcome: Outcome): Promise<Outcome> {
    const { failure } = outcome;
    const timeoutMs = this.#machine.rebootTimeoutMs;
    if (timeoutMs === undefined) return outcome;
    if (failure?.kind !== "dropped") {
      // A shutdown may kill the command a moment before it closes the connection.
      const killed = failure?.kind === "exit" && /(129|137|143|SIG\w+)$/.test(failure.message);
      if (failure && !killed) return outcome;
      const dropped = await expectDrop(this.#lease.shell, timeoutMs, this.#stop);
      if (!dropped) return { ...outcome, failure: failure ?? stopped(this.#stop) };
    }
    const facts = this.#uploads.reader();
    await atMost(500, this.#stop);
    if (this.#work.newHostKey) this.#machine.forgetKey?.();
    const { sudo, pty } = this.#work;
    // On a terminal, the guard stays until it is told of the end, so there the launcher is watched.
    const processPattern = pty ? `stemform-${this.#key}-[0-9a-f]*/terminal` : `stemform-guar[d]-${this.#key}`;
    this.#return = new HostReturn(this.#machine, { sudo, folder: this.#folder, processPattern, facts }, this.#stop);
    const absent = await this.#return.wait();
    const { files, unread } = this.#uploads.result(facts);
    return { failure: absent, output: outcome.output, files: unread ? outcome.files : files };
  }
}
