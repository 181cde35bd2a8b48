import { currentWorkspace } from "../backends/workspace.ts";
import { followLinks } from "../config/links.ts";
import { type LoadOptions, loadConfiguration } from "../config/load.ts";
import type { Configuration } from "../config/model.ts";
import { diskReader } from "../config/reader.ts";
import type { StaticInputs } from "../config/statics.ts";
import type { Diagnostics } from "../diagnostics/diagnostic.ts";
import { installedModules } from "../install/installed.ts";
import { diskAccess } from "./file-access.ts";
import type { Options } from "./options.ts";
import type { Place } from "./place.ts";
import { givenVariables } from "./variables.ts";

/** What a module's source or a backend's settings may read. */
export function staticInputs(place: Place, options: Options): StaticInputs {
  return {
    variables: (root, diagnostics) => givenVariables(root, place, options, diagnostics),
    workspace: () => currentWorkspace(place.dataDirectory, place.environment),
    context: () => ({ files: diskAccess(place), applying: false, planTimestamp: undefined }),
  };
}

/** The root module and all that it calls, as installed. */
export function readConfiguration(place: Place, diagnostics: Diagnostics, options: Options = {}): Configuration {
  return loadConfiguration(loadOptions(place, options), diagnostics);
}

export function loadOptions(
  place: Place,
  options: Options,
  locate: LoadOptions["locate"] = installedModules(place.dataDirectory, place.workingDirectory),
): LoadOptions {
  const reader = diskReader(place.workingDirectory);
  const locateLocal: LoadOptions["locateLocal"] = (_, directory) => followLinks(directory, place.workingDirectory);
  return { reader, locate, locateLocal, statics: staticInputs(place, options) };
}
