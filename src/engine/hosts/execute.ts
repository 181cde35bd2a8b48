import type { Step } from "../model/events.ts";
import type { Executing } from "../model/services.ts";
import { ConnectError, type Connection, type Host, type Job, type Outcome } from "../ports/transport.ts";
import { type Showing, Transcript } from "./transcript.ts";

type Common = Pick<Job, "run" | "signal" | "timeoutMs" | "environment" | "workingDirectory">;

/** The commands of a run, an undo or a check, as plain values. */
export interface Command extends Common {
  readonly showing: Showing;
  /** How many of the last lines to give back, if not the usual few. */
  readonly keptLines?: number | undefined;
  readonly on:
    | { readonly kind: "this machine"; readonly command: string; readonly interpreter: readonly string[] | undefined }
    | {
        readonly kind: Connection["type"];
        connect(): Promise<Host | ConnectError>;
        readonly job: Pick<Job, "commands" | "sudo"> & Partial<Omit<Job, keyof Common | "onOutput">>;
      };
}

export interface Executed extends Outcome {
  /** The last that it printed, masked. */
  readonly lines: readonly string[];
  readonly host: Host | undefined;
}

/** One try, on a host or on this machine. `localEnvironment` is asked only for what executes on this machine. */
export async function execute(
  reporting: Executing,
  step: Step,
  { showing, keptLines, on, ...common }: Command,
  localEnvironment: () => Promise<ReadonlyMap<string, string>>,
): Promise<Executed | ConnectError> {
  const output = reporting.context.substitutes?.commandOutput(step);
  if (output) return { failure: undefined, output, files: [], lines: [], host: undefined };
  const transcript = new Transcript(reporting, step, showing, keptLines);
  const environment = new Map([...(on.kind === "ssh" ? [] : await localEnvironment()), ...common.environment]);
  const execution = { ...common, environment, onOutput: transcript.sink };
  if (on.kind === "this machine") {
    const { command, interpreter } = on;
    const outcome = await reporting.context.transport.runLocal({ ...execution, command, interpreter, named: true });
    return { ...outcome, lines: transcript.end(), host: undefined };
  }
  const host = await on.connect();
  if (host instanceof ConnectError) return host;
  const outcome = await host.run({ uploads: [], pty: false, reboot: false, ...execution, ...on.job });
  return { ...outcome, lines: transcript.end(), host };
}

/** An interrupt lets a command that has started finish: stopping it halfway leaves a host in a worse state. */
export function uninterrupted(): AbortSignal {
  return new AbortController().signal;
}
