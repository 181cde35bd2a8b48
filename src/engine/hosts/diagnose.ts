import type { Step } from "../model/events.ts";
import type { Reporting } from "../model/services.ts";
import { ConnectError, type Connection } from "../ports/transport.ts";
import type { Arguments } from "./arguments.ts";
import type { Delegates, Delegation } from "./delegates.ts";
import { executeHook } from "./hook.ts";
import { renderHook } from "./hook-spec.ts";
import type { Connector, Machine } from "./hosts.ts";
import { LocalFiles } from "./local-files.ts";
import { quoteLines } from "./transcript.ts";

const DEFAULT_TIMEOUT_MS = 60_000;
const KEPT_LINES = 200;

export interface DiagnoseSetting {
  readonly session: Reporting;
  readonly hosts: Connector;
  readonly delegates?: Delegates | undefined;
  /** The variables that a command on this machine gets. */
  localEnvironment(): Promise<ReadonlyMap<string, string>>;
}

/** A run or a check that has failed for good. */
export interface Failed {
  readonly given: Arguments;
  readonly diagnose: Arguments | undefined;
  readonly connection: Connection | undefined;
  readonly machine: Machine;
  /** With the `on` of the `diagnose` block. */
  readonly delegation?: Delegation | undefined;
}

/** Executes a `diagnose` block, and gives the text that goes with the error. Nothing that it does is an error itself. */
export async function diagnose(setting: DiagnoseSetting, step: Step, failed: Failed): Promise<string> {
  const { session } = setting;
  if (!failed.diagnose || session.context.signal.aborted) return "";
  session.emit({ kind: "status", step, text: "running its diagnose block" });
  const lines = await linesOf(setting, step, failed.diagnose, failed);
  if (lines.length > 0) session.emit({ kind: "output", step, stream: "stdout", lines, diagnosis: true });
  return quoteLines("Its diagnose block printed:", lines);
}

async function linesOf(
  { session, hosts, delegates, localEnvironment }: DiagnoseSetting,
  step: Step,
  written: Arguments,
  { given, connection, machine, delegation }: Failed,
): Promise<readonly string[]> {
  const { context, secrets } = session;
  const remark = (text: string): string => `(diagnose: ${secrets.mask(text.split("\n", 1)[0] ?? "")})`;
  if (!written.value.whollyKnown) return [remark("it uses a value that is not known")];
  const hook = renderHook(written, { parent: given, recorded: false, files: new LocalFiles(context.files), secrets });
  if ("missing" in hook) return [remark(hook.missing)];
  const executed = await executeHook(
    session,
    { ...hook, timeoutMs: hook.timeoutMs ?? DEFAULT_TIMEOUT_MS },
    {
      step,
      showing: given.flag("sensitive") && !context.showSensitive ? "hidden" : "kept",
      keptLines: KEPT_LINES,
      signal: context.signal,
      choose: delegation && delegates?.chooser(step, { ...delegation, once: true }),
      host: connection && {
        kind: connection.type,
        connect: () => hosts.connect(step, connection, { machine, once: true }),
      },
      localEnvironment,
    },
  );
  if (executed instanceof ConnectError) return [remark(executed.message)];
  return executed.failure ? [...executed.lines, remark(executed.failure.message)] : executed.lines;
}
