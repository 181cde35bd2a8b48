import { currentWorkspace, selectBackend } from "../backends/select.ts";
import type { State } from "../state/model.ts";
import { backendModule } from "./backend-module.ts";
import type { Place } from "./place.ts";

/** The current state, without a lock. It can be read even while the configuration is broken. */
export async function readStoredState(place: Place, statePath?: string): Promise<State> {
  const { workingDirectory, dataDirectory, environment } = place;
  const module = backendModule(place);
  const backend = await selectBackend({ module, workingDirectory, dataDirectory, environment, statePath });
  return backend.read(currentWorkspace(dataDirectory, environment));
}
