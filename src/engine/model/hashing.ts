import type { Hash } from "node:crypto";
import { createRequire } from "node:module";

let loaded: typeof import("node:crypto") | undefined;

/** Loading it takes longer than a small plan, and most plans never hash. */
function crypto(): typeof import("node:crypto") {
  loaded ??= createRequire(import.meta.url)("node:crypto") as typeof import("node:crypto");
  return loaded;
}

export function sha256(data: string | Uint8Array): string {
  const { hash, createHash } = crypto();
  // `hash` takes a third of the time for short data, and came with Node 20.12.
  return hash ? hash("sha256", data) : createHash("sha256").update(data).digest("hex");
}

export function startSha256(): Hash {
  return crypto().createHash("sha256");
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
