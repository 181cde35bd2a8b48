import { createRequire } from "node:module";

let loaded: typeof import("node:crypto") | undefined;

/** Loaded on use: a plan on local state needs none of it, and would start several milliseconds later. */
function cryptography(): typeof import("node:crypto") {
  loaded ??= createRequire(import.meta.url)("node:crypto") as typeof import("node:crypto");
  return loaded;
}

export function digest(algorithm: "md5" | "sha256", data: string | Uint8Array, encoding: "hex" | "base64"): string {
  const { hash, createHash } = cryptography();
  // `hash` is quicker for short data, and came with Node 20.12.
  return hash ? hash(algorithm, data, encoding) : createHash(algorithm).update(data).digest(encoding);
}

export function newLineage(): string {
  return cryptography().randomUUID();
}

/** Shaped like a UUID, for names that must differ but need not be hard to guess. */
export function casualId(): string {
  return "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx".replace(/x/g, () => Math.floor(Math.random() * 16).toString(16));
}

export function crc32(text: string): number {
  let crc = -1;
  for (const byte of Buffer.from(text)) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  }
  return ~crc >>> 0;
}
