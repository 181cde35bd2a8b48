import type { Cursor } from "./cursor.ts";

/** By the letter after the backslash. */
export const ESCAPED_CHARACTERS: Readonly<Record<string, string>> = {
  0: "\0",
  a: "\x07",
  b: "\b",
  t: "\t",
  n: "\n",
  v: "\v",
  f: "\f",
  r: "\r",
  e: "\x1b",
  '"': '"',
  "\\": "\\",
  N: "\u0085",
  _: "\u00a0",
  L: "\u2028",
  P: "\u2029",
};

const BLOCK_WORD = /(?:[^ \t\n:]+|:(?=[^ \t\n]))+/y;
const FLOW_WORD = /(?:[^ \t\n:,?[\]{}]+|:(?=[^ \t\n]))+/y;

/** Also passes over the white space after the scalar. `indent` is that of the enclosing block. */
export function scanPlain(cursor: Cursor, indent: number, inFlow: boolean): { text: string; endsLine: boolean } {
  let text = "";
  let gap = "";
  let breaks = 0;
  while (!cursor.atDocumentMarker() && cursor.peek() !== "#") {
    const word = cursor.take(inFlow ? FLOW_WORD : BLOCK_WORD);
    if (word === "") break;
    text += (breaks > 0 ? folded(breaks) : gap) + word;
    gap = cursor.take(/[ \t]*/y);
    for (breaks = 0; cursor.takeBreak(); breaks++) {
      cursor.take(/ */y);
      if (cursor.peek() === "\t" && cursor.column <= indent) throw cursor.error("is indented with a tab");
      cursor.take(/[ \t]*/y);
    }
    if (!inFlow && cursor.column <= indent) break;
  }
  return { text, endsLine: breaks > 0 };
}

export function scanQuoted(cursor: Cursor): string {
  const quote = cursor.take(/./y);
  let text = "";
  for (;;) {
    if (cursor.peek() === "" || cursor.atDocumentMarker()) throw cursor.error("ends inside a quoted string");
    if (cursor.isBlank()) {
      const gap = cursor.take(/[ \t]*/y);
      const breaks = skipBreaks(cursor);
      text += breaks > 0 ? folded(breaks) : gap;
    } else if (quote === "'" && cursor.take(/''/y)) {
      text += "'";
    } else if (cursor.peek() === quote) {
      cursor.offset++;
      return text;
    } else if (quote === '"' && cursor.take(/\\/y)) {
      text += cursor.peek() === "\n" ? "\n".repeat(skipBreaks(cursor) - 1) : scanEscape(cursor);
    } else {
      text += cursor.take(/.[^ \t\n"'\\]*/sy);
    }
  }
}

/** A `|` or `>` scalar, in a block indented by `parent`. */
export function scanBlock(cursor: Cursor, parent: number): string {
  const header = cursor.take(/[|>](?:[-+][1-9]?|[1-9][-+]?)?/y);
  cursor.take(/[ \t]*(?:#[^\n]*)?/y);
  if (!cursor.takeBreak() && cursor.peek() !== "") throw cursor.error("has text after the start of a block scalar");
  const stated = /\d/.exec(header)?.[0];
  let indent = stated ? Math.max(parent, 0) + Number(stated) : Number.POSITIVE_INFINITY;
  let deepest = 0;

  function skipEmptyLines(): number {
    for (let count = 0; ; count++) {
      while (cursor.column < indent && cursor.peek() === " ") cursor.offset++;
      deepest = Math.max(deepest, cursor.column);
      if (cursor.column < indent && cursor.peek() === "\t") throw cursor.error("is indented with a tab");
      if (!cursor.takeBreak()) return count;
    }
  }

  let emptyLines = skipEmptyLines();
  if (!stated) indent = Math.max(deepest, parent + 1, 1);
  let text = "";
  let lineEnd = "";
  let wasIndented = false;
  while (cursor.column === indent && cursor.peek() !== "") {
    const isIndented = cursor.isBlank();
    const folds = header.startsWith(">") && lineEnd !== "" && !wasIndented && !isIndented;
    text += folds ? folded(emptyLines + 1) : lineEnd + "\n".repeat(emptyLines);
    text += cursor.take(/[^\n]*/y);
    wasIndented = isIndented;
    lineEnd = cursor.takeBreak() ? "\n" : "";
    emptyLines = skipEmptyLines();
  }
  if (header.includes("-")) return text;
  return text + lineEnd + (header.includes("+") ? "\n".repeat(emptyLines) : "");
}

function folded(breaks: number): string {
  return breaks === 1 ? " " : "\n".repeat(breaks - 1);
}

function skipBreaks(cursor: Cursor): number {
  let breaks = 0;
  for (; cursor.takeBreak(); breaks++) cursor.take(/[ \t]*/y);
  return breaks;
}

function scanEscape(cursor: Cursor): string {
  const numeric = cursor.take(/x[\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8}/y);
  if (numeric) {
    const code = Number.parseInt(numeric.slice(1), 16);
    if (code <= 0x10ffff && (code < 0xd800 || code > 0xdfff)) return String.fromCodePoint(code);
  } else {
    const character = cursor.take(/[ \t']/y) || ESCAPED_CHARACTERS[cursor.take(/./y)];
    if (character) return character;
  }
  throw cursor.error("has an invalid escape sequence");
}
