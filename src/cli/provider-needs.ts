import { readConfiguration } from "../api/configuration.ts";
import { selectBackend } from "../backends/select.ts";
import { currentWorkspace } from "../backends/workspace.ts";
import type { ModuleTree } from "../config/model.ts";
import { type Diagnostics, throwIfErrors } from "../diagnostics/diagnostic.ts";
import type { Place } from "../install/place.ts";
import type { State } from "../state/model.ts";
import type { Invocation } from "./command.ts";
import { variableFlags } from "./operation.ts";

/** The two things that can need a provider. */
export async function readProviderNeeds(
  place: Place & Pick<Invocation, "given">,
): Promise<{ root: ModuleTree; state: State }> {
  const { workingDirectory, dataDirectory, environment } = place;
  const diagnostics: Diagnostics = [];
  const { root } = readConfiguration(place, diagnostics, { variableFlags: variableFlags(place) });
  throwIfErrors(diagnostics);
  const backend = await selectBackend({ module: root.module, workingDirectory, dataDirectory, environment });
  return { root, state: await backend.read(currentWorkspace(dataDirectory, environment)) };
}
