import { loadConfiguration } from "../config/load.ts";
import type { Configuration } from "../config/model.ts";
import { diskReader } from "../config/reader.ts";
import type { Diagnostics } from "../diagnostics/diagnostic.ts";
import { installedModules } from "../install/installed.ts";
import type { Place } from "./place.ts";

/** The root module and all that it calls, as installed. */
export function readConfiguration(
  { workingDirectory, dataDirectory }: Pick<Place, "workingDirectory" | "dataDirectory">,
  diagnostics: Diagnostics,
): Configuration {
  return loadConfiguration(
    { reader: diskReader(workingDirectory), locate: installedModules(dataDirectory, workingDirectory) },
    diagnostics,
  );
}
