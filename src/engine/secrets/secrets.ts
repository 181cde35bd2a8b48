import { formatNumber } from "../../values/number.ts";
import { isMapping, isSequence, type Value } from "../../values/value.ts";
import { stripControls } from "./controls.ts";
import { disguisesOf } from "./disguises.ts";
import { HEAD_LENGTH, type Span, TextIndex } from "./text-index.ts";

export const MASK = "(sensitive value)";

/** The texts that must not be shown. One of under four characters is masked only where it stands as a word. */
export class Secrets {
  readonly #added = new Set<string>();
  readonly #collected = new WeakSet<Value>();
  readonly #index = new TextIndex();
  readonly #words = new Set<string>();
  #wordPattern: RegExp | undefined;

  /** Learns every sensitive or ephemeral leaf. Booleans and small numbers are too common to hide. */
  collect(value: Value): void {
    if (value.deepMarks === 0 || this.#collected.has(value)) return;
    this.#collected.add(value);
    if (value.marks !== 0) this.#addLeaves(value);
    else for (const child of childrenOf(value)) this.collect(child);
  }

  add(text: string): void {
    if (this.#added.has(text)) return;
    this.#added.add(text);
    const whole = text.trim();
    // It may also turn up quoted, or a line at a time and cleaned as all output is.
    for (const form of [whole, JSON.stringify(whole).slice(1, -1)]) this.#addForm(form, false);
    for (const line of stripControls(whole).split(/[\r\n]+/)) this.#addForm(line.trim(), true);
    for (const form of whole.length < HEAD_LENGTH ? [] : disguisesOf(whole)) this.#addForm(form, false);
  }

  /** For a text that is no secret though its value is ephemeral, such as the 127.0.0.1 of a tunnel. */
  exempt(text: string): void {
    this.#added.add(text);
  }

  mask(text: string): string {
    return this.maskWords(maskSpans(text, this.#index.find(text)));
  }

  /** The known secrets that occur in the text. */
  within(text: string): string[] {
    const found = this.#index.find(text).map(([start, end]) => text.slice(start, end));
    return [...new Set([...found, ...(this.#words.size > 0 ? (text.match(this.#pattern()) ?? []) : [])])];
  }

  /** All but the very short secrets, for a reader that has to look across the pieces of a stream. */
  get index(): Pick<TextIndex, "find" | "unfinishedFrom"> {
    return this.#index;
  }

  /** Masks the very short secrets alone. */
  maskWords(text: string): string {
    return this.#words.size > 0 ? text.replace(this.#pattern(), MASK) : text;
  }

  #pattern(): RegExp {
    this.#wordPattern ??= new RegExp(
      `(?<![\\p{L}\\p{N}])(?:${[...this.#words].map(escapePattern).join("|")})(?![\\p{L}\\p{N}])`,
      "gu",
    );
    return this.#wordPattern;
  }

  #addForm(form: string, isLine: boolean): void {
    if (form.length >= HEAD_LENGTH) this.#index.add(form, isLine);
    else if (/[\p{L}\p{N}]/u.test(form)) {
      this.#words.add(form);
      this.#wordPattern = undefined;
    }
  }

  #addLeaves(value: Value): void {
    if (value.kind === "string") this.add(value.value);
    else if (value.kind === "number") {
      const digits = formatNumber(value.value);
      if (digits.length >= HEAD_LENGTH) this.add(digits);
    } else for (const child of childrenOf(value)) this.#addLeaves(child);
  }
}

/** `spans` are in the order of their starts. Those that overlap share one mask. */
export function maskSpans(text: string, spans: readonly Span[]): string {
  let result = "";
  let copied = 0;
  for (const [start, end] of spans) {
    if (start >= copied) result += text.slice(copied, start) + MASK;
    copied = Math.max(copied, end);
  }
  return result + text.slice(copied);
}

function childrenOf(value: Value): Iterable<Value> {
  if (isSequence(value)) return value.items;
  return isMapping(value) ? value.entries.values() : [];
}

function escapePattern(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
}
