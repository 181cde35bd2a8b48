import { resolve } from "node:path";
import type { Options } from "./options.ts";

/** Where a project is. Both paths are absolute. */
export interface Place {
  readonly workingDirectory: string;
  readonly dataDirectory: string;
  readonly environment: NodeJS.ProcessEnv;
}

export function placeOf({ directory = ".", environment = process.env }: Options): Place {
  const workingDirectory = resolve(directory);
  const dataDirectory = resolve(workingDirectory, environment.TF_DATA_DIR || ".terraform");
  return { workingDirectory, dataDirectory, environment };
}
