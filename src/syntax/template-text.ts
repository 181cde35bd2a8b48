import type { Cursor } from "./cursor.ts";
import type { Token } from "./token.ts";

const ESCAPES: Readonly<Record<string, string>> = { n: "\n", r: "\r", t: "\t", '"': '"', "\\": "\\" };
const QUOTED_ESCAPE = /\\(?:u[\da-fA-F]{4}|U[\da-fA-F]{8}|.?)|\$\$\{|%%\{/gs;
const SPACE = /\p{White_Space}/u;

/** What a `quoted` or `text` token stands for. */
export function literalText(cursor: Cursor, token: Token): string {
  const raw = cursor.textOf(token);
  if (token.kind === "text") return raw.includes("{") ? raw.replace(/\$\$\{|%%\{/g, (found) => found.slice(1)) : raw;
  if (!raw.includes("\\") && !raw.includes("{")) return raw;
  return raw.replace(QUOTED_ESCAPE, (found: string, offset: number) => {
    if (found[0] !== "\\") return found.slice(1);
    const code = found.length > 2 ? Number.parseInt(found.slice(2), 16) : -1;
    if (code >= 0 && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff)) return String.fromCodePoint(code);
    const start = token.start + offset;
    return (
      ESCAPES[found.slice(1)] ??
      cursor.fail(
        "Invalid escape sequence",
        'The escapes are \\n, \\r, \\t, \\", \\\\, and \\uNNNN or \\UNNNNNNNN for a Unicode character. For a backslash itself, write two.',
        cursor.locate(start, start + found.length),
      )
    );
  });
}

/** White space is Unicode's, as in Go. JavaScript's `trim` differs on two characters. */
export function leadingSpace(text: string): number {
  let count = 0;
  while (SPACE.test(text.charAt(count))) count++;
  return count;
}

export function withoutTrailingSpace(text: string): string {
  let end = text.length;
  while (SPACE.test(text.charAt(end - 1))) end--;
  return text.slice(0, end);
}
