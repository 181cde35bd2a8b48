import { spawnSync } from "node:child_process";

/** A process id as a number, or as a command has printed it. */
type Pid = number | string | undefined;

/** An empty pid file would read as 0, which to `kill` means the tests' own process group. */
function checked(given: Pid) {
  const pid = Number(given);
  if (!Number.isInteger(pid) || pid <= 1) throw new Error(`${JSON.stringify(given)} is not a process id`);
  return pid;
}

export function kill(pid: Pid, signal: NodeJS.Signals = "SIGTERM") {
  process.kill(checked(pid), signal);
}

/** Interrupts a process that was started detached, with its whole group, as a terminal does. */
export function pressCtrlC({ pid }: { pid?: number }) {
  process.kill(-checked(pid), "SIGINT");
}

/** One column of `ps`. Empty if there is no such process. */
export function processColumn(pid: Pid, column: string) {
  const { stdout, error } = spawnSync("ps", ["-o", `${column}=`, "-p", String(checked(pid))], { encoding: "utf8" });
  if (error) throw error;
  return stdout.trim();
}

/** A process that has ended but that nobody has reaped does not count. */
export function isRunning(pid: Pid) {
  return !/^(Z|$)/.test(processColumn(pid, "stat"));
}
