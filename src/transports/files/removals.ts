import { posix } from "node:path";
import type { Upload } from "../../engine/ports/transport.ts";
import { pathWord } from "../shell/quote.ts";
import { inCalls } from "./facts.ts";

/** The commands that delete these files. */
export function removalSteps(paths: readonly string[]): string[] {
  return inCalls(paths).map((call) => `sf_remove ${call.map((path) => pathWord(path)).join(" ")}`);
}

/** Where a source's folder has become a file, the commands that take the emptied folder out of that file's way. */
export function clearingSteps(removals: readonly string[], uploads: readonly Upload[]): string[] {
  const folders = new Set<string>();
  for (const path of removals) {
    for (let folder = posix.dirname(path); !folders.has(folder); folder = posix.dirname(folder)) folders.add(folder);
  }
  return uploads
    .filter(({ content, destination }) => folders.has(destination) && !("folder" in content))
    .map(({ destination }) => `sf_remove_empty ${pathWord(destination)}`);
}
