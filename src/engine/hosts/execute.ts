import type { Step } from "../model/events.ts";
import type { Executing } from "../model/services.ts";
import { ConnectError, type Connection, type Host, type Job, type Outcome } from "../ports/transport.ts";
import type { Machine } from "./hosts.ts";
import { type Showing, Transcript } from "./transcript.ts";

type Common = Pick<Job, "run" | "signal" | "timeoutMs" | "environment" | "workingDirectory">;

/** The host that `on` has chosen. */
export interface Chosen {
  readonly host: Host;
  readonly connection: Connection;
  readonly machine: Machine;
  /** It is the member's own. */
  readonly own: boolean;
}

/** Asked before each try. Undefined stands for the member's own host. */
export type ChooseHost = () => Promise<Chosen | ConnectError | undefined>;

/** For a member without a host of its own, which can only execute where `on` says. */
export const NO_HOST = {
  kind: "ssh",
  connect: async (): Promise<ConnectError> => new ConnectError("settings", "there is no host to run on"),
} as const;

/** The commands of a run, an undo or a check, as plain values. */
export interface Command extends Common {
  readonly showing: Showing;
  /** Set for a step that has an `on`. */
  readonly choose?: ChooseHost | undefined;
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
  readonly chosen?: Chosen | undefined;
}

/** One try, on a host or on this machine. `localEnvironment` is asked only for what executes on this machine. */
export async function execute(
  reporting: Executing,
  step: Step,
  { showing, keptLines, on, choose, ...common }: Command,
  localEnvironment: () => Promise<ReadonlyMap<string, string>>,
): Promise<Executed | ConnectError> {
  const output = reporting.context.substitutes?.commandOutput(step);
  if (output) return { failure: undefined, output, files: [], lines: [], host: undefined };
  const transcript = new Transcript(reporting, step, showing, keptLines);
  const chosen = on.kind === "this machine" ? undefined : await choose?.();
  if (chosen instanceof ConnectError) return chosen;
  const kind = chosen?.connection.type ?? on.kind;
  const environment = new Map([...(kind === "ssh" ? [] : await localEnvironment()), ...common.environment]);
  // Empty and not unset, so that a script under `set -u` can read it.
  if (choose) environment.set("STEMFORM_DELEGATED", chosen && !chosen.own ? "1" : "");
  const execution = { ...common, environment, onOutput: transcript.sink };
  if (on.kind === "this machine") {
    const { command, interpreter } = on;
    const outcome = await reporting.context.transport.runLocal({ ...execution, command, interpreter, named: true });
    return { ...outcome, lines: transcript.end(), host: undefined };
  }
  const host = chosen?.host ?? (await on.connect());
  if (host instanceof ConnectError) return host;
  const outcome = await host.run({ uploads: [], pty: false, reboot: false, ...execution, ...on.job });
  return { ...outcome, lines: transcript.end(), host, chosen };
}

/** An interrupt lets a command that has started finish: stopping it halfway leaves a host in a worse state. */
export function uninterrupted(): AbortSignal {
  return new AbortController().signal;
}
