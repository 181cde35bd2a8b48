import type { Hook } from "../../state/run-record.ts";
import type { Step } from "../model/events.ts";
import type { Executing } from "../model/services.ts";
import type { Commands, ConnectError, Connection, Host } from "../ports/transport.ts";
import { scriptBytes } from "./commands.ts";
import { type Command, type Executed, execute, NO_HOST } from "./execute.ts";
import { withRetries } from "./retries.ts";

/** Where and how a hook is executed. */
export interface HookCall extends Pick<Command, "showing" | "keptLines" | "signal" | "run" | "choose"> {
  readonly step: Step;
  /** The member's own host, for `inline` and `script`. For the hook's `on`, pass `choose` from `Delegates.chooser` too. */
  readonly host: { readonly kind: Connection["type"]; connect(): Promise<Host | ConnectError> } | undefined;
  /** The variables that a command on this machine gets. */
  localEnvironment(): Promise<ReadonlyMap<string, string>>;
}

/** Executes a hook, with its retries. Gives the last try, for which `problemOf` says what went wrong. */
export function executeHook(
  reporting: Executing,
  hook: Hook,
  { step, host, localEnvironment, ...call }: HookCall,
): Promise<Executed | ConnectError> {
  const { kind, commands, interpreter, environment, timeoutMs, workingDirectory, sudo = false } = hook;
  const on: Command["on"] =
    kind === "command"
      ? { kind: "this machine", command: commands.join("\n"), interpreter }
      : { ...(host ?? NO_HOST), job: { commands: hookCommands(hook), sudo } };
  const command = { ...call, timeoutMs, environment, workingDirectory, on };
  return withRetries(reporting, step, hook, () => execute(reporting, step, command, localEnvironment));
}

function hookCommands({ kind, commands }: Hook): Commands {
  return kind === "inline" ? { kind, commands } : { kind: "scripts", scripts: commands.map(scriptBytes) };
}
