import { createHash, randomBytes } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { isAbsolute, join } from "node:path";
import type { Environment } from "../process/handshake.ts";

const FORMAT = "1";
const CHECKSUM_BYTES = 32;

function cacheDirectory(environment: Environment): string {
  if (environment.STEMFORM_CACHE_DIR) return environment.STEMFORM_CACHE_DIR;
  const xdg = environment.XDG_CACHE_HOME;
  if (xdg && isAbsolute(xdg)) return join(xdg, "stemform");
  return join(environment.HOME || homedir(), process.platform === "darwin" ? "Library/Caches" : ".cache", "stemform");
}

export function digest(parts: readonly (string | Uint8Array)[]): Buffer {
  const hash = createHash("sha256");
  for (const part of parts) hash.update(`${part.length}:`).update(part);
  return hash.digest();
}

/**
 * Files named by a digest of their key, so that no key can be read back. Any failure, and any entry that is not
 * exactly what was written, counts as a miss.
 */
export class CacheStore {
  readonly #environment: Environment;
  readonly #name: string;
  readonly #capacity: number;

  /** Beyond `capacity` entries, the ones unused for longest go. */
  constructor(environment: Environment, name: string, capacity: number) {
    this.#environment = environment;
    this.#name = name;
    this.#capacity = capacity;
  }

  get #directory(): string {
    return join(cacheDirectory(this.#environment), this.#name);
  }

  read(key: readonly (string | Uint8Array)[]): Buffer | undefined {
    const name = nameOf(key);
    return attempt(() => {
      const path = join(this.#directory, name);
      const file = readFileSync(path);
      const content = file.subarray(CHECKSUM_BYTES);
      if (!digest([name, content]).equals(file.subarray(0, CHECKSUM_BYTES))) return undefined;
      attempt(() => utimesSync(path, new Date(), new Date()));
      return content;
    });
  }

  write(key: readonly (string | Uint8Array)[], content: Uint8Array): void {
    attempt(() => {
      const name = nameOf(key);
      const temporary = join(this.#directory, `${name}.${randomBytes(6).toString("hex")}`);
      mkdirSync(this.#directory, { recursive: true, mode: 0o700 });
      try {
        writeFileSync(temporary, Buffer.concat([digest([name, content]), content]), { mode: 0o600 });
        renameSync(temporary, join(this.#directory, name));
      } finally {
        rmSync(temporary, { force: true });
      }
      this.#evict();
    });
  }

  #evict(): void {
    const names = readdirSync(this.#directory).filter((name) => /^[0-9a-f]{64}(\.[0-9a-f]{12})?$/.test(name));
    if (names.length <= this.#capacity) return;
    const files = names
      .map((name) => join(this.#directory, name))
      .map((path) => ({ path, used: statSync(path).mtimeMs }))
      .sort((left, right) => right.used - left.used);
    for (const { path } of files.slice(this.#capacity)) rmSync(path, { force: true });
  }
}

function nameOf(key: readonly (string | Uint8Array)[]): string {
  return digest([FORMAT, ...key]).toString("hex");
}

function attempt<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}
