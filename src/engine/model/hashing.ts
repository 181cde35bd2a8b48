import { createRequire } from "node:module";

let loaded: typeof import("node:crypto") | undefined;

/** Loading it takes longer than a small plan, and most plans never hash. */
function crypto(): typeof import("node:crypto") {
  loaded ??= createRequire(import.meta.url)("node:crypto") as typeof import("node:crypto");
  return loaded;
}

export function sha256(data: string | Uint8Array): string {
  return crypto().createHash("sha256").update(data).digest("hex");
}

export function sha256OfChunks(chunks: Iterable<Uint8Array>, see: (chunk: Uint8Array) => void): string {
  const hash = crypto().createHash("sha256");
  for (const chunk of chunks) {
    hash.update(chunk);
    see(chunk);
  }
  return hash.digest("hex");
}

export function saltedHash(salt: string, text: string): string {
  return sha256(`${salt}:${text}`);
}

export function randomId(): string {
  return crypto().randomUUID();
}

export function newSalt(): string {
  return randomId().replaceAll("-", "");
}

export function newDeposedKey(): string {
  return randomId().slice(0, 8);
}
