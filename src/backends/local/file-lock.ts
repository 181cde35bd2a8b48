import {
  closeSync,
  fstatSync,
  ftruncateSync,
  linkSync,
  openSync,
  renameSync,
  rmSync,
  statSync,
  writeSync,
} from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { errorCode, StagedFile } from "../durable-file.ts";
import { tryLock, unlock } from "./fcntl.ts";

/** How long a reader that opened a file just before it was replaced has to finish. */
const RETIREMENT_MS = 3000;
const RETIREMENT_AT_EXIT_MS = 50;
/** Bounds the descriptors and disk space that quick snapshots hold. */
const MOST_RETIRED = 64;
const TOMBSTONE = "This state file was replaced while you waited for its lock. Run the command again.\n";

/**
 * The `fcntl` lock that the stock tools take, carried across atomic replacements of the file. They open the file once
 * and keep trying that descriptor, so a waiter ends up with a replaced file: it must find no state there to work on.
 */
export class FileLock {
  readonly #path: string;
  #descriptor: number;
  /** The file is only there to be locked. */
  #placeholder: boolean;
  readonly #retired: { readonly descriptor: number; readonly at: number; readonly timer: NodeJS.Timeout }[] = [];

  private constructor(path: string, descriptor: number, placeholder: boolean) {
    this.#path = path;
    this.#descriptor = descriptor;
    this.#placeholder = placeholder;
    // A second Ctrl-C leaves without closing the state.
    process.on("exit", this.#releaseNow);
  }

  /** Undefined if another process has it. Where there is no file, one that holds `placeholder()` stands in. */
  static take(path: string, placeholder: () => string): FileLock | undefined {
    for (;;) {
      const existing = openIfPresent(path);
      const descriptor = existing ?? createLocked(path, placeholder());
      if (descriptor === undefined) continue;
      const granted = tryLock(descriptor);
      if (granted && isAt(descriptor, path)) return new FileLock(path, descriptor, existing === undefined);
      closeSync(descriptor);
      if (!granted) return undefined;
    }
  }

  get holdsPlaceholder(): boolean {
    return this.#placeholder;
  }

  /** The new file is locked before it has the name, so the name is never unlocked. */
  install(staged: StagedFile): void {
    tryLock(staged.descriptor);
    renameSync(staged.path, this.#path);
    const timer = setTimeout(() => this.#dropOldest(), RETIREMENT_MS).unref();
    this.#retired.push({ descriptor: this.#descriptor, at: performance.now(), timer });
    this.#descriptor = staged.descriptor;
    this.#placeholder = false;
    if (this.#retired.length > MOST_RETIRED) this.#dropOldest();
  }

  async release(): Promise<void> {
    for (let oldest = this.#retired[0]; oldest; oldest = this.#retired[0]) {
      const left = oldest.at + RETIREMENT_AT_EXIT_MS - performance.now();
      if (left > 0) await sleep(left);
      else this.#dropOldest();
    }
    this.#releaseNow();
  }

  readonly #releaseNow = (): void => {
    process.off("exit", this.#releaseNow);
    while (this.#retired.length > 0) this.#dropOldest();
    if (this.#placeholder && isAt(this.#descriptor, this.#path)) rmSync(this.#path);
    letGo(this.#descriptor);
  };

  #dropOldest(): void {
    const oldest = this.#retired.shift();
    clearTimeout(oldest?.timer);
    if (oldest) letGo(oldest.descriptor);
  }
}

function openIfPresent(path: string): number | undefined {
  try {
    return openSync(path, "r+");
  } catch (cause) {
    if (errorCode(cause) === "ENOENT") return undefined;
    throw cause;
  }
}

/** The file appears whole and locked. Undefined if another process made one first. */
function createLocked(path: string, text: string): number | undefined {
  const staged = new StagedFile(path, text);
  try {
    tryLock(staged.descriptor);
    linkSync(staged.path, path);
    rmSync(staged.path);
    return staged.descriptor;
  } catch (cause) {
    staged.discard();
    if (errorCode(cause) === "EEXIST") return undefined;
    if (errorCode(cause) === undefined) throw cause;
  }
  // Some shared folders have no hard links. There the file is empty for an instant.
  const descriptor = openSync(path, "wx+", 0o600);
  writeSync(descriptor, text);
  return descriptor;
}

function isAt(descriptor: number, path: string): boolean {
  const open = fstatSync(descriptor, { bigint: true });
  const named = statSync(path, { bigint: true, throwIfNoEntry: false });
  return named?.ino === open.ino && named.dev === open.dev;
}

function letGo(descriptor: number): void {
  // A file that still has a name is the state itself, or somebody's hard link to an earlier one.
  if (fstatSync(descriptor).nlink === 0) {
    try {
      ftruncateSync(descriptor, writeSync(descriptor, TOMBSTONE, 0));
    } catch {
      // A full disk may refuse even that. Cut down to its opening brace, the file is no state either.
      ftruncateSync(descriptor, 1);
    }
  }
  // A child between fork and exec shares the open file, so closing alone might not unlock it.
  unlock(descriptor);
  closeSync(descriptor);
}
