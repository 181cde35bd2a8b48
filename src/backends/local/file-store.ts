import { existsSync, lstatSync, readdirSync, readlinkSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { DiagnosticError, fail } from "../../diagnostics/diagnostic.ts";
import { isBlank } from "../../state/edit.ts";
import { parseState, serialiseState } from "../../state/format.ts";
import { EMPTY_STATE } from "../../state/model.ts";
import { decodeText } from "../../syntax/encoding.ts";
import { casualId } from "../digest.ts";
import { type Content, readBytes, readText, replaceFile, StagedFile, syncData, syncFolderOf } from "../durable-file.ts";
import { type LockInfo, parseLockInfo } from "../lock-info.ts";
import type { Refusal, Store } from "../store.ts";
import { FileLock } from "./file-lock.ts";

const MOST_LINKS = 40;

/** All absolute. */
export interface StateFiles {
  readonly source: string;
  readonly destination: string;
  readonly backup: string | undefined;
}

/** A snapshot in a file on this machine. */
export class FileStore implements Store {
  readonly name: string;
  readonly file: string;
  readonly locking = true;
  readonly redirected: boolean;
  readonly #files: StateFiles;
  readonly #workingDirectory: string;
  readonly #infoPath: string;
  #lock: FileLock | undefined;
  #written = false;

  constructor(files: StateFiles, workingDirectory: string) {
    const { source, destination } = files;
    this.#files = files;
    this.#workingDirectory = workingDirectory;
    this.name = this.#shown(source);
    this.file = followLinks(destination);
    this.redirected = followLinks(source) !== this.file;
    this.#infoPath = join(dirname(destination), `.${basename(destination).replace(/^\./, "")}.lock.info`);
  }

  async read(): Promise<string | undefined> {
    return this.#lock?.holdsPlaceholder && !this.redirected ? undefined : readText(this.#files.source);
  }

  writeChunks(chunks: readonly Buffer[]): Promise<void> {
    return this.write(chunks);
  }

  async write(content: Content): Promise<void> {
    if (!this.#written) await this.#backUp();
    this.#written = true;
    if (!this.#lock) return replaceFile(this.file, content);
    const staged = new StagedFile(this.file, content);
    try {
      await syncData(staged.descriptor);
      this.#lock.install(staged);
    } catch (cause) {
      staged.discard();
      throw cause;
    }
    await syncFolderOf(this.file);
  }

  async tryLock(info: LockInfo): Promise<Refusal | undefined> {
    this.#lock = FileLock.take(this.file, () => this.#placeholder());
    if (!this.#lock) return { holder: parseLockInfo(readText(this.#infoPath)) };
    const interrupted = existsSync(this.#infoPath);
    writeFileSync(this.#infoPath, JSON.stringify({ ...info, Path: this.name }), { mode: 0o600 });
    if (interrupted) this.#removeLeftovers();
    return undefined;
  }

  async release(): Promise<void> {
    const lock = this.#lock;
    this.#lock = undefined;
    if (lock) rmSync(this.#infoPath, { force: true });
    await lock?.release();
  }

  async forceUnlock(): Promise<void> {
    fail(
      "Local state cannot be unlocked by another process",
      `The lock on ${this.name} goes when the process that holds it ends, so it is never left behind.`,
    );
  }

  usableBackup(): string | undefined {
    const path = `${this.#files.source}.backup`;
    const text = readText(path);
    try {
      return text === undefined || isBlank(parseState(text, path)) ? undefined : this.#shown(path);
    } catch (cause) {
      if (cause instanceof DiagnosticError) return undefined;
      throw cause;
    }
  }

  /** Valid for those who poll the file. But a lost state must still look lost if this process is killed. */
  #placeholder(): string {
    return this.usableBackup() === undefined ? serialiseState({ ...EMPTY_STATE, lineage: casualId() }) : "";
  }

  async #backUp(): Promise<void> {
    const { backup } = this.#files;
    const bytes = backup === undefined || this.#lock?.holdsPlaceholder ? undefined : readBytes(this.file);
    // A state has a brace, and need not be decoded to see that it is not blank.
    const holdsAnything = bytes && (bytes.includes("{") || decodeText(bytes).trim() !== "");
    if (backup !== undefined && holdsAnything) await replaceFile(backup, [bytes]);
  }

  /** What a killed process was still writing. */
  #removeLeftovers(): void {
    const folder = dirname(this.file);
    const name = basename(this.file);
    for (const entry of readdirSync(folder)) {
      if (entry.startsWith(name) && /^(\.journal|\.backup)?\.\d+\.tmp$/.test(entry.slice(name.length))) {
        rmSync(join(folder, entry), { force: true });
      }
    }
  }

  #shown(path: string): string {
    const nearby = relative(this.#workingDirectory, path);
    return nearby.startsWith("..") ? path : nearby;
  }
}

/** A rename must replace the file that a link leads to, not the link. That file need not exist yet. */
function followLinks(start: string): string {
  let path = start;
  for (let step = 0; step < MOST_LINKS && lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink(); step++) {
    path = resolve(dirname(path), readlinkSync(path));
  }
  return path;
}
