import { loadModule } from "../config/load.ts";
import { diskReader } from "../config/reader.ts";
import { type Diagnostics, throwIfErrors } from "../diagnostics/diagnostic.ts";
import { configurationJson, loneModuleJson } from "../render/json/configuration.ts";
import { stringifyJson } from "../values/json.ts";
import { readConfiguration } from "./configuration.ts";
import type { Options } from "./options.ts";
import type { Place } from "./place.ts";
import { requiredSources } from "./plan-json.ts";
import { openProviders } from "./providers.ts";
import { loadSchemas } from "./schemas.ts";

/** What `show -config -json` prints. */
export async function configurationJsonText(place: Place, options: Options): Promise<string> {
  const diagnostics: Diagnostics = [];
  const configuration = readConfiguration(place, diagnostics, options);
  throwIfErrors(diagnostics);
  const providers = openProviders(place);
  try {
    return stringifyJson(
      configurationJson(configuration, await loadSchemas(providers, requiredSources(configuration.root))),
    );
  } finally {
    await providers.close();
  }
}

/** What `show -module=DIR -json` prints. */
export function moduleJsonText({ workingDirectory }: Place, directory: string): string {
  const diagnostics: Diagnostics = [];
  const module = loadModule(directory, diskReader(workingDirectory), diagnostics);
  throwIfErrors(diagnostics);
  return stringifyJson(loneModuleJson(module));
}
