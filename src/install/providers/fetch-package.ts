import { chmodSync, existsSync, realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import { formatSource, type ProviderSource } from "../../addresses/provider.ts";
import { isDirectory } from "../files.ts";
import { PLATFORM, type Reporter } from "../place.ts";
import { linkIntoPlace, moveIntoPlace, withStaging } from "../staging.ts";
import { executableIn, installedDirectory, packageDirectory } from "./layout.ts";
import { LOCK_FILE } from "./lock-file.ts";
import type { Package } from "./offer.ts";
import { hashFile, hashPackage } from "./package-hash.ts";
import type { Search } from "./suppliers.ts";

export interface Selection {
  readonly source: ProviderSource;
  readonly version: string;
  /** What the lock file has for this version. If there are any, the package must match one. */
  readonly lockedHashes: readonly string[];
}

export interface Installed {
  readonly hashes: readonly string[];
  readonly assurance: string;
}

/** The hash of the package in a folder, if there is one and the lock file allows it. */
export async function acceptedHash(
  directory: string,
  selection: Selection,
  search: Search,
): Promise<string | undefined> {
  if (!executableIn(directory, selection.source)) return undefined;
  const hash = await hashPackage(directory, search.place.environment).catch(() => undefined);
  return hash && allows(selection.lockedHashes, [hash]) ? hash : undefined;
}

function allows(wanted: readonly string[], actual: readonly string[]): boolean {
  return wanted.length === 0 || actual.some((hash) => wanted.includes(hash));
}

function checkAgainstLock({ lockedHashes }: Selection, actual: readonly string[]): void {
  if (allows(lockedHashes, actual)) return;
  throw new Error(
    `the package matches none of the checksums in ${LOCK_FILE}. If they were recorded for other platforms than ` +
      `${PLATFORM}, run "stemform providers lock". If they are of another build and you trust this one, delete the ` +
      "provider's block there and run init again",
  );
}

function requireExecutable(directory: string, source: ProviderSource): string {
  const executable = executableIn(directory, source);
  if (!executable) throw new Error(`the package has no program named terraform-provider-${source.type}`);
  return executable;
}

/** Checks a package and puts it in place. What was there stays until the new one has passed. */
export async function installPackage(
  found: Package,
  selection: Selection,
  search: Search,
  reporter: Reporter,
): Promise<Installed> {
  const { source, version } = selection;
  const { dataDirectory, environment } = search.place;
  const target = installedDirectory(dataDirectory, source, version);
  if (found.kind === "directory") {
    requireExecutable(found.path, source);
    const hashes = [await hashPackage(found.path, environment)];
    checkAgainstLock(selection, hashes);
    const real = realpathSync(found.path);
    if (!existsSync(target) || realpathSync(target) !== real) linkIntoPlace(real, target);
    return { hashes, assurance: "unauthenticated" };
  }
  const root = search.config.pluginCache ?? join(dataDirectory, "providers");
  const home = packageDirectory(root, source, version);
  return withStaging(root, async (staging) => {
    const { unpacked, hash, checksum } = await fetchArchive(found, selection, staging, search, reporter);
    const executable = requireExecutable(unpacked, source);
    if ((statSync(executable).mode & 0o100) === 0) chmodSync(executable, 0o755);
    checkAgainstLock(selection, [hash, checksum]);
    // Another project may be running the cached copy.
    const present = isDirectory(home) && (await hashPackage(home, environment).catch(() => undefined)) === hash;
    if (!present) moveIntoPlace(unpacked, home);
    if (home !== target) linkIntoPlace(home, target);
    if (found.kind !== "download") return { hashes: [hash], assurance: "unauthenticated" };
    return { hashes: [hash, ...found.vouched], assurance: found.assurance };
  });
}

export interface FetchedArchive {
  readonly archive: string;
  readonly unpacked: string;
  /** The `h1:` hash of the files. */
  readonly hash: string;
  /** The `zh:` hash of the archive. */
  readonly checksum: string;
}

/** Unpacks a download or a local archive in `staging`, and checks it against the checksums published for it. */
export async function fetchArchive(
  found: Package,
  { source, version }: Pick<Selection, "source" | "version">,
  staging: string,
  search: Search,
  reporter: Reporter,
): Promise<FetchedArchive> {
  const unpacked = join(staging, "package");
  const { archive, checksum } = await obtainArchive(found, staging, search, (received, total) =>
    reporter.progress(`${formatSource(source)} v${version}`, received, total),
  );
  const expected = found.kind === "download" ? found.expected : [];
  const damaged = new Error("the download does not match the checksum that was published for it");
  if (expected.every((hash) => hash.startsWith("zh:")) && !allows(expected, [checksum])) throw damaged;
  await (await import("../archive.ts")).unpackArchive(archive, "zip", unpacked);
  const hash = await hashPackage(unpacked, search.place.environment);
  if (!allows(expected, [hash, checksum])) throw damaged;
  return { archive, unpacked, hash, checksum };
}

async function obtainArchive(
  found: Package,
  staging: string,
  search: Search,
  progress: (received: number, total: number | undefined) => void,
): Promise<{ archive: string; checksum: string }> {
  if (found.kind !== "download") return { archive: found.path, checksum: `zh:${await hashFile(found.path)}` };
  const archive = join(staging, "package.zip");
  const { http } = await search.services();
  return { archive, checksum: `zh:${await http.download(found.url, found.authorization, archive, progress)}` };
}
