import { closeSync, writeFileSync } from "node:fs";
import { setImmediate as nextTurn } from "node:timers/promises";
import { openReplaced, syncData } from "../durable-file.ts";
import { entriesLine, headerLine, type JournalEntry, type JournalHeader } from "./format.ts";

/** Writes one journal. Whatever arrives while a sync is under way shares the next one. */
export class JournalAppender {
  readonly #path: string;
  readonly #header: JournalHeader;
  #descriptor: number | undefined;
  #waiting: JournalEntry[] | undefined;
  /** Settles when all that was appended is on disk. Once rejected it stays so: nothing may follow a torn line. */
  #synced: Promise<void> = Promise.resolve();

  /** The file is replaced with the first entries, in one step, so a journal always has its header. */
  constructor(path: string, header: JournalHeader) {
    this.#path = path;
    this.#header = header;
  }

  append(entries: readonly JournalEntry[]): Promise<void> {
    if (entries.length === 0) return this.#synced;
    if (!this.#waiting) {
      const group: JournalEntry[] = [];
      this.#waiting = group;
      this.#synced = this.#synced.then(() => nextTurn()).then(() => this.#write(group));
    }
    for (const entry of entries) this.#waiting.push(entry);
    return this.#synced;
  }

  async #write(group: readonly JournalEntry[]): Promise<void> {
    this.#waiting = undefined;
    const line = entriesLine(group);
    if (this.#descriptor === undefined) {
      this.#descriptor = await openReplaced(this.#path, headerLine(this.#header) + line);
    } else {
      writeFileSync(this.#descriptor, line);
      await syncData(this.#descriptor);
    }
  }

  /** A failed write was already reported to those who appended. */
  async close(): Promise<void> {
    await Promise.allSettled([this.#synced]);
    if (this.#descriptor !== undefined) closeSync(this.#descriptor);
    this.#descriptor = undefined;
  }
}
