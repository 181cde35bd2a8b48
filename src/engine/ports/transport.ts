import type { Duplex } from "node:stream";
import type { FileFacts, Sudo } from "../../state/run-record.ts";

export type { Sudo };

/** Undefined means that the configuration does not say, so `ssh_config` or Terraform's default decides. */
export interface Endpoint {
  readonly host: string;
  readonly port?: number | undefined;
  readonly user?: string | undefined;
  readonly password?: string | undefined;
  readonly privateKey?: string | undefined;
  readonly passphrase?: string | undefined;
  readonly certificate?: string | undefined;
  readonly hostKey?: string | undefined;
}

export interface Connection extends Endpoint {
  readonly type: "ssh" | "local";
  readonly agent?: boolean | undefined;
  readonly agentIdentity?: string | undefined;
  /** One line, with which sudo is answered if it asks. */
  readonly sudoPassword?: string | undefined;
  readonly knownHostsFile?: string | undefined;
  /** How long to keep trying to connect. */
  readonly timeoutMs: number;
  readonly scriptPath?: string | undefined;
  readonly bastion?: Endpoint | undefined;
  /** Its input and output are the way to the first hop. `%h`, `%p` and `%r` stand for that hop. */
  readonly proxyCommand?: { readonly text: string; readonly secret: boolean } | undefined;
  readonly proxy?:
    | {
        readonly scheme: string;
        readonly host: string;
        readonly port: number | undefined;
        readonly user: string | undefined;
        readonly password: string | undefined;
      }
    | undefined;
}

export interface ConnectOptions {
  /** A stock provisioner gets Terraform's defaults, such as the user root; `ssh_config` cannot change those. */
  readonly stock: boolean;
  /** The key seen before. Ignored when the connection pins one itself. */
  readonly knownKey?: string | undefined;
  /** Names the machine, such as by its object's `id`. A pooled connection to another one is not trusted for this. */
  readonly machine?: string | undefined;
  /** The machine may still be setting itself up, so a refused login is tried again until the timeout. */
  readonly isNew?: boolean | undefined;
  /** One short attempt, with no retries. */
  readonly once?: boolean | undefined;
  readonly signal: AbortSignal;
  /** Told why it is still waiting. */
  readonly onWait?: ((reason: string) => void) | undefined;
}

export class ConnectError extends Error {
  readonly reason: "unreachable" | "authentication" | "host-key" | "changed-key" | "settings" | "cancelled";

  constructor(reason: ConnectError["reason"], message: string) {
    super(message);
    this.reason = reason;
  }
}

/** Raw bytes as they arrive. While a returned promise is pending the source is paused, which keeps memory flat. */
export type OutputSink = (stream: "stdout" | "stderr", chunk: Uint8Array) => Promise<void> | undefined;

export interface Execution {
  readonly onOutput: OutputSink;
  /** Aborting, like the timeout, ends the command and its children. */
  readonly signal: AbortSignal;
  readonly timeoutMs?: number | undefined;
}

/** Ties the tries of one run together, across applies too, so that no two of them execute side by side. */
export interface RunTries {
  readonly id: string;
  /** An earlier try may still be executing. It is then ended, or awaited, before anything else is done. */
  readonly triedBefore: boolean;
}

export interface Upload {
  /** A relative path starts at the login's home folder, or at the working directory for a local connection. */
  readonly destination: string;
  readonly content:
    | { readonly bytes: Uint8Array }
    /** With its hash, it is not sent to a host that has it already. `hashed` is a short file as it was hashed. */
    | { readonly localPath: string; readonly sha256?: string | undefined; readonly hashed?: Uint8Array | undefined }
    /** With `existingKeepsMode`, the upload's mode applies only if the folder has to be made. */
    | { readonly folder: true; readonly existingKeepsMode?: boolean | undefined };
  readonly mode?: string | undefined;
  readonly owner?: string | undefined;
  readonly group?: string | undefined;
}

export type Commands =
  /** One shell for all. The first that fails stops the job. */
  | { readonly kind: "inline"; readonly commands: readonly string[] }
  /** Whole scripts, each with or without a `#!` line. The first that fails stops the job. */
  | { readonly kind: "scripts"; readonly scripts: readonly Uint8Array[] };

