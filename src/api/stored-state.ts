import { currentWorkspace, selectBackend } from "../backends/select.ts";
import { loadModule } from "../config/load.ts";
import { diskReader } from "../config/reader.ts";
import { type Diagnostics, hasErrors } from "../diagnostics/diagnostic.ts";
import type { State } from "../state/model.ts";
import type { Place } from "./place.ts";

/** The current state, without a lock. It can be read even while the configuration is broken. */
export async function readStoredState(place: Place, statePath?: string): Promise<State> {
  const { workingDirectory, dataDirectory, environment } = place;
  const problems: Diagnostics = [];
  const root = loadModule(".", diskReader(workingDirectory), problems);
  const module = hasErrors(problems) && !root.backend ? undefined : root;
  const backend = await selectBackend({ module, workingDirectory, dataDirectory, environment, statePath });
  return backend.read(currentWorkspace(dataDirectory, environment));
}
