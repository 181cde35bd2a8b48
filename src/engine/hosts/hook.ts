import type { Hook } from "../../state/run-record.ts";
import type { Step } from "../model/events.ts";
import type { Executing } from "../model/services.ts";
import { type Commands, ConnectError, type Connection, type Host } from "../ports/transport.ts";
import { scriptBytes } from "./commands.ts";
import { type Command, type Executed, execute } from "./execute.ts";
import { withRetries } from "./retries.ts";

/** Where and how a hook is executed. */
export interface HookCall extends Pick<Command, "showing" | "keptLines" | "signal" | "run"> {
  readonly step: Step;
  /** The host for `inline` and `script`. A `command` needs none. */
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
  const on: Command["on"] | undefined =
    kind === "command"
      ? { kind: "this machine", command: commands.join("\n"), interpreter }
      : host && { ...host, job: { commands: hookCommands(hook), sudo } };
  if (!on) return Promise.resolve(new ConnectError("settings", "there is no host to run on"));
  const command = { ...call, timeoutMs, environment, workingDirectory, on };
  return withRetries(reporting, step, hook, () => execute(reporting, step, command, localEnvironment));
}

function hookCommands({ kind, commands }: Hook): Commands {
  return kind === "inline" ? { kind, commands } : { kind: "scripts", scripts: commands.map(scriptBytes) };
}
