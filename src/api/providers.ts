import type { ProviderCatalog } from "../engine/ports/provider.ts";
import { installedProviders } from "../install/installed.ts";
import { openCatalog } from "../providers/catalog.ts";
import type { Place } from "./place.ts";

/** The built-in providers and the installed plugins. The caller closes it. */
export function openProviders(
  place: Place,
  notice?: (text: string) => void,
): ProviderCatalog & { close(): Promise<void> } {
  const { workingDirectory, dataDirectory, environment } = place;
  return openCatalog({
    workingDirectory,
    environment,
    ...installedProviders(place),
    async readRemoteState(request) {
      const { readRemoteState } = await import("../backends/remote-state.ts");
      return readRemoteState(request, { workingDirectory, dataDirectory, environment, notice });
    },
  });
}
