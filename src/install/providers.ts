import { BUILTIN_PROVIDER, formatSource, providerId } from "../addresses/provider.ts";
import { type Diagnostics, fail, warning } from "../diagnostics/diagnostic.ts";
import { isBuiltin } from "../providers/builtin/catalog.ts";
import { reattachedPlugins } from "../providers/process/reattach.ts";
import type { Installer } from "./installer.ts";
import { PLATFORM } from "./place.ts";
import { chooseOffer, forEachProvider, lockedSource } from "./providers/choose.ts";
import { acceptedHash, installPackage, type Selection } from "./providers/fetch-package.ts";
import { installedDirectory, lockFor, packageDirectory } from "./providers/layout.ts";
import { LOCK_FILE, type Lock, readLocks, sameLocks, writeLocks } from "./providers/lock-file.ts";
import { movedToOpenTofu } from "./providers/registry-move.ts";
import { checkLockedVersion, type Requirement } from "./providers/requirements.ts";
import type { Search } from "./providers/suppliers.ts";
import { linkIntoPlace } from "./staging.ts";
import { canonicalConstraints, normalVersion } from "./versions.ts";

export interface ProviderOptions {
  readonly upgrade: boolean;
  readonly readonlyLockFile: boolean;
  /** Lock under OpenTofu's registry what is locked under HashiCorp's. */
  readonly moveToOpenTofu: boolean;
  /** For when the state was not read, so that an entry may be needed without our knowing. */
  readonly keepUnrequired: boolean;
  /** Absolute. */
  readonly pluginDirectories: readonly string[];
}

type Job = Search & Pick<Installer, "reporter"> & ProviderOptions;

/** Installs what is required and brings the lock file up to date. After an error the lock file is as it was. */
export async function installProviders(
  installer: Installer,
  requirements: readonly Requirement[],
  options: ProviderOptions,
  diagnostics: Diagnostics,
): Promise<"created" | "changed" | "untouched"> {
  const { place, reporter, config } = installer;
  const job: Job = { ...installer, ...options, platform: PLATFORM, diagnostics };
  const written = readLocks(place.workingDirectory);
  const before = options.moveToOpenTofu ? movedToOpenTofu(written, requirements, reporter, diagnostics) : written;
  const attached = reattachedPlugins(place.environment);
  const needed = requirements.filter(({ source }) => {
    if (attached.has(providerId(source))) {
      const detail = `${formatSource(source)} is not installed, because TF_REATTACH_PROVIDERS names it.`;
      diagnostics.push(warning("Unmanaged providers are in effect", detail));
      return false;
    }
    const override = config.overrides.get(providerId(source));
    if (override !== undefined) {
      const detail = `${formatSource(source)} is taken from ${override}, whatever the lock file says.`;
      diagnostics.push(warning("Provider development overrides are in effect", detail));
    } else if (isBuiltin(source) && providerId(source) !== providerId(BUILTIN_PROVIDER)) {
      reporter.line(`- ${source.namespace}/${source.type} is built in`);
    }
    return override === undefined && !isBuiltin(source);
  });
  const unlocked = needed.find(({ source }) => !lockFor(before, source, place.dataDirectory));
  if (options.readonlyLockFile && unlocked) {
    const problem = `${LOCK_FILE} has no entry for ${formatSource(unlocked.source)}.`;
    fail("Provider dependency changes detected", `${problem} Run init without -lockfile=readonly.`, unlocked.range);
  }
  const installed = await forEachProvider(needed, "Failed to install provider", (requirement) =>
    installOne(requirement, lockFor(before, requirement.source, place.dataDirectory), job),
  );
  // The entries of built-in and overridden providers are the stock tools' business.
  const required = new Set(requirements.map(({ source }) => providerId(source)));
  const kept = before.filter(({ source }) => options.keepUnrequired || required.has(providerId(source)));
  const after = [...new Map([...kept, ...installed].map((lock) => [formatSource(lock.source), lock])).values()];
  if (sameLocks(written, after)) return "untouched";
  if (options.readonlyLockFile) {
    if (kept.length < before.length) {
      const problem = `${LOCK_FILE} lists providers that are no longer required.`;
      fail("Provider dependency changes detected", `${problem} Run init without -lockfile=readonly.`);
    }
    diagnostics.push(warning("Provider lock file not updated", "It lacks checksums that init would have added."));
    return "untouched";
  }
  writeLocks(place.workingDirectory, after);
  return before.length === 0 ? "created" : "changed";
}

async function installOne(requirement: Requirement, lock: Lock | undefined, job: Job): Promise<Lock> {
  const constraints = canonicalConstraints(requirement.constraints);
  const name = `${requirement.source.namespace}/${requirement.source.type}`;
  const pinned = job.upgrade ? undefined : lock;
  const finish = ({ source, version, lockedHashes }: Selection, hashes: readonly string[]): Lock => ({
    source,
    version,
    constraints,
    hashes: [...lockedHashes, ...hashes],
  });
  if (pinned) {
    checkLockedVersion(pinned, requirement);
    const selection = { source: pinned.source, version: pinned.version, lockedHashes: pinned.hashes };
    const hash = await reuse(selection, true, job);
    if (hash) return finish(selection, [hash]);
  } else {
    job.reporter.line(
      `- Finding ${constraints ? `${name} versions matching "${constraints}"` : `latest version of ${name}`}...`,
    );
  }
  const offer = await chooseOffer(requirement, lock, pinned?.version, job);
  const version = normalVersion(offer.version) ?? offer.version;
  const source = lockedSource(requirement, lock, offer);
  const selection = { source, version, lockedHashes: lock?.version === version ? lock.hashes : [] };
  const hash = pinned ? undefined : await reuse(selection, lock?.version === version, job);
  if (hash) return finish(selection, [hash]);
  job.reporter.line(`- Installing ${name} v${version}...`);
  const { hashes, assurance } = await installPackage(await offer.package(), selection, job, job.reporter);
  job.reporter.line(`- Installed ${name} v${version} (${assurance})`);
  return finish(selection, hashes);
}

/** A copy that is already here is trusted only as far as the lock file vouches for it. */
async function reuse(selection: Selection, locked: boolean, job: Job): Promise<string | undefined> {
  const { source, version, lockedHashes } = selection;
  const label = `${source.namespace}/${source.type} v${version}`;
  const target = installedDirectory(job.place.dataDirectory, source, version);
  const present = locked ? await acceptedHash(target, selection, job) : undefined;
  if (present) {
    job.reporter.line(`- Using previously-installed ${label}`);
    return present;
  }
  const { pluginCache, cacheMayBreakLockFile } = job.config;
  if (pluginCache === undefined || (lockedHashes.length === 0 && !cacheMayBreakLockFile)) return undefined;
  const directory = packageDirectory(pluginCache, source, version);
  const cached = await acceptedHash(directory, selection, job);
  if (!cached) return undefined;
  if (directory !== target) linkIntoPlace(directory, target);
  job.reporter.line(`- Using ${label} from the shared cache directory`);
  return cached;
}
