import { relative, resolve } from "node:path";
import { DEFAULT_TEST_DIRECTORY } from "../config/tests/load.ts";
import { fail } from "../diagnostics/diagnostic.ts";
import { isDirectory, isInside } from "../install/files.ts";
import type { Place } from "./place.ts";

/** What `-test-directory` names, as a path from the working directory. */
export function testDirectoryFrom({ workingDirectory }: Place, given: string | undefined): string {
  if (given === undefined) return DEFAULT_TEST_DIRECTORY;
  const absolute = resolve(workingDirectory, given);
  if (!isInside(workingDirectory, absolute))
    fail("Invalid testing directory", `-test-directory must name a folder within the root module's, not "${given}".`);
  if (given !== DEFAULT_TEST_DIRECTORY && !isDirectory(absolute))
    fail("Invalid testing directory", `-test-directory names "${given}", which is not a folder.`);
  return relative(workingDirectory, absolute) || ".";
}
