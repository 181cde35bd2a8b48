import { isUtf8 } from "node:buffer";
import { FunctionError } from "../function.ts";

/** Padded standard Base64. Line breaks are ignored; any other stray character is an error. */
export function parseBase64(text: string): Buffer | undefined {
  const compact = text.replace(/[\r\n]/g, "");
  return compact.length % 4 === 0 && /^[A-Za-z0-9+/]*={0,2}$/.test(compact)
    ? Buffer.from(compact, "base64")
    : undefined;
}

export function base64Argument(text: string, argument: number): Buffer {
  const bytes = parseBase64(text);
  if (!bytes) throw new FunctionError("is not valid Base64", argument);
  return bytes;
}

/** Keeps a byte order mark. Undefined if the bytes are not UTF-8. */
export function utf8Text(bytes: Uint8Array): string | undefined {
  return isUtf8(bytes) ? asBuffer(bytes).toString() : undefined;
}

export function asBuffer(bytes: Uint8Array): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}
