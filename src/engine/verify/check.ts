import type { InstanceKey } from "../../addresses/address.ts";
import type { BlockConfig } from "../../config/model.ts";
import { type Diagnostics, error } from "../../diagnostics/diagnostic.ts";
import type { BlockInstance } from "../evaluate/block-instance.ts";
import type { Arguments } from "../hosts/arguments.ts";
import { environmentOf, inlineCommands, interpreterOf } from "../hosts/commands.ts";
import { connectionFrom, hostLabel } from "../hosts/connection.ts";
import type { Delegates } from "../hosts/delegates.ts";
import { diagnose } from "../hosts/diagnose.ts";
import { execute, NO_HOST } from "../hosts/execute.ts";
import { failedCommand } from "../hosts/failed-command.ts";
import { type Connector, type Hosts, isWorthRetrying } from "../hosts/hosts.ts";
import { pause } from "../hosts/pause.ts";
import { sudoOf } from "../hosts/sudo.ts";
import { quoteLines, withLastLine } from "../hosts/transcript.ts";
import type { Step } from "../model/events.ts";
import type { CommandServices, Executing } from "../model/services.ts";
import { ConnectError, type Connection, type Failure } from "../ports/transport.ts";
import { type CheckSpec, evaluateCheck } from "./spec.ts";

/** What the tries of a check work with. */
export interface TrySetting {
  readonly session: Executing & Pick<CommandServices, "runSlots">;
  readonly hosts: Connector;
  readonly delegates?: Delegates | undefined;
  /** The variables that a command on this machine gets. */
  localEnvironment(): Promise<ReadonlyMap<string, string>>;
}

export interface CheckSetting extends TrySetting {
  readonly session: CommandServices;
  readonly hosts: Hosts;
}

/** What one try needs. */
export interface Attempt extends Pick<CheckSpec, "given" | "probe" | "delegation" | "object" | "identity"> {
  readonly connection: Connection | undefined;
}

export function attemptOf(spec: CheckSpec, { secrets }: CommandServices): Attempt {
  return { ...spec, connection: spec.connection && connectionFrom(spec.connection, secrets) };
}

export interface CheckFailure {
  readonly message: string;
  readonly lines: readonly string[];
  readonly final?: boolean;
  /** Set when a command failed. */
  readonly cause?: Failure;
  /** The host that `on` chose. */
  readonly chosen?: Connection | undefined;
  /** Nothing answered at the host. */
  readonly silent?: boolean;
}

/** However little time is left, a try gets this long, so that the last one fails for its real reason. */
const SHORTEST_TRY_MS = 5_000;
const LONGEST_PROBE_MS = 30_000;

/** A single try as a step of its own, whose failure is no error. Undefined means that it passed. */
export async function tryCheck(
  setting: CheckSetting,
  given: Step,
  spec: Attempt,
  timeoutMs: number,
): Promise<CheckFailure | undefined> {
  const { session } = setting;
  const step = { ...given, quiet: true };
  session.emit({ kind: "start", step });
  const failure = await attempt(setting, step, spec, timeoutMs);
  const problem = failure && session.secrets.mask(withLastLine(failure.message, failure.lines));
  session.emit({ kind: "finish", step, result: failure ? "tolerated" : "done", problem });
  return failure;
}

/** One try, which holds a run slot. Undefined means that it passed. */
function attempt(setting: TrySetting, step: Step, spec: Attempt, timeoutMs: number): Promise<CheckFailure | undefined> {
  const { session, hosts } = setting;
  const { transport, signal, showSensitive } = session.context;
  const { given, probe, delegation } = spec;
  const choose = delegation && setting.delegates?.chooser(step, { ...delegation, once: true });
  return session.runSlots.hold(async () => {
    if (probe) {
      const from = await choose?.();
      if (from instanceof ConnectError) return unanswered(from);
      const problem = await transport.probe(probe, Math.min(timeoutMs, LONGEST_PROBE_MS), signal, from?.host);
      return problem === undefined ? undefined : { message: problem, lines: [], chosen: from?.connection };
    }
    const { connection } = spec;
    const executed = await execute(
      session,
      step,
      {
        showing: given.flag("sensitive") && !showSensitive ? "hidden" : "kept",
        signal,
        choose,
        timeoutMs,
        environment: environmentOf(given),
        workingDirectory: given.text("working_dir"),
        on: given.has("inline")
          ? {
              ...(connection
                ? {
                    kind: connection.type,
                    connect: () => hosts.connect(step, connection, { machine: spec, once: true }),
                  }
                : NO_HOST),
              job: { commands: inlineCommands(given), sudo: sudoOf(given) },
            }
          : { kind: "this machine", command: given.text("command") ?? "", interpreter: interpreterOf(given) },
      },
      setting.localEnvironment,
    );
    if (executed instanceof ConnectError) return unanswered(executed);
    const { failure, lines, chosen } = executed;
    return (
      failure && {
        message: failure.message,
        lines,
        cause: failure,
        final: failure.final ?? false,
        chosen: chosen?.connection,
      }
    );
  });
}

