import { StringDecoder } from "node:string_decoder";
import { stripControls } from "./controls.ts";
import { maskSpans, type Secrets } from "./secrets.ts";
import { HEAD_LENGTH, type Span } from "./text-index.ts";

/** A longer line is broken, so that output without line ends needs no more memory than any other. */
const LONGEST_LINE = 64 * 1024;
const LONGEST_SEQUENCE = 1024;
const MOST_HELD_LINES = 1024;

/**
 * Turns one stream's bytes into lines that are safe to show. Secrets are looked for with the line ends taken out,
 * and a line that ends in the start of one is held back until the next line settles the matter.
 */
export class LineCleaner {
  readonly #secrets: Secrets;
  readonly #decoder = new StringDecoder("utf8");
  #partial = "";
  #held: string[] = [];
  /** The end of what has been given out, where a secret that goes on in the held lines may begin. */
  #context = "";

  constructor(secrets: Secrets) {
    this.#secrets = secrets;
  }

  push(chunk: Uint8Array): string[] {
    const decoded = this.#decoder.write(Buffer.from(chunk.buffer, chunk.byteOffset, chunk.byteLength));
    const lastEnd = decoded.lastIndexOf("\n");
    if (lastEnd >= 0) {
      this.#hold(this.#partial + decoded.slice(0, lastEnd));
      this.#partial = "";
    }
    this.#partial += decoded.slice(lastEnd + 1);
    while (this.#partial.length > LONGEST_LINE) {
      const cut = breakPoint(this.#partial);
      this.#hold(this.#partial.slice(0, cut));
      this.#partial = this.#partial.slice(cut);
    }
    return this.#release(this.#held.length > MOST_HELD_LINES && this.#held.slice(-MOST_HELD_LINES).join("") === "");
  }

  end(): string[] {
    const rest = this.#partial + this.#decoder.end();
    this.#partial = "";
    if (stripControls(rest).replaceAll("\r", "") !== "") this.#hold(rest);
    return this.#release(true);
  }

  #hold(text: string): void {
    for (const line of stripControls(text).split("\n")) {
      // A progress bar redraws itself with carriage returns: each drawing becomes a line.
      const drawings = line.includes("\r") ? line.split("\r").filter((part) => part !== "") : [line];
      if (drawings.length === 0) this.#held.push("");
      for (const drawing of drawings) this.#held.push(drawing);
    }
  }

  #release(everything: boolean): string[] {
    if (this.#held.length === 0) return [];
    const text = this.#context + this.#held.join("");
    const found = this.#secrets.index.find(text);
    const spans = merge(found);
    const unfinished = everything ? text.length : this.#secrets.index.unfinishedFrom(text);
    const lines: string[] = [];
    let start = this.#context.length;
    let next = 0;
    for (const line of this.#held) {
      const end = start + line.length;
      if (end > unfinished) break;
      const inside: Span[] = [];
      for (let span = spans[next]; span && span[0] < end; span = spans[++next]) {
        if (span[1] > start && line !== "") inside.push([Math.max(span[0], start) - start, span[1] - start]);
        if (span[1] > end) break;
      }
      lines.push(this.#secrets.maskWords(maskSpans(line, inside)));
      start = end;
    }
    const straddling = found.find((span) => span[1] > start)?.[0] ?? start;
    this.#context = text.slice(Math.max(0, Math.min(straddling, unfinished, start - HEAD_LENGTH + 1)), start);
    this.#held = this.#held.slice(lines.length);
    return lines;
  }
}

/** Not within a control sequence or a surrogate pair. */
function breakPoint(text: string): number {
  const from = LONGEST_LINE - LONGEST_SEQUENCE;
  const near = text.slice(from, LONGEST_LINE);
  const sequence = Math.max(near.lastIndexOf("\x1b"), near.lastIndexOf("\x9b"));
  if (sequence >= 0) return from + sequence;
  return /[\ud800-\udbff]$/.test(near) ? LONGEST_LINE - 1 : LONGEST_LINE;
}

function merge(spans: readonly Span[]): Span[] {
  const merged: Span[] = [];
  for (const [start, end] of spans) {
    const last = merged.at(-1);
    if (last && start < last[1]) last[1] = Math.max(last[1], end);
    else merged.push([start, end]);
  }
  return merged;
}
