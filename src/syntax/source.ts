import { isUtf8 } from "node:buffer";
import { type Diagnostic, type Diagnostics, error } from "../diagnostics/diagnostic.ts";
import { MAX_FILE_BYTES } from "../diagnostics/limits.ts";
import type { SourceFile } from "../diagnostics/range.ts";
import { decodeText } from "./encoding.ts";
import { scan } from "./scanner.ts";

/** The file as if it were plain UTF-8 with Unix line ends. Empty after an error. */
export function decodeSource(name: string, bytes: Uint8Array, diagnostics: Diagnostics): SourceFile {
  return { name, text: sourceText(name, bytes, diagnostics).replaceAll("\r\n", "\n") };
}

/** Like `decodeSource`, but keeps the line ends. As in Terraform, a comment may hold any bytes. */
export function sourceText(name: string, bytes: Uint8Array, diagnostics: Diagnostics): string {
  if (bytes.length > MAX_FILE_BYTES) {
    diagnostics.push(fileTooLarge(name));
    return "";
  }
  const text = decodeText(bytes);
  const start = text.slice(0, 2).includes("\0") ? 0 : isUtf8(bytes) ? undefined : firstBadByteInCode(name, text);
  if (start === undefined) return text;
  const detail = `${name} is not valid UTF-8. It may be in an older encoding such as Windows-1252, in UTF-16 without a byte order mark, or not be text at all. Save it as UTF-8.`;
  diagnostics.push(error("Invalid character encoding", detail, { file: { name, text }, start, end: start + 1 }));
  return "";
}

function firstBadByteInCode(name: string, text: string): number | undefined {
  const tokens = name.endsWith(".json") ? [] : scan(text, { comments: true });
  const comments = tokens.filter(({ kind }) => kind === "comment").values();
  let comment = comments.next().value;
  for (const { index } of text.matchAll(/\ufffd/g)) {
    while (comment && comment.end <= index) comment = comments.next().value;
    if (!comment || index < comment.start) return index;
  }
  return undefined;
}

/**
 * `text`, an edit of the file that held `original`, as UTF-8. Comments in another encoding get their bytes back, which
 * works while the stretches beyond ASCII are the same and in the same order. Undefined if they are not.
 */
export function encodeEdited(text: string, original: Uint8Array): Buffer | undefined {
  if (isUtf8(original) || !text.includes("\ufffd")) return Buffer.from(text);
  const beyondAscii = /[\x80-\xff]+/g;
  const asRead = (stretch: string): string => Buffer.from(Buffer.from(stretch, "latin1").toString()).toString("latin1");
  const stretches = (
    Buffer.from(original)
      .toString("latin1")
      .replace(/^\xef\xbb\xbf/, "")
      .match(beyondAscii) ?? []
  ).values();
  let intact = true;
  const restored = Buffer.from(text)
    .toString("latin1")
    .replace(beyondAscii, (stretch) => {
      const { value = "" } = stretches.next();
      intact &&= asRead(value) === stretch;
      return value;
    });
  return intact ? Buffer.from(restored, "latin1") : undefined;
}

export function fileTooLarge(name: string): Diagnostic {
  return error(
    "File too large",
    `${name} is over the limit of ${MAX_FILE_BYTES / 2 ** 20} MiB for one file. Split it, or keep its data in a separate file and read that with file().`,
  );
}
