// What every command needs to know about an earlier init. Nothing here touches the network.
import { resolve } from "node:path";
import type { ProviderSource } from "../addresses/provider.ts";
import type { ModuleCall, ModuleTree } from "../config/model.ts";
import { isBuiltin } from "../providers/builtin/catalog.ts";
import type { InstalledPlugin } from "../providers/catalog.ts";
import { isDirectory } from "./files.ts";
import { type Manifest, readManifest, recordFits } from "./modules/manifest.ts";
import type { Place } from "./place.ts";
import { lockFor } from "./providers/layout.ts";
import { type Lock, readLocks } from "./providers/lock-file.ts";
import { checkLockedVersion, collectRequirements } from "./providers/requirements.ts";

export interface InstalledProviders {
  locate(source: ProviderSource): Promise<InstalledPlugin>;
  locked(source: ProviderSource): ProviderSource | undefined;
  lock(source: ProviderSource): Lock | undefined;
}

export function installedProviders(place: Place): InstalledProviders {
  let locks: readonly Lock[] | undefined;
  const lock = (source: ProviderSource): Lock | undefined => {
    locks ??= readLocks(place.workingDirectory);
    return lockFor(locks, source, place.dataDirectory);
  };
  return {
    lock,
    locked: (source) => lock(source)?.source,
    locate: async (source) => (await import("./providers/locate.ts")).locatePlugin(place, source, lock(source)),
  };
}

/** Throws if a version constraint has changed since init so that it rules out the locked version. */
export function checkLockedVersions(place: Place, root: ModuleTree): void {
  const installed = installedProviders(place);
  for (const requirement of collectRequirements(root)) {
    const lock = isBuiltin(requirement.source) ? undefined : installed.lock(requirement.source);
    if (lock) checkLockedVersion(lock, requirement);
  }
}

/** The folder of a module from elsewhere, unless it is missing or its source or version has changed since init. */
export function installedModules(
  dataDirectory: string,
  workingDirectory: string,
): (callPath: readonly string[], call: ModuleCall) => string | undefined {
  let manifest: Manifest | undefined;
  return (callPath, call) => {
    manifest ??= readManifest(dataDirectory);
    const record = manifest.get(callPath.join("."));
    const usable = record && recordFits(record, call) && isDirectory(resolve(workingDirectory, record.directory));
    return usable ? record.directory : undefined;
  };
}
