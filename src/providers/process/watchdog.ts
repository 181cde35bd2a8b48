import { spawn } from "node:child_process";

export interface Watchdog {
  /** `target` is as for kill(2): a process id, or a group's id negated. */
  guard(target: number): void;
  /** The plugin has ended, so its process id may soon be somebody else's. */
  release(): void;
}

// The pipe closes however we end, even by SIGKILL. Only a second line calls the kill off.
const SCRIPT = 'read target && { read released || kill -s KILL -- "$target"; }; rm -rf -- "$0"';

/** Starts a shell that ends a plugin and removes its folder if we die first. */
export function startWatchdog(socketDirectory: string): Watchdog {
  const shell = spawn("/bin/sh", ["-c", SCRIPT, socketDirectory], {
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
    cwd: "/",
    env: { PATH: process.env.PATH },
  });
  // Without a shell there is no guard against SIGKILL, but plugins still work and are closed in the usual way.
  shell.on("error", () => {});
  shell.stdin?.on("error", () => {});
  shell.unref();
  let guarding = false;
  return {
    guard(target) {
      guarding = true;
      shell.stdin?.write(`${target}\n`);
    },
    release: () => void shell.stdin?.end(guarding ? "\n" : ""),
  };
}
