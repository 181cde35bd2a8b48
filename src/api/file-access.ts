import { readdirSync, readFileSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { resolve } from "node:path";
import type { FileAccess } from "../language/function.ts";
import type { Place } from "./place.ts";
import { asShellNames } from "./shell-directory.ts";

function unlessAbsent<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (cause) {
    const { code } = cause as NodeJS.ErrnoException;
    if (code === "ENOENT" || code === "ENOTDIR") return undefined;
    throw cause;
  }
}

export function diskAccess({ workingDirectory, environment }: Place): FileAccess {
  const absolute = (path: string): string => resolve(workingDirectory, path);
  return {
    // For making names only. Files are reached from the folder itself, where ".." may lead elsewhere.
    workingDirectory: asShellNames(workingDirectory, environment),
    get homeDirectory(): string {
      return environment.HOME || (createRequire(import.meta.url)("node:os") as typeof import("node:os")).homedir();
    },
    read: (path) => unlessAbsent(() => readFileSync(absolute(path))),
    list: (path) => unlessAbsent(() => readdirSync(absolute(path))) ?? [],
    kind(path) {
      const stats = unlessAbsent(() => statSync(absolute(path)));
      if (!stats) return undefined;
      return stats.isFile() ? "file" : stats.isDirectory() ? "directory" : "other";
    },
  };
}
