/** One thing that decides whether a run is current: short public text as it is, anything else as a salted hash. */
export type Fingerprint = { readonly text: string } | { readonly hash: string };

/** Where a run happened. It holds no credentials. */
export interface RecordedHost {
  readonly type: "ssh" | "local";
  readonly host: string;
  readonly port?: number | undefined;
  readonly user?: string | undefined;
  readonly bastionHost?: string | undefined;
  readonly bastionPort?: number | undefined;
  readonly bastionUser?: string | undefined;
  /** Left out if it is sensitive or ephemeral. */
  readonly proxyCommand?: string | undefined;
  /** The host's public key as first seen, in `authorized_keys` form. */
  readonly key?: string | undefined;
}

/** A file on a host. All three facts are undefined when it is absent. */
export interface FileFacts {
  readonly path: string;
  readonly sha256?: string | undefined;
  /** Octal, such as "0644". */
  readonly mode?: string | undefined;
  /** "user:group" */
  readonly owner?: string | undefined;
}

export interface RecordedFile extends FileFacts {
  /** Whether nothing was at this path before the run first put it there. */
  readonly created: boolean;
  readonly tracked: boolean;
}

/** A `destroy` block as rendered. */
export interface RecordedUndo {
  /** `inline` and `script` run on the host; `command` runs on this machine. */
  readonly kind: "inline" | "script" | "command";
  /** The commands, the script's content, or the one local command. */
  readonly commands: readonly string[];
  readonly interpreter?: readonly string[] | undefined;
  readonly environment: ReadonlyMap<string, string>;
  readonly workingDirectory?: string | undefined;
  readonly timeoutMs?: number | undefined;
  readonly continueOnFailure: boolean;
  /** Sensitive texts within it, to mask when it prints them after their source is gone. */
  readonly secrets: readonly string[];
}

/** Who acts on a host: the login itself (false), or through sudo either root (true) or the user with this name. */
export type Sudo = boolean | string;

export interface RunRecord {
  readonly id: string;
  readonly type: "local-exec" | "remote-exec" | "file";
  /** "started" is what a crash leaves. */
  readonly status: "done" | "started" | "failed";
  /** The gate that failed after it, until that passes. */
  readonly failedGate?: string | undefined;
  /** The address of its object, when that is a resource instance. */
  readonly object: string | undefined;
  /** The object's `id`, or else the host. */
  readonly identity: string | undefined;
  readonly host: RecordedHost | undefined;
  readonly sudo: Sudo;
  readonly salt: string;
  readonly inputs: ReadonlyMap<string, Fingerprint>;
  readonly output: ReadonlyMap<string, string>;
  readonly sensitive: boolean;
  readonly files: readonly RecordedFile[];
  readonly undo: RecordedUndo | undefined;
  /** The single instances that it waited for. */
  readonly afterInstances: readonly string[];
  /** The blocks that it waited for as a whole, directly or not, as `formatStatic` gives them. */
  readonly afterBlocks: readonly string[];
}
