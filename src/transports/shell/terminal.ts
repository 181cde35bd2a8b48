import type { Failure, OutputSink, Sudo } from "../../engine/ports/transport.ts";
import { atMost, onAbort, stopped } from "../deadline.ts";
import type { Channel, Ending } from "./channel.ts";
import { endingFailure } from "./failures.ts";
import type { Machine } from "./machine.ts";
import { printNote, readNotes } from "./notes.ts";
import { LEAVING_STATUS } from "./reboot-library.ts";
import type { Shell } from "./shell.ts";
import { startAs } from "./sudo.ts";

export interface TerminalCommand {
  readonly argv: readonly string[];
  readonly onOutput: OutputSink;
}

export interface GuardedCommand extends TerminalCommand {
  readonly sudo: Sudo;
  /** The call of `sf_watch`, without its last argument. */
  readonly watch: string;
}

const LONGEST_STOP_MS = 10_000;

/**
 * The script, in the run's folder, that starts `command` in the folder which the file `in` names. A closing terminal
 * hangs up on its foreground job, which would end the daemons. So the command is a job of its own, and the launcher
 * takes the foreground back at its end. A command that is to outlive the terminal has to ignore SIGHUP instead.
 */
export function terminalLauncher(command: string, outlives: boolean): string {
  const start = `sf_dir=\${0%/*}; rm -f "$0"; cd "$(cat "$sf_dir/in")" || exit
sf_run() { ${command}; }`;
  if (outlives)
    return `${start}${LEAVING_STATUS}trap '' HUP; (sf_run); sf_ended=$?; sf_leave_status $sf_ended; exit $sf_ended\n`;
  return `${start}
if [ -t 0 ]; then trap : HUP TERM; set -m; (sf_run); exit; fi
trap '' HUP; sf_run
`;
}

/** Runs a command on a pseudo-terminal, as Terraform does. `shell` stands by to stop it. */
export async function runOnTerminal(
  machine: Machine,
  shell: Shell,
  { argv, onOutput }: TerminalCommand,
  stop: AbortSignal,
): Promise<Failure | undefined> {
  const announcing = ["/bin/sh", "-c", `${printNote(shell.tag, '"pid $$"')}; exec "$@"`, "sh", ...argv];
  const channel = await machine.terminal(announcing, stop);
  const announced = new Promise<number>((resolve) => {
    for (const stream of ["stdout", "stderr"] as const) {
      readNotes(channel[stream], shell.tag, {
        data: (chunk) => onOutput(stream, chunk),
        note: (_, text) => resolve(Number(text)),
      });
    }
  });
  const ending = await endingUnless(stop, channel);
  const pid = ending ? undefined : await atMost(2000, undefined, announced);
  if (pid && pid > 1 && !(await atMost(LONGEST_STOP_MS, undefined, shell.request(`sf_stop "" ${pid}`)))) shell.close();
  channel.close();
  return ending ? endingFailure(ending) : stopped(stop);
}

/** The same for a named run. Its command starts only once a guard in `shell` is ready to stop it. */
export async function runGuardedOnTerminal(
  machine: Machine,
  shell: Shell,
  { argv, sudo, watch, onOutput }: GuardedCommand,
  stop: AbortSignal,
): Promise<Failure | undefined> {
  const waiting = ["/bin/sh", "-c", `read -r sf_line && ${printNote(shell.tag, "start")} && exec "$@"`, "sh", ...argv];
  const { channel, pid } = await startAs(
    { sudo, settings: machine.sudoSettings, argv: waiting, signal: stop },
    (command) => machine.terminal(command, stop),
  );
  // Before this comes only the terminal's echo of our own line.
  let started = false;
  readNotes(channel.stdout, shell.tag, {
    data: (chunk) => (started ? onOutput("stdout", chunk) : undefined),
    note: () => (started = true),
  });
  readNotes(channel.stderr, shell.tag, { data: (chunk) => onOutput("stderr", chunk), note: () => {} });
  let guarding = (): void => {};
  const guarded = new Promise<void>((resolve) => (guarding = resolve));
  const watching = shell.request(`${watch} ${pid}; sf_say guarding; wait $sf_watcher; sf_unwatch`, { note: guarding });
  await atMost(Infinity, stop, Promise.race([guarded, watching]));
  if (shell.isOpen && !stop.aborted) channel.stdin.write("\n");
  const ending = shell.isOpen ? await endingUnless(stop, channel) : {};
  if (!ending) shell.interrupt();
  else if (ending.code === undefined && !ending.signal) shell.close();
  else shell.dismissGuard();
  if (!(await atMost(LONGEST_STOP_MS, undefined, watching))) shell.close();
  channel.close();
  return ending ? endingFailure(ending) : stopped(stop);
}

async function endingUnless(stop: AbortSignal, channel: Channel): Promise<Ending | undefined> {
  let forget = (): void => {};
  const aborted = new Promise<undefined>((resolve) => {
    forget = onAbort(stop, () => resolve(undefined));
  });
  const ending = await Promise.race([channel.ended, aborted]);
  forget();
  return ending;
}
