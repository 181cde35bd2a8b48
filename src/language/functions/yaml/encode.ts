import { formatNumber } from "../../../values/number.ts";
import { isMapping, isSequence, type Value } from "../../../values/value.ts";
import { ESCAPED_CHARACTERS } from "./scalars.ts";

const FOLD_COLUMN = 80;
const MAX_SIMPLE_KEY_BYTES = 128;
const UNPRINTABLE = /[^\n -~\u00a0-\ud7ff\ue000-\ufefe\uff00-\ufffd]/;
const BREAK = /[\n\r\u0085\u2028\u2029]/;

/** Byte for byte as Terraform writes it: block style, quoted strings, and long lines folded. */
export function encodeYaml(value: Value): string {
  const writer = new Writer();
  writer.node(value, -1, false);
  const isBareScalar = value.kind === "null" || value.kind === "number" || value.kind === "bool";
  return writer.finish() + (isBareScalar ? "...\n" : "");
}

class Writer {
  private text = "";
  private column = 0;
  private afterSpace = true;
  /** The line so far holds only indentation and the indicators "-", "?" and ":". */
  private inIndentation = true;

  finish(): string {
    this.startLine(0);
    return this.text;
  }

  /** `parent` is the indentation of the enclosing collection, or -1 at the root. */
  node(value: Value, parent: number, inMapping: boolean): void {
    const indent = parent < 0 ? 0 : parent + 2;
    if (isSequence(value)) {
      if (value.items.length === 0) this.word("[]");
      const own = inMapping && !this.inIndentation ? parent : indent;
      for (const item of value.items) {
        this.entry("-", own);
        this.node(item, own, false);
      }
    } else if (isMapping(value)) {
      if (value.entries.size === 0) this.word("{}");
      for (const [key, item] of value.entries) {
        this.key(key, indent);
        this.node(item, indent, true);
      }
    } else if (value.kind === "string") {
      this.string(value.value, Math.max(indent, 2));
    } else {
      this.word(
        value.kind === "number" ? formatNumber(value.value) : value.kind === "bool" ? `${value.value}` : "null",
      );
    }
  }

  private key(key: string, indent: number): void {
    if (BREAK.test(key) || Buffer.byteLength(key) > MAX_SIMPLE_KEY_BYTES) {
      this.entry("?", indent);
      this.string(key, indent + 2);
      this.entry(":", indent);
    } else {
      this.startLine(indent);
      this.quoted(key, undefined);
      this.put(":");
    }
  }

  private string(text: string, indent: number): void {
    const fitsBlock = text.includes("\n") && !UNPRINTABLE.test(text) && !/ (?:[\n\u2028\u2029]|$)/.test(text);
    if (fitsBlock) this.literal(text, indent);
    else this.quoted(text, indent);
  }

  private literal(text: string, indent: number): void {
    const endsInBreak = BREAK.test(text.slice(-1));
    const keeps = endsInBreak && BREAK.test(text.at(-2) ?? "\n");
    const chomping = keeps ? "+" : endsInBreak ? "" : "-";
    this.word(`|${text.startsWith(" ") || BREAK.test(text.charAt(0)) ? "2" : ""}${chomping}`);
    this.lineBreak("\n");
    for (const [piece] of text.matchAll(/[^\n\u2028\u2029]+|./gs)) {
      if (BREAK.test(piece)) {
        this.lineBreak(piece);
      } else {
        this.startLine(indent);
        this.put(piece);
      }
    }
  }

  /** Without an indentation it is never folded. */
  private quoted(text: string, indent: number | undefined): void {
    this.word('"');
    const characters = [...text];
    // Terraform's writer escapes every character of a string that starts with a byte order mark.
    const escapesAll = text.startsWith("\ufeff");
    characters.forEach((character, index) => {
      const mayFold = character === " " && index > 0 && index < characters.length - 1 && characters[index - 1] !== " ";
      if (escapesAll || UNPRINTABLE.test(character) || /["\\\n\u2028\u2029]/.test(character)) {
        this.put(escaped(character));
      } else if (mayFold && indent !== undefined && this.column > FOLD_COLUMN) {
        this.startLine(indent);
        if (characters[index + 1] === " ") this.put("\\");
      } else {
        this.put(character);
      }
    });
    this.put('"');
  }

  private entry(indicator: string, indent: number): void {
    this.startLine(indent);
    this.word(indicator);
    this.inIndentation = true;
  }

  private word(text: string): void {
    this.put(this.afterSpace ? text : ` ${text}`);
  }

  private startLine(indent: number): void {
    const fits = this.column < indent || (this.column === indent && this.afterSpace);
    if (!this.inIndentation || !fits) this.lineBreak("\n");
    this.text += " ".repeat(indent - this.column);
    this.column = indent;
    this.afterSpace = true;
  }

  private lineBreak(character: string): void {
    this.text += character;
    this.column = 0;
    this.inIndentation = true;
    this.afterSpace = true;
  }

  private put(text: string): void {
    this.text += text;
    this.column += text.length;
    this.inIndentation = false;
    this.afterSpace = false;
  }
}

function escaped(character: string): string {
  const letter = Object.keys(ESCAPED_CHARACTERS).find((key) => ESCAPED_CHARACTERS[key] === character);
  if (letter) return `\\${letter}`;
  const code = character.codePointAt(0) ?? 0;
  const [marker, width] = code <= 0xff ? ["x", 2] : code <= 0xffff ? ["u", 4] : ["U", 8];
  return `\\${marker}${code.toString(16).toUpperCase().padStart(width, "0")}`;
}
