import { formatSource } from "../../addresses/provider.ts";
import { withStaging } from "../staging.ts";
import { canonicalConstraints } from "../versions.ts";
import { forEachProvider } from "./choose.ts";
import { fetchArchive } from "./fetch-package.ts";
import { lockFor } from "./layout.ts";
import { type Lock, sameLocks, writeLocks } from "./lock-file.ts";
import { hashPackage } from "./package-hash.ts";
import { type PlatformJob, type Release, releasesOf } from "./platforms.ts";
import type { Requirement } from "./requirements.ts";

/** Adds each platform's checksums to the lock file, and installs nothing. Resolves to whether the file changed. */
export async function lockPlatforms(
  requirements: readonly Requirement[],
  before: readonly Lock[],
  job: PlatformJob,
): Promise<boolean> {
  const { dataDirectory, workingDirectory } = job.installer.place;
  const locked = await forEachProvider(
    requirements,
    "Could not retrieve providers for locking",
    async (requirement) => {
      const constraints = canonicalConstraints(requirement.constraints);
      let lock = lockFor(before, requirement.source, dataDirectory);
      for await (const release of releasesOf(requirement, lock, job)) {
        const hashes = [...(lock?.hashes ?? []), ...(await hashesOf(release, job))];
        lock = { source: release.source, version: release.version, constraints, hashes };
      }
      return lock ?? [];
    },
  );
  const after = [...new Map([...before, ...locked.flat()].map((lock) => [formatSource(lock.source), lock])).values()];
  if (sameLocks(before, after)) return false;
  writeLocks(workingDirectory, after);
  return true;
}

async function hashesOf(release: Release, { installer }: PlatformJob): Promise<string[]> {
  const { found, search } = release;
  if (found.kind === "directory") return [await hashPackage(found.path, search.place.environment)];
  const { hash } = await withStaging(installer.place.dataDirectory, (staging) =>
    fetchArchive(found, release, staging, search, installer.reporter),
  );
  return [hash, ...(found.kind === "download" ? found.vouched : [])];
}
