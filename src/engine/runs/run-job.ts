import type { RunRecord } from "../../state/run-record.ts";
import { environmentOf, interpreterOf } from "../hosts/commands.ts";
import { isWorthRetrying, type Machine } from "../hosts/hosts.ts";
import { pause } from "../hosts/pause.ts";
import { sudoOf } from "../hosts/sudo.ts";
import { Transcript, withLastLine } from "../hosts/transcript.ts";
import { ConnectError, type Connection, type Failure, type Outcome, type RunTries } from "../ports/transport.ts";
import type { Applying, OperationContext } from "../resources/applying.ts";
import type { RunSpec } from "./spec.ts";

export interface JobResult extends Pick<Outcome, "output" | "files"> {
  readonly failure: Failure | undefined;
  /** The failure with the last line printed, masked. */
  readonly problem: string | undefined;
}

const DEFAULT_RETRY_DELAY_MS = 5_000;

/** An interrupt lets a command that has started finish: stopping it halfway leaves a host in a worse state. */
export function uninterrupted(): AbortSignal {
  return new AbortController().signal;
}

/** The salt lasts as long as the record. A workspace that was made from a copy of a state has the same salts. */
export function triesOf({ session }: Applying, { salt }: RunRecord, triedBefore: boolean): RunTries {
  return { id: `${salt} ${session.context.workspace}`, triedBefore };
}

/** Executes a named run, with its retries. */
export async function executeRun(
  applying: Applying,
  spec: RunSpec,
  connection: Connection | undefined,
  machine: Machine,
  turn: OperationContext,
  earlier: RunTries,
): Promise<JobResult> {
  const { session } = applying;
  const { signal, showSensitive } = session.context;
  const { given } = spec;
  const tries = (given.whole("retries") ?? 0) + 1;
  // Only the first try can tell whether a file was there before the run.
  const existed = new Map<string, boolean>();
  for (let attempt = 1; ; attempt++) {
    const transcript = new Transcript(session, turn.step, spec.sensitive && !showSensitive ? "hidden" : "shown");
    const run = { ...earlier, triedBefore: earlier.triedBefore || attempt > 1 };
    const tried = await tryOnce(applying, spec, connection, machine, transcript, turn, run);
    const lines = transcript.end();
    const unreached = tried instanceof ConnectError;
    const outcome: Outcome = unreached
      ? { failure: { kind: "setup", message: tried.message }, output: new Map(), files: [] }
      : tried;
    for (const file of outcome.files) if (!existed.has(file.path)) existed.set(file.path, file.existed);
    const problem = outcome.failure && session.secrets.mask(withLastLine(outcome.failure.message, lines));
    if (problem !== undefined && attempt < tries && (unreached ? isWorthRetrying(tried) : !tried.failure?.final)) {
      session.emit({ kind: "status", step: turn.step, text: `try ${attempt} of ${tries} failed: ${problem}` });
      await pause(given.duration("retry_delay") ?? DEFAULT_RETRY_DELAY_MS, signal);
      if (!signal.aborted) continue;
    }
    return {
      ...outcome,
      problem,
      files: outcome.files.map((file) => ({ ...file, existed: existed.get(file.path) ?? true })),
    };
  }
}

async function tryOnce(
  { session, hosts }: Applying,
  { config, given, uploads, commands }: RunSpec,
  connection: Connection | undefined,
  machine: Machine,
  transcript: Transcript,
  turn: OperationContext,
  run: RunTries,
): Promise<Outcome | ConnectError> {
  const remote = config.provisionerType === "local-exec" ? undefined : connection;
  const environment = new Map([
    ...(remote?.type === "ssh" ? [] : await turn.localEnvironment()),
    ...environmentOf(given),
  ]);
  const common = {
    run,
    onOutput: transcript.sink,
    signal: uninterrupted(),
    timeoutMs: given.duration("timeout"),
    environment,
    workingDirectory: given.text("working_dir"),
  };
  if (!remote) {
    session.emit({ kind: "host", step: turn.step, host: "local", provisioner: undefined });
    return session.context.transport.runLocal({
      ...common,
      command: given.text("command") ?? "",
      interpreter: interpreterOf(given),
      named: true,
    });
  }
  const host = await hosts.connect(turn.step, remote, { machine });
  if (host instanceof ConnectError) return host;
  const [pty = false, reboot = false] = ["pty", "reboot"].map((name) => given.flag(name));
  const newHostKey = given.flag("new_host_key");
  const outcome = await host.run({ ...common, uploads, commands, sudo: sudoOf(given), pty, reboot, newHostKey });
  if (newHostKey) hosts.accept(machine, remote, host);
  return outcome;
}
