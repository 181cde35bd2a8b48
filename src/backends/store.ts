import type { LockInfo } from "./lock-info.ts";

export const DEFAULT_WORKSPACE = "default";

export type Environment = Readonly<Record<string, string | undefined>>;

/** Where a command is running. */
export interface Surroundings {
  readonly workingDirectory: string;
  readonly dataDirectory: string;
  readonly environment: Environment;
  /** Tells the user something at once, such as what the command is waiting for. */
  readonly notice?: ((text: string) => void) | undefined;
}

/** Why a lock was not granted. `holder` is undefined where the backend keeps no such details. */
export interface Refusal {
  readonly holder: LockInfo | undefined;
}

/** The place of one workspace's snapshot. It deals in text, and knows nothing of journals. */
export interface Store {
  /** For messages. It identifies the place and holds no credentials. */
  readonly name: string;
  /** The absolute path of the snapshot, if that is a file on this machine. */
  readonly file?: string;
  /** False if `tryLock` keeps nobody out. */
  readonly locking: boolean;
  /** True if what is read and what is written are two places. */
  readonly redirected?: boolean;
  /** Undefined if there is none. Blank text counts as none too. */
  read(): Promise<string | undefined>;
  write(text: string): Promise<void>;
  /** Like `write`, for a store that has no need to join the pieces first. */
  writeChunks?(chunks: readonly Buffer[]): Promise<void>;
  tryLock(info: LockInfo): Promise<Refusal | undefined>;
  /** Gives up the lock, if it is held, and whatever else is open. */
  release(): Promise<void>;
  forceUnlock(id: string): Promise<void>;
  /** A backup that holds something, for when the snapshot is missing or damaged. */
  usableBackup?(): string | undefined;
}

export interface StoreOptions {
  /** Keep this backup under a name of its own, as the commands that edit a state by hand do. */
  readonly datedBackup?: boolean | undefined;
}

/** One configured backend. */
export interface Storage {
  /** False if it has room for the default workspace alone. */
  readonly hasWorkspaces: boolean;
  store(workspace: string, options: StoreOptions): Store;
  /** Those other than the default one. */
  workspaces(): Promise<string[]>;
  /** Only where a workspace can exist without a state. */
  reserveWorkspace?(name: string): void;
  deleteWorkspace(name: string): Promise<void>;
}
