import { stringifyJson } from "../values/json.ts";
import type { UnknownKeys } from "./model.ts";

const BACKSLASH = 0x5c;

const lineBreaks: string[] = [];

export function lineBreak(depth: number): string {
  lineBreaks[depth] ??= `\n${"  ".repeat(depth)}`;
  return lineBreaks[depth];
}

/** Lays out compact JSON as Go does, for a place `depth` levels in. Strings and numbers are copied untouched. */
export function indentJson(compact: string, depth: number): string {
  const parts: string[] = [];
  let level = depth;
  let copied = 0;
  const insert = (at: number, text: string): void => {
    parts.push(compact.slice(copied, at), text);
    copied = at;
  };
  for (let at = 0; at < compact.length; at++) {
    switch (compact[at]) {
      case '"':
        at = stringEnd(compact, at);
        break;
      case "{":
      case "[":
        if (compact[at + 1] === "}" || compact[at + 1] === "]") at++;
        else insert(at + 1, lineBreak(++level));
        break;
      case "}":
      case "]":
        insert(at, lineBreak(--level));
        break;
      case ",":
        insert(at + 1, lineBreak(level));
        break;
      case ":":
        insert(at + 1, " ");
    }
  }
  parts.push(compact.slice(copied));
  return parts.join("");
}

function stringEnd(text: string, start: number): number {
  for (let at = text.indexOf('"', start + 1); at >= 0; at = text.indexOf('"', at + 1)) {
    let backslashes = 0;
    while (text.charCodeAt(at - backslashes - 1) === BACKSLASH) backslashes++;
    if (backslashes % 2 === 0) return at;
  }
  return text.length;
}

/** `,"key":text` for each, ready to go before an object's closing brace. */
export function unknownMembers(keys: UnknownKeys | undefined): string {
  return keys ? [...keys].map(([key, text]) => `,${stringifyJson(key)}:${text}`).join("") : "";
}
