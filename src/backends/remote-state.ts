import { fail } from "../diagnostics/diagnostic.ts";
import { isBlank } from "../state/edit.ts";
import type { State } from "../state/model.ts";
import { isMapping, type Value } from "../values/value.ts";
import { connectBackend } from "./select.ts";
import { chooseBackend, givenIn } from "./settings.ts";
import type { Surroundings } from "./store.ts";
import { checkedWorkspace } from "./workspace.ts";

/** The arguments of a `terraform_remote_state`, unmarked. */
export interface RemoteStateRequest {
  readonly backend: string;
  readonly config: Value;
  readonly workspace: string;
}

export async function readRemoteState(request: RemoteStateRequest, surroundings: Surroundings): Promise<State> {
  const { config, workspace } = request;
  if (config.kind !== "null" && !isMapping(config)) {
    fail("Invalid backend configuration", '"config" must be an object of the backend\'s arguments.');
  }
  const { workingDirectory, dataDirectory, environment, notice } = surroundings;
  const choice = chooseBackend(request.backend, givenIn(config));
  const backend = await connectBackend(choice, { workingDirectory, dataDirectory, environment, notice });
  const state = await backend.read(checkedWorkspace(workspace));
  if (state.lineage === "" && isBlank(state)) {
    fail("Unable to find remote state", `There is no state at ${backend.placeOf(workspace)}.`);
  }
  return state;
}
