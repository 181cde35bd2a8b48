import { mkdirSync, mkdtempSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";

/** Gives `work` an empty folder on the same file system as `parent`, so that a result can be renamed into place. */
export async function withStaging<T>(parent: string, work: (staging: string) => Promise<T>): Promise<T> {
  mkdirSync(parent, { recursive: true });
  const staging = mkdtempSync(join(parent, ".staging-"));
  try {
    return await work(staging);
  } finally {
    rmSync(staging, { recursive: true, force: true });
  }
}

function clear(path: string): void {
  rmSync(path, { recursive: true, force: true });
  mkdirSync(dirname(path), { recursive: true });
}

export function moveIntoPlace(from: string, to: string): void {
  clear(to);
  renameSync(from, to);
}

export function linkIntoPlace(target: string, path: string): void {
  clear(path);
  symlinkSync(target, path, "junction");
}
