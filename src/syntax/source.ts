import { type Diagnostic, type Diagnostics, error } from "../diagnostics/diagnostic.ts";
import { MAX_FILE_BYTES } from "../diagnostics/limits.ts";
import type { SourceFile } from "../diagnostics/range.ts";
import { decodeKeepingStrays, firstStrayInCode } from "./stray-bytes.ts";

/** The file as if it were plain UTF-8 with Unix line ends. Empty after an error. */
export function decodeSource(name: string, bytes: Uint8Array, diagnostics: Diagnostics): SourceFile {
  return { name, text: decodeText(name, bytes, diagnostics).replaceAll("\r\n", "\n") };
}

/** Like `decodeSource`, but keeps the line ends. A comment may hold any bytes, which `encodeKeepingStrays` gives back. */
export function decodeText(name: string, bytes: Uint8Array, diagnostics: Diagnostics): string {
  if (bytes.length > MAX_FILE_BYTES) {
    diagnostics.push(fileTooLarge(name));
    return "";
  }
  const encoding = encodingOf(bytes);
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    const mayHaveComments = encoding === "utf-8" && !name.endsWith(".json");
    const text = mayHaveComments ? decodeKeepingStrays(bytes) : new TextDecoder(encoding).decode(bytes);
    const start = mayHaveComments ? firstStrayInCode(text) : Math.max(0, text.indexOf("\ufffd"));
    if (start === undefined) return text;
    diagnostics.push(
      error(
        "Invalid character encoding",
        `${name} is not valid ${encoding.toUpperCase()}. It may be in an older encoding such as Windows-1252, or not be text at all. Save it as UTF-8.`,
        { file: { name, text }, start, end: start + 1 },
      ),
    );
    return "";
  }
}

export function fileTooLarge(name: string): Diagnostic {
  return error(
    "File too large",
    `${name} is over the limit of ${MAX_FILE_BYTES / 2 ** 20} MiB for one file. Split it, or keep its data in a separate file and read that with file().`,
  );
}

/** Without a byte order mark, UTF-16 gives itself away by the zero byte in its first character. */
function encodingOf([first, second]: Uint8Array): string {
  if (second === undefined) return "utf-8";
  if ((first === 0xff && second === 0xfe) || (first !== 0 && second === 0)) return "utf-16le";
  if ((first === 0xfe && second === 0xff) || (first === 0 && second !== 0)) return "utf-16be";
  return "utf-8";
}
