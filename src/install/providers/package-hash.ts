import { createHash } from "node:crypto";
import { type BigIntStats, createReadStream, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { compareText } from "../../addresses/text-order.ts";
import { CacheStore } from "../../providers/cache/store.ts";
import type { Environment } from "../place.ts";

/** Smaller files are quicker to read than to look up. */
const SMALLEST_REMEMBERED = 256 * 1024;

export async function hashFile(path: string, algorithm = "sha256"): Promise<string> {
  const hash = createHash(algorithm);
  for await (const chunk of createReadStream(path, { highWaterMark: 4 << 20 })) hash.update(chunk);
  return hash.digest("hex");
}

function filesUnder(directory: string, prefix: string): string[] {
  return readdirSync(directory, { withFileTypes: true }).flatMap((entry) =>
    entry.isDirectory() ? filesUnder(join(directory, entry.name), `${prefix}${entry.name}/`) : [prefix + entry.name],
  );
}

/** No program can set the change time, so a write always alters this. */
function identityOf({ dev, ino, size, mtimeNs, ctimeNs }: BigIntStats): string {
  return [dev, ino, size, mtimeNs, ctimeNs].join(":");
}

/** A second write within one tick of the file system's clock would leave the times as they are. */
function hasSettled({ ctimeNs, ctimeMs }: BigIntStats): boolean {
  const tickMs = ctimeNs % 1_000_000_000n === 0n ? 2000 : 20;
  return Date.now() - Number(ctimeMs) > tickMs;
}

async function rememberedHash(path: string, cache: CacheStore): Promise<string> {
  const before = statSync(path, { bigint: true });
  if (before.size < SMALLEST_REMEMBERED) return hashFile(path);
  const identity = identityOf(before);
  const remembered = cache.read([identity]);
  if (remembered) return remembered.toString();
  const settled = hasSettled(before);
  const hash = await hashFile(path);
  if (settled && identityOf(statSync(path, { bigint: true })) === identity) cache.write([identity], Buffer.from(hash));
  return hash;
}

/** The lock file's `h1:` hash: the SHA-256 of a listing of every file's SHA-256 and name. */
export async function hashPackage(directory: string, environment: Environment): Promise<string> {
  const cache = new CacheStore(environment, "hashes", 256);
  const listing = createHash("sha256");
  for (const name of filesUnder(directory, "").sort(compareText)) {
    listing.update(`${await rememberedHash(join(directory, name), cache)}  ${name}\n`);
  }
  return `h1:${listing.digest("base64")}`;
}
