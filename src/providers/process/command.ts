import { closeSync, openSync } from "node:fs";

export interface PluginCommand {
  readonly program: string;
  readonly args: readonly string[];
  readonly detached: boolean;
}

function hasControllingTerminal(): boolean {
  try {
    closeSync(openSync("/dev/tty", "r"));
    return true;
  } catch {
    return false;
  }
}

/**
 * Without a terminal, a plugin gets a session of its own, where no signal to our process group reaches it. On a
 * terminal it must stay in our group, or a `credential_process` or `sudo` that it starts could not ask on /dev/tty.
 * Plugins ignore Ctrl-C themselves. The hangup is ignored for them, so that a closed window does not lose a create.
 */
export function pluginCommand(executable: string): PluginCommand {
  if (!hasControllingTerminal()) return { program: executable, args: [], detached: true };
  // Debian's sh drops variables such as TF_VAR_my-name, and macOS's nohup fails inside tmux.
  return process.platform === "linux"
    ? { program: "nohup", args: [executable], detached: false }
    : { program: "/bin/sh", args: ["-c", `trap '' HUP; exec "$0"`, executable], detached: false };
}
