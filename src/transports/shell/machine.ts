import type { Duplex } from "node:stream";
import type { Sudo } from "../../engine/ports/transport.ts";
import type { Channel } from "./channel.ts";
import type { Shell } from "./shell.ts";
import type { SudoSettings } from "./sudo.ts";

export interface ShellNeeds {
  readonly sudo: Sudo;
  /** It will run the user's commands, so it must have the environment that a login would get now. */
  readonly fresh: boolean;
  readonly signal?: AbortSignal | undefined;
}

/** A borrowed shell. */
export interface Lease {
  readonly shell: Shell;
  /** After the user's commands, which may have changed anything, the next ones get a new shell. */
  release(after?: "commands"): void;
}

/** What jobs need from a place to run, be it this machine or one behind SSH. Each method may reject. */
export interface Machine {
  readonly key: string | undefined;
  readonly scriptPath: string | undefined;
  /** How long a host may take to come back. Undefined for this machine, which cannot be waited for. */
  readonly rebootTimeoutMs: number | undefined;
  readonly sudoSettings: SudoSettings;
  lease(needs: ShellNeeds): Promise<Lease>;
  /** Starts a command on a pseudo-terminal. */
  terminal(argv: readonly string[], signal: AbortSignal | undefined): Promise<Channel>;
  /** Opens a TCP connection from there. */
  dial(host: string, port: number): Promise<Duplex>;
  /** Makes the next lease log in again. */
  disconnect(): void;
  /** From now on the host may show any key, and `key` follows it. */
  forgetKey?(): void;
  /** Tells the user why a step is still waiting. */
  readonly onWait?: ((reason: string) => void) | undefined;
  /** Where a file that the configuration names is on this machine. */
  localPath(path: string): string;
}
