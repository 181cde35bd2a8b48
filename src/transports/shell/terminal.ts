import type { Failure, OutputSink } from "../../engine/ports/transport.ts";
import { atMost, onAbort, stopped } from "../deadline.ts";
import { endingFailure } from "./failures.ts";
import { asRoot, type Machine } from "./machine.ts";
import { readNotes } from "./notes.ts";
import type { Shell } from "./shell.ts";

export interface TerminalCommand {
  readonly argv: readonly string[];
  readonly sudo: boolean;
  /** Whether to end the command if the connection drops. */
  readonly guarded: boolean;
  readonly onOutput: OutputSink;
}

/** Runs a command on a pseudo-terminal, in a session of its own. `shell` stands by to stop it. */
export async function runOnTerminal(
  machine: Machine,
  shell: Shell,
  { argv, sudo, guarded, onOutput }: TerminalCommand,
  stop: AbortSignal,
): Promise<Failure | undefined> {
  const announcing = ["/bin/sh", "-c", `printf "\\001%s pid %s\\n" ${shell.tag} $$; exec "$@"`, "sh", ...argv];
  const channel = await machine.terminal(sudo ? asRoot(announcing) : announcing, stop);
  let requests: Promise<unknown> = Promise.resolve();
  const announced = new Promise<number>((resolve) => {
    for (const stream of ["stdout", "stderr"] as const) {
      readNotes(channel[stream], shell.tag, {
        data: (chunk) => onOutput(stream, chunk),
        note: (_, text) => {
          const pid = Number(text);
          if (!Number.isInteger(pid) || pid <= 1) return;
          if (guarded) requests = shell.request(`sf_terminal=${pid}`);
          resolve(pid);
        },
      });
    }
  });
  let forget = (): void => {};
  const aborted = new Promise<undefined>((resolve) => {
    forget = onAbort(stop, () => resolve(undefined));
  });
  const ending = await Promise.race([channel.ended, aborted]);
  forget();
  if (!ending) {
    const pid = await atMost(2000, undefined, announced);
    if (pid) requests = requests.then(() => shell.request(`sf_stop "" ${pid}`));
    if (!(await atMost(10_000, undefined, requests))) shell.close();
  }
  channel.close();
  await requests;
  return ending ? endingFailure(ending) : stopped(stop);
}
