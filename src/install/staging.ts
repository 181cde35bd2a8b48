import { mkdirSync, mkdtempSync, renameSync, rmSync, statSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { namesIn } from "./files.ts";

const PREFIX = ".staging-";
/** A younger one may belong to another init that is still running. */
const ABANDONED_AFTER_MS = 86_400_000;

/** Gives `work` an empty folder on the same file system as `parent`, so that a result can be renamed into place. */
export async function withStaging<T>(parent: string, work: (staging: string) => Promise<T>): Promise<T> {
  mkdirSync(parent, { recursive: true });
  removeAbandoned(parent);
  const staging = mkdtempSync(join(parent, PREFIX));
  try {
    return await work(staging);
  } finally {
    rmSync(staging, { recursive: true, force: true });
  }
}

function removeAbandoned(parent: string): void {
  for (const name of namesIn(parent).filter((name) => name.startsWith(PREFIX))) {
    const modified = statSync(join(parent, name), { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
    if (Date.now() - modified > ABANDONED_AFTER_MS) rmSync(join(parent, name), { recursive: true, force: true });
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