/** A named run, an undo or a check on a host: uploads, then commands, with `$STEMFORM_OUTPUT` set. */
export interface Job extends Execution {
  readonly run?: RunTries | undefined;
  /** Files to delete before the uploads and commands. One that is gone already is no failure. */
  readonly removals?: readonly string[] | undefined;
  readonly uploads: readonly Upload[];
  /** Told the destinations at which the host has no file. None is put in place until it resolves. */
  readonly beforeCreating?: ((paths: readonly string[]) => Promise<void>) | undefined;
  readonly commands: Commands | undefined;
  readonly environment: ReadonlyMap<string, string>;
  readonly workingDirectory?: string | undefined;
  readonly sudo: Sudo;
  readonly pty: boolean;
  /** The connection may drop; then wait until the host is back, and succeed. */
  readonly reboot: boolean;
  /** After the reboot the host may have another key, which `Host.key` then gives. */
  readonly newHostKey?: boolean | undefined;
}

export interface LocalCommand extends Execution {
  readonly run?: RunTries | undefined;
  readonly command: string;
  /** Undefined means `/bin/sh -c`. */
  readonly interpreter?: readonly string[] | undefined;
  readonly environment: ReadonlyMap<string, string>;
  readonly workingDirectory?: string | undefined;
  /** For a named run: give it `$STEMFORM_OUTPUT`, and under the default shell stop at the first failing command. */
  readonly named: boolean;
}

export interface Failure {
  readonly kind: "exit" | "timeout" | "dropped" | "cancelled" | "upload" | "output" | "setup";
  /** Such as "exit status 7". It never quotes a command. */
  readonly message: string;
  /** Which command, script or upload failed, counting from 0. */
  readonly index?: number | undefined;
  /** For a command of several lines, the line that failed, counting from 1, where the shell can tell. */
  readonly line?: number | undefined;
  /** Another try would only do harm, as with a wrong password. */
  readonly final?: boolean | undefined;
}

export interface Outcome {
  readonly failure: Failure | undefined;
  /** The files left in `$STEMFORM_OUTPUT`. */
  readonly output: ReadonlyMap<string, string>;
  /** Each uploaded file (not folder) as it is after the commands, under its `destination`. Also after a failure. */
  readonly files: readonly (FileFacts & { readonly existed: boolean })[];
}

/** A connected host. Connections are pooled, so there is nothing to close. Only `inspect`, `remove` and `dial` reject. */
export interface Host {
  /** In `authorized_keys` form. Undefined for a local connection. */
  readonly key: string | undefined;
  run(job: Job): Promise<Outcome>;
  /** Terraform's `remote-exec`: a pseudo-terminal, `script_path`, and the script's own exit status. */
  runStock(script: Uint8Array, execution: Execution): Promise<Failure | undefined>;
  /** Terraform's `file`, with its rules for folders and trailing slashes. */
  uploadStock(
    from: { readonly bytes: Uint8Array } | { readonly localPath: string },
    destination: string,
    signal: AbortSignal,
  ): Promise<Failure | undefined>;
  /** One round trip. The answers are in the order of the questions. */
  inspect(files: readonly { readonly path: string; readonly sudo: Sudo }[]): Promise<readonly FileFacts[]>;
  /** The first `limit` bytes of a file. Undefined if it cannot be read. */
  read(path: string, sudo: Sudo, limit: number): Promise<Uint8Array | undefined>;
  remove(paths: readonly string[], sudo: Sudo): Promise<void>;
  /** A TCP connection that the host makes. It rejects with a ConnectError only if the host itself is out of reach. */
  dial(host: string, port: number): Promise<Duplex>;
}

/** A port on this machine's loopback interface. */
export interface LocalPort {
  readonly host: string;
  readonly port: number;
  /** Also ends the connections that are open. */
  close(): Promise<void>;
}

export type Probe =
  | {
      readonly kind: "http";
      readonly url: string;
      readonly status: number;
      readonly bodyMatches: string | undefined;
      readonly headers?: ReadonlyMap<string, string> | undefined;
      /** In PEM. `ca` has the only authorities to trust. */
      readonly tls?: { readonly [part in "ca" | "cert" | "key"]: string | undefined } | undefined;
    }
  | { readonly kind: "tcp"; readonly host: string; readonly port: number };

export interface Transport {
  /** Rejects with a ConnectError. */
  connect(connection: Connection, options: ConnectOptions): Promise<Host>;
  runLocal(command: LocalCommand): Promise<Outcome>;
  /** One try. It is dialled `from` a host, or else from here. Resolves to what was wrong, or to undefined. */
  probe(probe: Probe, timeoutMs: number, signal: AbortSignal, from?: Host): Promise<string | undefined>;
  /** Joins each client of a free port to a stream from `dial`. A client for which that fails is cut off. */
  listen(dial: () => Promise<Duplex>, onFailure: (reason: string) => void): Promise<LocalPort>;
  close(): Promise<void>;
}
