import type { FileFacts } from "../../state/run-record.ts";
import { pathWord } from "../shell/quote.ts";

/** Keeps a command line well within every system's limit. */
const PATHS_PER_CALL = 200;

/** Asks a shell about files, and reads its answer. */
export class FactReader {
  readonly #paths: readonly string[];
  #kinds = "";
  #text: Buffer[] = [];
  #reading = false;

  constructor(paths: readonly string[]) {
    this.#paths = paths;
  }

  get script(): string {
    let script = "";
    for (let at = 0; at < this.#paths.length; at += PATHS_PER_CALL) {
      const words = this.#paths.slice(at, at + PATHS_PER_CALL).map((path) => pathWord(path));
      script += `sf_facts ${words.join(" ")}\n`;
    }
    return script;
  }

  note(name: string, text: string): void {
    this.#reading = name === "facts";
    if (this.#reading) this.#kinds += text;
  }

  data(chunk: Buffer): void {
    if (this.#reading) this.#text.push(chunk);
  }

  /** Undefined if the answer is incomplete. Each kind is "f" for a readable file, "o" for another or "-" for none. */
  result(): FileFacts[] | undefined {
    const text = Buffer.concat(this.#text).toString();
    const stats = text.matchAll(/^stat ([0-7]+) (.*)$/gm);
    const hashes = text.matchAll(/^\\?([0-9a-f]{64}) /gm);
    const facts: FileFacts[] = [];
    for (const [at, path] of this.#paths.entries()) {
      const kind = this.#kinds[at];
      if (kind === "-") {
        facts.push({ path });
        continue;
      }
      const [, mode, owner] = stats.next().value ?? [];
      const sha256 = kind === "f" ? hashes.next().value?.[1] : undefined;
      if (!kind || !mode || (kind === "f" && !sha256)) return undefined;
      facts.push({ path, sha256, mode: mode.padStart(4, "0"), owner });
    }
    return facts;
  }
}
