import { mkdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { unpackArchive } from "../archive.ts";
import { namesIn, writeAtomically } from "../files.ts";
import type { Environment } from "../place.ts";
import { withStaging } from "../staging.ts";
import { forEachProvider } from "./choose.ts";
import { fetchArchive } from "./fetch-package.ts";
import { lockFor } from "./layout.ts";
import type { Lock } from "./lock-file.ts";
import { hashPackage } from "./package-hash.ts";
import { type PlatformJob, releasesOf } from "./platforms.ts";
import type { Requirement } from "./requirements.ts";

const ARCHIVE_NAME = /^terraform-provider-[^_]+_([^_]+)_([^_]+_[^_]+)\.zip$/;

/** Puts release archives under `root`, with the JSON indexes that make it a network mirror when it is served. */
export async function fillMirror(
  root: string,
  requirements: readonly Requirement[],
  locks: readonly Lock[],
  job: PlatformJob,
): Promise<void> {
  const { place, reporter } = job.installer;
  await forEachProvider(requirements, "Cannot download provider release", async (requirement) => {
    /** By file name. */
    const hashes = new Map<string, string>();
    for await (const release of releasesOf(requirement, lockFor(locks, requirement.source, place.dataDirectory), job)) {
      const { source, version, found, search } = release;
      const directory = join(root, source.host, source.namespace, source.type);
      const name = `terraform-provider-${source.type}_${version}_${search.platform}.zip`;
      await withStaging(root, async (staging) => {
        const { archive, hash } = await fetchArchive(found, release, staging, search, reporter);
        mkdirSync(directory, { recursive: true });
        renameSync(archive, join(directory, name));
        hashes.set(name, hash);
      });
      await writeIndexes(directory, hashes, place.environment);
    }
  });
}

/** Lists every archive in the folder, also those that another project put there. */
async function writeIndexes(directory: string, hashes: Map<string, string>, environment: Environment): Promise<void> {
  const versions = new Map<string, Record<string, object>>();
  for (const name of namesIn(directory)) {
    const [, version, platform] = ARCHIVE_NAME.exec(name) ?? [];
    if (!version || !platform) continue;
    const hash = hashes.get(name) ?? (await hashArchive(directory, name, environment));
    hashes.set(name, hash);
    versions.set(version, { ...versions.get(version), [platform]: { hashes: [hash], url: name } });
  }
  const write = (name: string, json: object): void =>
    writeAtomically(join(directory, `${name}.json`), JSON.stringify(json, null, 2));
  for (const [version, archives] of versions) write(version, { archives });
  write("index", { versions: Object.fromEntries([...versions.keys()].map((version) => [version, {}])) });
}

function hashArchive(directory: string, name: string, environment: Environment): Promise<string> {
  return withStaging(directory, async (staging) => {
    await unpackArchive(join(directory, name), "zip", join(staging, "package"));
    return hashPackage(join(staging, "package"), environment);
  });
}
