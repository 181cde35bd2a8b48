import { resolve } from "node:path";
import { followLinks } from "../config/links.ts";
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
  // Without links, so that ".." leads where it would after -chdir.
  const workingDirectory = followLinks(resolve(directory), ".");
  if (!isDirectory(workingDirectory)) {
    fail("Invalid option value", `directory names ${workingDirectory}, which is not a folder.`);
  }
  const dataDirectory = resolve(workingDirectory, environment.TF_DATA_DIR || ".terraform");
  return { workingDirectory, dataDirectory, environment };
}
