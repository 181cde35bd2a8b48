import { createHash } from "node:crypto";
import { closeSync, openSync, read, readFileSync, statSync } from "node:fs";
import { promisify } from "node:util";

export type Content = { readonly bytes: Uint8Array } | { readonly localPath: string };

/** Content, and the size that it had when the transfer was planned. */
export interface Sized {
  readonly content: Content;
  readonly size: number;
}

const CHUNK_BYTES = 256 * 1024;
const readSome = promisify(read);

export function sized(content: Content): Sized {
  return { content, size: "bytes" in content ? content.bytes.length : statSync(content.localPath).size };
}

/** Only for content that is known to be small. */
export function bytesOf(content: Content): Uint8Array {
  return "bytes" in content ? content.bytes : readFileSync(content.localPath);
}

/** Exactly `size` bytes of each. */
export async function* chunksOf(parts: readonly Sized[]): AsyncGenerator<Uint8Array> {
  for (const part of parts) yield* chunksOfOne(part);
}

async function* chunksOfOne({ content, size }: Sized): AsyncGenerator<Uint8Array> {
  if ("bytes" in content) return yield content.bytes;
  const descriptor = openSync(content.localPath, "r");
  try {
    for (let left = size; left > 0; ) {
      const buffer = Buffer.allocUnsafe(Math.min(left, CHUNK_BYTES));
      const { bytesRead } = await readSome(descriptor, buffer, 0, buffer.length, null);
      if (bytesRead === 0) throw new Error("the source became shorter while it was being read");
      left -= bytesRead;
      yield buffer.subarray(0, bytesRead);
    }
  } finally {
    closeSync(descriptor);
  }
}

export function hashOf(bytes: Uint8Array): string {
  return createHash("sha256").update(bytes).digest("hex");
}
