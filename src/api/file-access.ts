import { closeSync, openSync, readdirSync, readFileSync, readSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { resolve } from "node:path";
import type { FileAccess } from "../language/function.ts";
import { ownFilesBelow } from "./own-files.ts";
import type { Place } from "./place.ts";
import { asShellNames } from "./shell-directory.ts";

const CHUNK_BYTES = 1024 * 1024;
/** A file that changed more recently could change again and keep its timestamps. */
const COARSEST_TIMESTAMP_MS = 2000;
/** Absolute, and with nothing for `resolve` to remove. */
const NORMAL_PATH = /^(\/(?!\.\.?(\/|$))[^/]+)+$/;
let buffer: Buffer | undefined;

function unlessAbsent<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (cause) {
    const { code } = cause as NodeJS.ErrnoException;
    if (code === "ENOENT" || code === "ENOTDIR") return undefined;
    throw cause;
  }
}

function* chunksOf(descriptor: number): Generator<Uint8Array> {
  buffer ??= Buffer.allocUnsafe(CHUNK_BYTES);
  try {
    for (let size = readSync(descriptor, buffer); size > 0; size = readSync(descriptor, buffer)) {
      yield buffer.subarray(0, size);
    }
  } finally {
    closeSync(descriptor);
  }
}

function readExactly(path: string, size: number): Uint8Array | undefined {
  const descriptor = openSync(path, "r");
  try {
    // The spare byte shows a file that has grown.
    const bytes = Buffer.allocUnsafe(size + 1);
    return readSync(descriptor, bytes, 0, size + 1, null) === size ? bytes.subarray(0, size) : undefined;
  } finally {
    closeSync(descriptor);
  }
}

export function diskAccess(place: Place, statePaths: readonly string[] = []): FileAccess {
  const { workingDirectory, environment } = place;
  const chunks: FileAccess["chunks"] = (path) => unlessAbsent(() => chunksOf(openSync(absolute(path), "r")));
  // Over a large folder, `resolve` takes as long as opening the files.
  const absolute = (path: string): string => (NORMAL_PATH.test(path) ? path : resolve(workingDirectory, path));
  return {
    // For making names only. Files are reached from the folder itself, where ".." may lead elsewhere.
    workingDirectory: asShellNames(workingDirectory, environment),
    get homeDirectory(): string {
      return environment.HOME || (createRequire(import.meta.url)("node:os") as typeof import("node:os")).homedir();
    },
    read: (path) => unlessAbsent(() => readFileSync(absolute(path))),
    chunks,
    readExactly: (path, size) => unlessAbsent(() => readExactly(path, size)),
    status(path) {
      const stats = unlessAbsent(() => statSync(path));
      if (!stats) return undefined;
      const isFile = stats.isFile();
      const isSettled = isFile && Date.now() - stats.ctimeMs >= COARSEST_TIMESTAMP_MS;
      const version = isSettled
        ? `${stats.dev} ${stats.ino} ${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}`
        : undefined;
      return { isFolder: !isFile && stats.isDirectory(), size: isFile ? stats.size : undefined, version };
    },
    mode: (path) => unlessAbsent(() => statSync(absolute(path)).mode & 0o7777),
    ownFilesBelow: (folder) => ownFilesBelow(folder, place, statePaths, { chunks }),
    list: (path) => unlessAbsent(() => readdirSync(absolute(path))) ?? [],
    kind(path) {
      const stats = unlessAbsent(() => statSync(absolute(path)));
      if (!stats) return undefined;
      return stats.isFile() ? "file" : stats.isDirectory() ? "directory" : "other";
    },
  };
}
