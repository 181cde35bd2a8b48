import type { FlagSet, ParsedArguments } from "./flags.ts";
import type { InterruptWords } from "./interrupts.ts";
import type { Terminal } from "./terminal.ts";
import type { JsonView } from "./views/json-view.ts";

/** What a command is given. */
export interface Invocation<S extends FlagSet = FlagSet> extends ParsedArguments<S> {
  /** Absolute, after `-chdir`. It is also the process's current directory. */
  readonly workingDirectory: string;
  readonly originalDirectory: string;
  /** Absolute: `.terraform`, or `TF_DATA_DIR`. */
  readonly dataDirectory: string;
  readonly environment: NodeJS.ProcessEnv;
  readonly terminal: Terminal;
  /** Under `-json-into`, the stream that the command must also send its events to. */
  readonly jsonCopy?: JsonView | undefined;
  /** False under `-input=false` or `TF_INPUT=0`: do not ask questions. */
  readonly input: boolean;
  /** Under `TF_IN_AUTOMATION`: do not suggest commands to type next. */
  readonly automated: boolean;
  /** From the first call on, Ctrl-C and SIGTERM abort this signal instead of ending the process. A second one ends it. */
  interruption(words?: InterruptWords): AbortSignal;
}

export interface Command<S extends FlagSet = FlagSet> {
  /** What follows the options in the usage line, such as "ADDRESS ID". */
  readonly usage?: string;
  /** The least and the most arguments. Without it, the command takes none. */
  readonly arguments?: readonly [number, number];
  readonly description: string;
  /** Every command also takes `-no-color`, `-compact-warnings` and `-help`. */
  readonly flags: S;
  /** Pairs of a command line and what it does. */
  readonly examples: readonly (readonly [string, string])[];
  /** Resolves to the exit code. A DiagnosticError that it throws is shown, and the exit code is 1. */
  run(invocation: Invocation<S>): Promise<number>;
}

/** Gives `run` the types of its flags. */
export function defineCommand<const S extends FlagSet>(command: Command<S>): Command {
  return command as unknown as Command;
}
