import { readdirSync, readFileSync, statSync } from "node:fs";
import { basename, dirname, normalize, resolve } from "node:path";
import { type Diagnostics, error, messageOf } from "../diagnostics/diagnostic.ts";
import { MAX_FILE_BYTES } from "../diagnostics/limits.ts";
import type { SourceFile } from "../diagnostics/range.ts";
import { decodeSource, fileTooLarge } from "../syntax/source.ts";

/** Where configuration comes from. Paths start at the working directory. */
export interface ConfigReader {
  /** The names of what is in a folder, other than folders. Undefined if it cannot be read. */
  list(directory: string): readonly string[] | undefined;
  /** Empty after an error. */
  read(path: string, diagnostics: Diagnostics): SourceFile;
}

export function diskReader(workingDirectory: string): ConfigReader {
  return {
    list(directory) {
      try {
        const entries = readdirSync(resolve(workingDirectory, directory), { withFileTypes: true });
        return entries.filter((entry) => !entry.isDirectory()).map((entry) => entry.name);
      } catch {
        return undefined;
      }
    },
    read(path, diagnostics) {
      const bytes = readBytes(path, workingDirectory, diagnostics);
      return bytes ? decodeSource(path, bytes, diagnostics) : { name: path, text: "" };
    },
  };
}

/** Reads the files that a saved plan carries. */
export function snapshotReader(files: ReadonlyMap<string, SourceFile>): ConfigReader {
  return {
    list: (directory) =>
      [...files.keys()].filter((path) => dirname(path) === normalize(directory)).map((path) => basename(path)),
    read: (path) => files.get(path) ?? { name: path, text: "" },
  };
}

const REASONS = new Map([
  ["ENOENT", "it does not exist"],
  ["EACCES", "permission is denied"],
  ["EISDIR", "it is a folder"],
]);

export function readBytes(path: string, workingDirectory: string, diagnostics: Diagnostics): Uint8Array | undefined {
  const absolute = resolve(workingDirectory, path);
  try {
    if (statSync(absolute).size <= MAX_FILE_BYTES) return readFileSync(absolute);
    diagnostics.push(fileTooLarge(path));
  } catch (cause) {
    const reason = REASONS.get((cause as NodeJS.ErrnoException).code ?? "") ?? messageOf(cause);
    diagnostics.push(error("Failed to read file", `${path} cannot be read: ${reason}.`));
  }
  return undefined;
}
