import type { FileFacts } from "../../state/run-record.ts";
import { pathWord } from "../shell/quote.ts";
import type { Listener } from "../shell/shell.ts";

/** Keeps a command line well within every system's limit. */
const PATHS_PER_CALL = 200;
/** Reading starts several processes for each call, so short paths go in larger ones. */
const SHORT_PATHS_PER_CALL = 512;
const LONGEST_SHORT_PATH = 100;
const CALLS_AT_ONCE = 4;
/** Fewer paths do not repay the process that `sf_many_facts` starts to look them over. */
const MANY_PATHS = 50;

/** By the letter that the shell prints, which is a capital for a symbolic link to such a thing. */
const KINDS = { f: "file", s: "file", u: "unreadable file", d: "folder", o: "other", n: "nothing" } as const;
/** A file with the same mode and owner as the file before it. It has no `stat` line. */
const SAME = "s";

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
  return inPieces(items, PATHS_PER_CALL);
}

function inPieces<T>(items: readonly T[], size: number): T[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, at) => items.slice(at * size, (at + 1) * size));
}

/** Asks a shell about files, and reads its answer. */
export class FactReader {
  readonly script: string;
  readonly #calls: readonly Question[][];
  #letters = "";
  #text: Buffer[] = [];
  #reading = false;

  constructor(questions: readonly Question[]) {
    const areShort = questions.every(({ path }) => path.length <= LONGEST_SHORT_PATH);
    const calls = Math.ceil(questions.length / (areShort ? SHORT_PATHS_PER_CALL : PATHS_PER_CALL));
    this.#calls = calls === 0 ? [] : inPieces(questions, Math.ceil(questions.length / calls));
    this.script = inPieces(this.#calls, CALLS_AT_ONCE).map(sideBySide).join("");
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
    let lastFile: RegExpMatchArray | undefined;
    for (const call of this.#calls) {
      const hashed = needsHashes(call);
      for (const { path, sha256: known } of call) {
        const letter = this.#letters[found.length];
        if (letter === undefined) return undefined;
        const kind = KINDS[letter.toLowerCase() as keyof typeof KINDS];
        const stat = letter === SAME ? lastFile : kind === "nothing" ? undefined : stats.next().value;
        if (kind === "file") lastFile = stat;
        const mode = stat?.[1];
        const sha256 = kind !== "file" ? undefined : hashed ? hashes.next().value?.[1] : known;
        if ((kind !== "nothing" && !mode) || (kind === "file" && !sha256)) return undefined;
        const facts = mode === undefined ? { path } : { path, sha256, mode: octal(mode), owner: stat?.[2] };
        found.push({ kind, isLink: letter < "a", facts });
      }
    }
    return found;
  }
}

/** Each call prints its own answer, and then passes on those of the later ones. */
function sideBySide(calls: readonly Question[][]): string {
  const ask = calls.map(commandFor).reduceRight((later, call) => `${later} | { ${call}; cat; }`);
  const questions = calls.flat();
  const folder = questions.length > 1 ? commonFolder(questions) : "";
  if (folder === "") return `${ask}\n`;
  // Nothing is in a folder that is not there.
  const word = pathWord(folder);
  const nothing = `sf_say facts ${"n".repeat(questions.length)}; sf_say end`;
  return `if [ -e ${word} ] || [ -h ${word} ]; then ${ask}; else ${nothing}; fi\n`;
}

function commandFor(call: readonly Question[]): string {
  const command = !needsHashes(call) ? "sf_facts no" : call.length < MANY_PATHS ? "sf_facts hash" : "sf_many_facts";
  return `${command} ${call.map(({ path }) => pathWord(path)).join(" ")}`;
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
