import type { Hook, RunRecord } from "../../state/run-record.ts";
import { environmentOf, interpreterOf } from "../hosts/commands.ts";
import { type ChooseHost, type Command, execute, NO_HOST, uninterrupted } from "../hosts/execute.ts";
import type { Connector, Machine } from "../hosts/hosts.ts";
import { problemOf, withRetries } from "../hosts/retries.ts";
import { sudoOf } from "../hosts/sudo.ts";
import { withLastLine } from "../hosts/transcript.ts";
import type { OperationContext } from "../model/operation-context.ts";
import type { Executing, Reporting } from "../model/services.ts";
import {
  ConnectError,
  type Connection,
  type Failure,
  type Job,
  type Outcome,
  type RunTries,
} from "../ports/transport.ts";
import { type Expectation, tryExpect, withProbed } from "./expect.ts";
import type { RunSpec } from "./spec.ts";

export interface RunJob {
  readonly spec: Pick<RunSpec, "given" | "uploads" | "commands" | "sensitive"> & {
    readonly config: Pick<RunSpec["config"], "provisionerType">;
  };
  readonly connection: Connection | undefined;
  readonly machine: Machine;
  readonly choose?: ChooseHost | undefined;
  readonly tries: RunTries;
  /** Files to delete first. */
  readonly pruned: readonly string[];
  readonly beforeCreating?: Job["beforeCreating"];
  /** It has to hold once the commands have passed. */
  readonly expect?: Hook | undefined;
  readonly chooseForExpect?: ChooseHost | undefined;
  /** Ends commands that have started. Without it they may finish. */
  readonly signal?: AbortSignal;
}

export interface JobResult extends Pick<Outcome, "output" | "files"> {
  readonly failure: Failure | undefined;
  /** The failure with the last line printed, masked. */
  readonly problem: string | undefined;
  /** The last that it printed, masked. */
  readonly lines: readonly string[];
  /** Some try got as far as its host. */
  readonly reached: boolean;
  /** The failure and the lines are those of the `expect` block. */
  readonly failedExpect?: boolean;
}

/** The salt lasts as long as the record. A workspace that was made from a copy of a state has the same salts. */
export function triesOf({ context }: Reporting, { salt }: RunRecord, triedBefore: boolean): RunTries {
  return { id: `${salt} ${context.workspace}`, triedBefore };
}

/** Executes a named run with its retries, and then tries its `expect` block. */
export async function executeRun(
  session: Executing,
  hosts: Connector,
  job: RunJob,
  context: Pick<OperationContext, "step" | "localEnvironment">,
): Promise<JobResult> {
  const result = await executeCommands(session, hosts, job, context);
  if (result.failure || !job.expect) return result;
  // Like the commands it may finish after an interrupt, or a run that has passed would be on record as failed.
  const signal = job.signal ?? uninterrupted();
  const finishing = {
    context: { ...session.context, signal },
    secrets: session.secrets,
    emit: session.emit.bind(session),
  };
  const tried = await probeRun(finishing, hosts, job, job.expect, context);
  if (tried.kind === "holds") return { ...result, output: withProbed(result.output, tried.output) };
  const { failure, lines } = tried;
  if (lines.length > 0) session.emit({ kind: "output", step: context.step, stream: "stdout", lines });
  const verdict = tried.kind === "unmet" ? "does not hold after the run" : "could not be tried after the run";
  const problem = `its expect block ${verdict}: ${withLastLine(failure.message, lines)}`;
  return { ...result, output: new Map(), failure, lines, problem, failedExpect: true };
}

/** Tries a run's `expect` block during an apply. */
export function probeRun(
  session: Executing,
  hosts: Connector,
  {
    spec,
    connection,
    machine,
    chooseForExpect: choose,
  }: Pick<RunJob, "spec" | "connection" | "machine" | "chooseForExpect">,
  expect: Hook,
  { step, localEnvironment }: Pick<OperationContext, "step" | "localEnvironment">,
): Promise<Expectation> {
  const host = connection && { kind: connection.type, connect: () => hosts.connect(step, connection, { machine }) };
  return tryExpect(session, expect, { step, host, choose, localEnvironment, sensitive: spec.sensitive });
}

async function executeCommands(
  session: Executing,
  hosts: Connector,
  job: RunJob,
  context: Pick<OperationContext, "step" | "localEnvironment">,
): Promise<JobResult> {
  const { given } = job.spec;
  const { step } = context;
  const allowed = { retries: given.whole("retries"), retryDelayMs: given.duration("retry_delay") };
  // Only the first try can tell whether a file was there before the run.
  const existed = new Map<string, boolean>();
  let reached = false;
  const last = await withRetries(session, step, allowed, async (number) => {
    const run = { ...job.tries, triedBefore: job.tries.triedBefore || number > 1 };
    const command = { ...commandOf(session, hosts, job, context), run };
    if (command.on.kind === "this machine") session.emit({ kind: "host", step, host: "local", provisioner: undefined });
    const tried = await execute(session, step, command, context.localEnvironment);
    if (tried instanceof ConnectError) return tried;
    reached = true;
    const { machine, connection } = tried.chosen ?? job;
    if (tried.host && connection && given.flag("new_host_key")) hosts.accept(machine, connection, tried.host);
    for (const file of tried.files) if (!existed.has(file.path)) existed.set(file.path, file.existed);
    return tried;
  });
  const { failure, output, files }: Outcome =
    last instanceof ConnectError
      ? { failure: { kind: "setup", message: last.message }, output: new Map(), files: [] }
      : last;
  const problem = problemOf(last);
  return {
    failure,
    output,
    reached,
    lines: last instanceof ConnectError ? [] : last.lines,
    problem: problem && session.secrets.mask(problem),
    files: files.map((file) => (existed.get(file.path) === file.existed ? file : { ...file, existed: !file.existed })),
  };
}

function commandOf(
  session: Executing,
  hosts: Connector,
  { spec, connection, machine, choose, pruned, beforeCreating, signal = uninterrupted() }: RunJob,
  { step }: Pick<OperationContext, "step">,
): Command {
  const { config, given, uploads, commands, sensitive } = spec;
  const [pty = false, reboot = false, newHostKey] = ["pty", "reboot", "new_host_key"].map((name) => given.flag(name));
  return {
    showing: sensitive && !session.context.showSensitive ? "hidden" : "shown",
    signal,
    choose,
    timeoutMs: given.duration("timeout"),
    environment: environmentOf(given),
    workingDirectory: given.text("working_dir"),
    on:
      config.provisionerType !== "local-exec"
        ? {
            ...(connection
              ? { kind: connection.type, connect: () => hosts.connect(step, connection, { machine }) }
              : NO_HOST),
            job: { removals: pruned, uploads, beforeCreating, commands, sudo: sudoOf(given), pty, reboot, newHostKey },
          }
        : { kind: "this machine", command: given.text("command") ?? "", interpreter: interpreterOf(given) },
  };
}
