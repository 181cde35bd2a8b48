// A byte that is not UTF-8 is held as the lone surrogate U+DC00 + byte, which no valid text contains.
import { isUtf8 } from "node:buffer";
import { scan } from "./scanner.ts";

const STRAY = /[\udc80-\udcff]/gu;
const ESCAPE_BASE = 0xdc00;

export function decodeKeepingStrays(given: Uint8Array): string {
  const bytes = Buffer.from(given.buffer, given.byteOffset, given.length);
  const text = bytes
    .toString("latin1")
    .replace(/[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}|[\x80-\xff]/g, (run) => {
      const part = Buffer.from(run, "latin1");
      return isUtf8(part) ? part.toString() : String.fromCharCode(...Array.from(part, (byte) => ESCAPE_BASE + byte));
    });
  return text.replace(/^\ufeff/, "");
}

/** UTF-8, with each stray byte as it was read. */
export function encodeKeepingStrays(text: string): Buffer {
  const parts: Uint8Array[] = [];
  let at = 0;
  for (const { index } of text.matchAll(STRAY)) {
    parts.push(Buffer.from(text.slice(at, index)), Uint8Array.of(text.charCodeAt(index) - ESCAPE_BASE));
    at = index + 1;
  }
  return Buffer.concat([...parts, Buffer.from(text.slice(at))]);
}

/** Where the first stray byte outside a comment is. */
export function firstStrayInCode(text: string): number | undefined {
  const comments = scan(text, { comments: true })
    .filter(({ kind }) => kind === "comment")
    .values();
  let comment = comments.next().value;
  for (const { index } of text.matchAll(STRAY)) {
    while (comment && comment.end <= index) comment = comments.next().value;
    if (!comment || index < comment.start) return index;
  }
  return undefined;
}
