// What `providers lock` and `providers mirror` share: one version of a provider, fetched for several platforms.
import { BUILTIN_PROVIDER, type ProviderSource, providerId } from "../../addresses/provider.ts";
import type { Diagnostics } from "../../diagnostics/diagnostic.ts";
import { isBuiltin } from "../../providers/builtin/catalog.ts";
import type { InstallationMethod } from "../cli-config.ts";
import type { Installer } from "../installer.ts";
import { normalVersion } from "../versions.ts";
import { chooseOffer, lockedSource } from "./choose.ts";
import type { Lock } from "./lock-file.ts";
import type { Package } from "./offer.ts";
import { checkLockedVersion, type Requirement } from "./requirements.ts";
import type { Search } from "./suppliers.ts";

export interface PlatformJob {
  readonly installer: Installer;
  /** The only place to look in, whatever the CLI configuration says. */
  readonly method: InstallationMethod;
  readonly platforms: readonly string[];
  readonly diagnostics: Diagnostics;
}

export interface Release {
  readonly source: ProviderSource;
  readonly version: string;
  readonly found: Package;
  readonly search: Search;
}

/** `hashicorp/null` is built in, so it is fetched only for the sake of a stock tool that has locked it. */
export function needsPackage({ source }: Requirement, locks: readonly Lock[]): boolean {
  if (providerId(source) === providerId(BUILTIN_PROVIDER)) return false;
  return !isBuiltin(source) || locks.some((lock) => providerId(lock.source) === providerId(source));
}

/** The package for each platform in turn: of the locked version, or else of the newest that is allowed. */
export async function* releasesOf(
  requirement: Requirement,
  lock: Lock | undefined,
  { installer, method, platforms, diagnostics }: PlatformJob,
): AsyncGenerator<Release> {
  if (lock) checkLockedVersion(lock, requirement);
  const config = { ...installer.config, methods: [method] };
  let chosen = lock;
  for (const platform of platforms) {
    const search: Search = { ...installer, config, pluginDirectories: [], platform, diagnostics };
    const offer = await chooseOffer(requirement, chosen, chosen?.version, search);
    const version = normalVersion(offer.version) ?? offer.version;
    chosen ??= { source: lockedSource(requirement, lock, offer), version, constraints: "", hashes: [] };
    const { namespace, type } = chosen.source;
    installer.reporter.line(`- Fetching ${namespace}/${type} ${version} for ${platform}...`);
    const found = await offer.package();
    // The caller checks the package before the next line says that it was retrieved.
    yield { source: chosen.source, version, found, search };
    const assurance = found.kind === "download" ? found.assurance : "unauthenticated";
    installer.reporter.line(`- Retrieved ${namespace}/${type} ${version} for ${platform} (${assurance})`);
  }
}