function unanswered(failure: ConnectError): CheckFailure {
  return {
    message: failure.message,
    lines: [],
    final: !isWorthRetrying(failure),
    silent: failure.reason === "unreachable",
  };
}

/** Tries a check until it passes or its time is up. Gives the cause of a failure, which it has also reported. */
export async function runCheck(
  setting: CheckSetting,
  step: Step,
  block: BlockInstance,
  key: InstanceKey,
  diagnostics: Diagnostics,
  soakMs = 0,
): Promise<string | undefined> {
  const { session } = setting;
  const id = block.instanceId(key);
  const spec = await block.module.evaluator.run(diagnostics, (own) => evaluateCheck(block, block.member(key), own));
  if (!spec) return "its arguments have errors";
  if (!spec.known) {
    diagnostics.push(
      error(`${id} cannot run`, "It refers to something that does not exist yet. Apply first.", block.node.range),
    );
    return "it refers to something that does not exist yet";
  }
  const failure = await keepChecking(setting, step, attemptOf(spec, session), spec, soakMs);
  if (!failure) return undefined;
  if (failure.lines.length > 0) session.emit({ kind: "output", step, stream: "stdout", lines: failure.lines });
  const detail = describeFailure(failure, block.node.config, spec.given) + (await diagnoseCheck(setting, step, spec));
  diagnostics.push({
    ...error(`${id} failed${session.secrets.mask(placeOf(spec, failure, session))}`, detail, block.node.range),
    address: id,
  });
  return session.secrets.mask(withLastLine(failure.message, failure.lines));
}

function diagnoseCheck(setting: CheckSetting, step: Step, spec: CheckSpec): Promise<string> {
  const { given, connection: written, delegation } = spec.diagnose ?? {};
  const connection = written?.value.whollyKnown ? connectionFrom(written, setting.session.secrets) : undefined;
  const failed = { given: spec.given, diagnose: given, connection, delegation, machine: spec };
  return given ? setting.session.runSlots.hold(() => diagnose(setting, step, failed)) : Promise.resolve("");
}

type LastFailure = CheckFailure & { readonly tries: number };

/** Tries until every try has passed for `soakMs`, which gives undefined, or one fails after the time is up. */
export async function keepChecking(
  setting: TrySetting,
  step: Step,
  spec: Attempt,
  { timeoutMs, intervalMs }: Pick<CheckSpec, "timeoutMs" | "intervalMs">,
  soakMs = 0,
): Promise<LastFailure | undefined> {
  const { session } = setting;
  const { signal } = session.context;
  const deadline = Date.now() + timeoutMs;
  let said = "";
  let soakEnd: number | undefined;
  for (let tries = 1; ; tries++) {
    const failure = await attempt(setting, step, spec, Math.max(deadline - Date.now(), SHORTEST_TRY_MS));
    if (!failure) {
      soakEnd ??= Date.now() + (session.context.substitutes?.mocksHosts ? 0 : soakMs);
      if (Date.now() >= soakEnd) return undefined;
      await pause(Math.min(intervalMs, soakEnd - Date.now()), signal);
      if (signal.aborted) return { message: "its soak was interrupted", lines: [], tries };
      continue;
    }
    soakEnd = undefined;
    const left = deadline - Date.now();
    if (left <= 0 || failure.final || signal.aborted) return { ...failure, tries };
    const problem = session.secrets.mask(withLastLine(failure.message, failure.lines));
    if (problem !== said) session.emit({ kind: "status", step, text: `not yet: ${problem}` });
    said = problem;
    await pause(Math.min(intervalMs, left), signal);
  }
}

/** The cause, the command that failed, and what the last try printed. */
export function describeFailure(
  { message, cause, lines, tries }: LastFailure,
  config: Pick<BlockConfig, "range" | "body">,
  given: Arguments,
): string {
  const sensitive = given.flag("sensitive") ?? false;
  const command = cause && failedCommand({ config, given, uploads: [], sensitive }, cause).name;
  const at = command === undefined ? "" : `\nFailed at: ${command}`;
  const output = quoteLines("The last try printed:", lines);
  return `${message} (${tries === 1 ? "1 try" : `${tries} tries`})${at}${output}`;
}

/** Runs a check that is no operation of an apply, and shows it as a step. True if it passes. */
export async function watchCheck(setting: CheckSetting, step: Step, block: BlockInstance): Promise<boolean> {
  const { session } = setting;
  session.emit({ kind: "start", step });
  const problem = await runCheck(setting, step, block, step.address.key, session.diagnostics);
  session.emit({ kind: "finish", step, result: problem === undefined ? "done" : "failed", problem });
  return problem === undefined;
}

function placeOf(
  { connection, delegation, probe, object }: CheckSpec,
  { chosen }: CheckFailure,
  session: CommandServices,
): string {
  const from = chosen ? `, dialled from ${hostLabel(chosen)}` : "";
  if (probe) return ` on ${probe.kind === "tcp" ? hostLabel(probe) : new URL(probe.url).host}${from}`;
  if (chosen) return ` on ${hostLabel(chosen)}`;
  if (connection && !delegation?.on[0]) return ` on ${hostLabel(connectionFrom(connection, session.secrets))}`;
  return object === undefined ? "" : ` for ${object}`;
}
