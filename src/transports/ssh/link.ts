import type { Duplex } from "node:stream";
import { ConnectError } from "../../engine/ports/transport.ts";
import type { Channel } from "../shell/channel.ts";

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
  constructor(address: string) {
    super("unreachable", `${address} closed the connection before the SSH handshake`);
  }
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
