import type { RunRecord } from "../../state/run-record.ts";
import { environmentOf, interpreterOf } from "../hosts/commands.ts";
import { type Command, execute, uninterrupted } from "../hosts/execute.ts";
import { type Hosts, isWorthRetrying, type Machine } from "../hosts/hosts.ts";
import { pause } from "../hosts/pause.ts";
import { sudoOf } from "../hosts/sudo.ts";
import { withLastLine } from "../hosts/transcript.ts";
import type { OperationContext } from "../model/operation-context.ts";
import type { Reporting } from "../model/services.ts";
import { ConnectError, type Connection, type Failure, type Outcome, type RunTries } from "../ports/transport.ts";
import type { RunSpec } from "./spec.ts";

export interface RunJob {
  readonly spec: RunSpec;
  readonly connection: Connection | undefined;
  readonly machine: Machine;
  readonly tries: RunTries;
  /** Files to delete first. */
  readonly pruned: readonly string[];
}

export interface JobResult extends Pick<Outcome, "output" | "files"> {
  readonly failure: Failure | undefined;
  /** The failure with the last line printed, masked. */
  readonly problem: string | undefined;
}

const DEFAULT_RETRY_DELAY_MS = 5_000;

/** The salt lasts as long as the record. A workspace that was made from a copy of a state has the same salts. */
export function triesOf({ context }: Reporting, { salt }: RunRecord, triedBefore: boolean): RunTries {
  return { id: `${salt} ${context.workspace}`, triedBefore };
}

/** Executes a named run, with its retries. */
export async function executeRun(
  session: Reporting,
  hosts: Hosts,
  job: RunJob,
  context: OperationContext,
): Promise<JobResult> {
  const { signal } = session.context;
  const { given } = job.spec;
  const { step } = context;
  const tries = (given.whole("retries") ?? 0) + 1;
  // Only the first try can tell whether a file was there before the run.
  const existed = new Map<string, boolean>();
  for (let attempt = 1; ; attempt++) {
    const run = { ...job.tries, triedBefore: job.tries.triedBefore || attempt > 1 };
    const command = { ...commandOf(session, hosts, job, context), run };
    if (command.on.kind === "this machine") session.emit({ kind: "host", step, host: "local", provisioner: undefined });
    const tried = await execute(session, step, command, context.localEnvironment);
    const unreached = tried instanceof ConnectError;
    if (!unreached && tried.host && job.connection && given.flag("new_host_key"))
      hosts.accept(job.machine, job.connection, tried.host);
    const { failure, output, files }: Outcome = unreached
      ? { failure: { kind: "setup", message: tried.message }, output: new Map(), files: [] }
      : tried;
    for (const file of files) if (!existed.has(file.path)) existed.set(file.path, file.existed);
    const problem = failure && session.secrets.mask(withLastLine(failure.message, unreached ? [] : tried.lines));
    if (problem !== undefined && attempt < tries && (unreached ? isWorthRetrying(tried) : !failure?.final)) {
      session.emit({ kind: "status", step, text: `try ${attempt} of ${tries} failed: ${problem}` });
      await pause(given.duration("retry_delay") ?? DEFAULT_RETRY_DELAY_MS, signal);
      if (!signal.aborted) continue;
    }
    return {
      failure,
      output,
      problem,
      files: files.map((file) =>
        existed.get(file.path) === file.existed ? file : { ...file, existed: !file.existed },
      ),
    };
  }
}

function commandOf(
  session: Reporting,
  hosts: Hosts,
  { spec, connection, machine, pruned }: RunJob,
  { step }: OperationContext,
): Command {
  const { config, given, uploads, commands, sensitive } = spec;
  const [pty = false, reboot = false, newHostKey] = ["pty", "reboot", "new_host_key"].map((name) => given.flag(name));
  return {
    showing: sensitive && !session.context.showSensitive ? "hidden" : "shown",
    signal: uninterrupted(),
    timeoutMs: given.duration("timeout"),
    environment: environmentOf(given),
    workingDirectory: given.text("working_dir"),
    on:
      connection && config.provisionerType !== "local-exec"
        ? {
            kind: connection.type,
            connect: () => hosts.connect(step, connection, { machine }),
            job: { removals: pruned, uploads, commands, sudo: sudoOf(given), pty, reboot, newHostKey },
          }
        : { kind: "this machine", command: given.text("command") ?? "", interpreter: interpreterOf(given) },
  };
}
