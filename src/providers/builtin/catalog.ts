import { BUILTIN_PROVIDER, type ProviderSource, providerId, TERRAFORM_REGISTRY } from "../../addresses/provider.ts";
import type { Provider } from "../../engine/ports/provider.ts";
import { TERRAFORM_FUNCTIONS } from "./functions.ts";
import { NULL_DATA_SOURCE, NULL_RESOURCE } from "./null.ts";
import { assembleProvider } from "./provider.ts";
import { type ReadRemoteState, remoteState } from "./remote-state.ts";
import { TERRAFORM_DATA } from "./terraform-data.ts";

const NULL_PROVIDER = `${TERRAFORM_REGISTRY}/hashicorp/null`;

/** Whether the provider needs no plugin. */
export function isBuiltin(source: ProviderSource): boolean {
  const id = providerId(source);
  return id === NULL_PROVIDER || id === providerId(BUILTIN_PROVIDER);
}

export function builtinProvider(
  source: ProviderSource,
  { readRemoteState }: { readonly readRemoteState?: ReadRemoteState | undefined } = {},
): Provider | undefined {
  if (!isBuiltin(source)) return undefined;
  if (providerId(source) === NULL_PROVIDER) {
    return assembleProvider({
      resources: new Map([["null_resource", NULL_RESOURCE]]),
      data: new Map([["null_data_source", NULL_DATA_SOURCE]]),
    });
  }
  return assembleProvider({
    resources: new Map([["terraform_data", TERRAFORM_DATA]]),
    data: new Map([["terraform_remote_state", remoteState(readRemoteState)]]),
    functions: TERRAFORM_FUNCTIONS,
  });
}
