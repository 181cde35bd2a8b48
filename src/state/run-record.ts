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

/** A host that `on` named. */
export interface RecordedDelegate {
  readonly host: RecordedHost;
  /** The address of its machine, whose `connection` has the credentials. */
  readonly object: string | undefined;
  /** The machine's `id`, or else the host. */
  readonly identity: string | undefined;
}

/** An `on` argument as plain values. */
export interface RecordedOn {
  /** It is the block's own group, whose hosts the other records have. */
  readonly group: boolean;
  readonly hosts: readonly RecordedDelegate[];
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

/** A hook as plain values, so that it can be executed without its configuration. */
export interface Hook {
  /** `inline` and `script` run on the host; `command` runs on this machine. */
  readonly kind: "inline" | "script" | "command";
  /** The commands, the script's content, or the one local command. */
  readonly commands: readonly string[];
  readonly interpreter?: readonly string[] | undefined;
  readonly environment: ReadonlyMap<string, string>;
  readonly workingDirectory?: string | undefined;
  readonly timeoutMs?: number | undefined;
  /** Undefined in an undo that acts as its run did. */
  readonly sudo?: Sudo | undefined;
  readonly retries?: number | undefined;
  readonly retryDelayMs?: number | undefined;
  /** For a hook that is kept in state: where it executes once its block is gone. */
  readonly on?: RecordedOn | undefined;
  /** Sensitive texts within it, to mask when it prints them after their source is gone. */
  readonly secrets: readonly string[];
}

/** A `destroy` block as rendered. */
export interface RecordedUndo extends Hook {
  readonly continueOnFailure: boolean;
  /** Set by `teardown = false`. */
  readonly skipsTeardown?: boolean | undefined;
}

/** A hook of a rollout, as rendered for one member. */
export interface MemberHook extends Hook {
  /** The address of the run or the machine that it was rendered for. */
  readonly instance: string;
  /** Its rollout stands in the call of a module around that machine. */
  readonly inCall: boolean;
  /** The member's own host. */
  readonly host: RecordedHost | undefined;
}

/** The member has yet to be put into service. "out" is known to be out of it, and "unsure" may be in. */
export type Owed = "out" | "unsure";

/** What a rollout keeps with a member: in the records of its runs, or else on its machine. */
export interface RecordedHooks {
  readonly before: readonly MemberHook[];
  readonly last: readonly MemberHook[];
  /** Set while its `after` is owed. */
  readonly owed: Owed | undefined;
}

/** Who acts on a host: the login itself (false), or through sudo either root (true) or the user with this name. */
export type Sudo = boolean | string;

/** What a run is for. Addresses are as `formatInstance` gives them. */
export interface RecordedMember {
  /** Equal in all blocks that are for this member. It is the machine's address where there is one. */
  readonly name: string;
  /** The resource instance that the member is. */
  readonly machine?: string | undefined;
  /** The member is known by its machine's `id`, so a new machine is a new member. */
  readonly followsMachine: boolean;
  /** The member's own host, as `hostAddress` gives it. Undefined if it has none, or shares it with other members. */
  readonly host?: string | undefined;
  /** The resource instance whose deletion ends the host where the commands execute. */
  readonly hostMachine?: string | undefined;
  /** The name of the member of a rollout that this one changes with, which is most often its own. */
  readonly pacedWith?: string | undefined;
  /** The run's block or its machine has a rollout. */
  readonly rolled?: boolean | undefined;
  /** It takes over from a run that was in effect, so a rollout does not take its member for new even if it fails. */
  readonly succeeds?: boolean | undefined;
  /** For a rolled run: the other instances that are paced with its member. */
  readonly owns?: readonly string[] | undefined;
  /** Worked out from a record of format 1, without the configuration. */
  readonly guessed?: boolean | undefined;
}

/** A gate as it last passed. It can still be tried once the member's key is gone. */
export interface RecordedGate {
  /** The `verify` block's arguments as JSON. Undefined if they hold a secret. */
  readonly arguments: string | undefined;
  readonly host: RecordedHost | undefined;
  readonly on?: RecordedOn | undefined;
}

export interface RunRecord {
  readonly id: string;
  readonly type: "local-exec" | "remote-exec" | "file";
  /** "started" is what a crash leaves. "undone" keeps the place of a rolled run that has yet to run again. */
  readonly status: "done" | "started" | "failed" | "undone";
  /** It failed because its control host did not answer, so its last success is still in effect. */
  readonly unreached?: boolean | undefined;
  /** The gate that has not passed since it ran. */
  readonly failedGate?: string | undefined;
  /** By the address of the check. */
  readonly gates?: ReadonlyMap<string, RecordedGate> | undefined;
  /** Undefined in format 1. Read it with `memberOf`. */
  readonly member?: RecordedMember | undefined;
  /** The address of its object, when that is a resource instance. */
  readonly object: string | undefined;
  /** The object's `id`, or else the host. */
  readonly identity: string | undefined;
  readonly host: RecordedHost | undefined;
  /** The host that `on` chose for the last try, if it was not `host`. */
  readonly delegate?: RecordedDelegate | undefined;
  /** Its `on` is its own group. */
  readonly inGroup?: boolean | undefined;
  /** It has tried to found its group, and has not succeeded. */
  readonly founding?: boolean | undefined;
  readonly sudo: Sudo;
  readonly salt: string;
  readonly inputs: ReadonlyMap<string, Fingerprint>;
  readonly output: ReadonlyMap<string, string>;
  readonly sensitive: boolean;
  readonly files: readonly RecordedFile[];
  readonly undo: RecordedUndo | undefined;
  /** Those of the rollouts over its member. */
  readonly hooks?: RecordedHooks | undefined;
  /** The single instances, and the instances of modules, that it needs. */
  readonly afterInstances: readonly string[];
  /** The blocks that it waited for as a whole, directly or not, as `formatStatic` gives them. */
  readonly afterBlocks: readonly string[];
  /** Those that it needs as a whole, by origin. Undefined in format 1. */
  readonly neededBlocks?: readonly string[] | undefined;
}

export function memberOf({ member, object, salt }: RunRecord): RecordedMember {
  return member ?? { name: object ?? salt, machine: object, followsMachine: object !== undefined, guessed: true };
}

/** The host that has the files which a run uploaded. */
export function uploadHost({ delegate, host }: RunRecord): RecordedHost | undefined {
  return delegate?.host ?? host;
}

/** The name of a member that has a host and no machine. */
export function nameOfHost(host: string | undefined): string {
  return `host ${host}`;
}

/** Equal for two ways to one host. Private addresses repeat behind different bastions. This machine has none. */
export function hostAddress({ type, host, port, bastionHost }: RecordedHost): string | undefined {
  if (type === "local") return host === "local" ? undefined : `local ${host}`;
  return `${host}:${port ?? 22}${bastionHost === undefined ? "" : ` behind ${bastionHost}`}`;
}
