import type { Duplex } from "node:stream";
import { ConnectError } from "../../engine/ports/transport.ts";
import type { Channel } from "../shell/channel.ts";
import { complaint } from "../shell/failures.ts";

/** One logged-in SSH connection. */
export interface Link {
  /** In `authorized_keys` form. Undefined when a certificate authority vouched for the host. */
  readonly key: string | undefined;
  readonly isOpen: boolean;
  readonly closed: Promise<void>;
  /** Only OpenSSH's: the start of an `ssh` command line that opens a session over this connection. */
  readonly client?: readonly string[];
  /** Rejects with a SessionRefused if the server allows no more sessions. */
  exec(command: string, pty: boolean): Promise<Channel>;
  forward(host: string, port: number): Promise<Duplex>;
  /** Settles when the server has answered or the connection has ended. */
  ping(): Promise<void>;
  close(): void;
}

export class SessionRefused extends Error {}

/** The server hung up before it said anything, which is what sshd does beyond `MaxStartups`. */
export class Throttled extends ConnectError {
  constructor(address: string, words = "") {
    super("unreachable", `${address} closed the connection before the SSH handshake${serverSays(words)}`);
  }
}

/** The server offers no algorithm that the client allows. */
export class NoCommonAlgorithm extends ConnectError {
  constructor(message: string) {
    super("settings", message);
  }
}

/** The program that carries a connection has ended with an error. */
export class ProgramFailed extends Error {
  /** The shell could not find or start it, which waiting will not mend. */
  readonly isMissing: boolean;

  constructor(message: string, status: number) {
    super(message);
    this.isMissing = status === 126 || status === 127;
  }
}

const LONGEST_QUOTE = 300;

/** The server's own words, for the end of a message. */
export function serverSays(words: string): string {
  return words.trim() === "" ? "" : `. The server says: ${complaint(words).slice(0, LONGEST_QUOTE)}`;
}

/** Something that the built-in client cannot do. `fallback` is the error to report if OpenSSH cannot either. */
export class NeedsOpenSsh extends Error {
  readonly fallback: ConnectError;

  constructor(fallback: ConnectError) {
    super(fallback.message);
    this.fallback = fallback;
  }
}

export const KEEPALIVE_SECONDS = 5;
export const KEEPALIVE_MISSES = 18;
