import { resolve } from "node:path";
import { fail } from "../diagnostics/diagnostic.ts";
import { isDirectory } from "../install/files.ts";
import type { Options } from "./options.ts";

/** Where a project is. Both paths are absolute. */
export interface Place {
  readonly workingDirectory: string;
  readonly dataDirectory: string;
  readonly environment: NodeJS.ProcessEnv;
}

export function placeOf({ directory = ".", environment = process.env }: Options): Place {
  const workingDirectory = resolve(directory);
  if (!isDirectory(workingDirectory)) {
    fail("Invalid option value", `directory names ${workingDirectory}, which is not a folder.`);
  }
  const dataDirectory = resolve(workingDirectory, environment.TF_DATA_DIR || ".terraform");
  return { workingDirectory, dataDirectory, environment };
}
