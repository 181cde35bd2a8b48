import type { FileFacts } from "../../state/run-record.ts";
import { pathWord } from "../shell/quote.ts";
import type { Listener } from "../shell/shell.ts";

/** Keeps a command line well within every system's limit. */
const PATHS_PER_CALL = 200;

/** By the letter that the shell prints, which is a capital for a symbolic link to such a thing. */
const KINDS = { f: "file", u: "unreadable file", d: "folder", o: "other", n: "nothing" } as const;

/** What is at a path on a host. */
export interface Found {
  readonly kind: (typeof KINDS)[keyof typeof KINDS];
  readonly isLink: boolean;
  readonly facts: FileFacts;
}

export interface Question {
  readonly path: string;
  /** The file's hash, if it is known already. That spares the host reading it. */
  readonly sha256?: string | undefined;
}

export const UNREADABLE = "the host needs sha256sum, shasum or openssl, and stat or ls";

/** In pieces that each fit on a command line. */
export function inCalls<T>(items: readonly T[]): T[][] {
  const calls = Math.ceil(items.length / PATHS_PER_CALL);
  return Array.from({ length: calls }, (_, call) => items.slice(call * PATHS_PER_CALL, (call + 1) * PATHS_PER_CALL));
}

/** Asks a shell about files, and reads its answer. */
export class FactReader {
  readonly #questions: readonly Question[];
  #letters = "";
  #text: Buffer[] = [];
  #reading = false;

  constructor(questions: readonly Question[]) {
    this.#questions = questions;
  }

  get script(): string {
    const calls = inCalls(this.#questions).map((call) => {
      const words = call.map(({ path }) => pathWord(path));
      const ask = `sf_facts ${needsHashes(call) ? "hash" : "no"} ${words.join(" ")}`;
      const folder = call.length > 1 ? commonFolder(call) : "";
      if (folder === "") return `${ask}\n`;
      // Nothing is in a folder that is not there.
      const word = pathWord(folder);
      const nothing = `sf_say facts ${"n".repeat(call.length)}; sf_say end`;
      return `if [ -e ${word} ] || [ -h ${word} ]; then ${ask}; else ${nothing}; fi\n`;
    });
    return calls.join("");
  }

  /** For a request that runs nothing but `script`. */
  get listener(): Listener {
    return {
      data: (stream, chunk) => void (stream === "stdout" && this.data(chunk)),
      note: (name, text) => this.note(name, text),
    };
  }

  note(name: string, text: string): void {
    this.#reading = name === "facts";
    if (this.#reading) this.#letters += text;
  }

  data(chunk: Buffer): void {
    if (this.#reading) this.#text.push(chunk);
  }

  /** In the order of the questions. Undefined if the answer is incomplete. */
  result(): Found[] | undefined {
    const text = Buffer.concat(this.#text).toString();
    const stats = text.matchAll(/^stat (\S+) (.*)$/gm);
    const hashes = text.matchAll(/^\\?([0-9a-f]{64}) /gm);
    const found: Found[] = [];
    for (const call of inCalls(this.#questions)) {
      const hashed = needsHashes(call);
      for (const { path, sha256: known } of call) {
        const letter = this.#letters[found.length];
        if (letter === undefined) return undefined;
        const kind = KINDS[letter.toLowerCase() as keyof typeof KINDS];
        const [, mode, owner] = kind === "nothing" ? [] : (stats.next().value ?? []);
        const sha256 = kind !== "file" ? undefined : hashed ? hashes.next().value?.[1] : known;
        if ((kind !== "nothing" && !mode) || (kind === "file" && !sha256)) return undefined;
        const facts = mode === undefined ? { path } : { path, sha256, mode: octal(mode), owner };
        found.push({ kind, isLink: letter < "a", facts });
      }
    }
    return found;
  }
}

/** The longest path that each of the paths is, or is below. Empty if there is none. */
function commonFolder(call: readonly Question[]): string {
  let folder = call[0]?.path ?? "";
  for (const { path } of call) {
    while (folder !== "" && !`${path}/`.startsWith(`${folder}/`))
      folder = folder.slice(0, Math.max(folder.lastIndexOf("/"), 0));
  }
  return folder;
}

function needsHashes(call: readonly Question[]): boolean {
  return call.some(({ sha256 }) => sha256 === undefined);
}

/** From `stat`'s "644" or `ls`'s "-rw-r--r--". */
function octal(mode: string): string {
  if (/^\d+$/.test(mode)) return mode.padStart(4, "0");
  const digit = (letters: string, set: RegExp): number =>
    [...letters].reduce((sum, letter) => sum * 2 + Number(set.test(letter)), 0);
  const special = digit(`${mode[3]}${mode[6]}${mode[9]}`, /[sStT]/);
  return [special, ...[1, 4, 7].map((at) => digit(mode.slice(at, at + 3), /[rwxst]/))].join("");
}
