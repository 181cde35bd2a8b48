// Where packages lie in .terraform/providers, in a plugin cache and in an unpacked mirror, as the stock tools have it.
import { join } from "node:path";
import { type ProviderSource, providerId } from "../../addresses/provider.ts";
import { isDirectory, namesIn } from "../files.ts";
import { PLATFORM } from "../place.ts";
import type { Lock } from "./lock-file.ts";

export function packageDirectory(
  root: string,
  { host, namespace, type }: ProviderSource,
  version: string,
  platform = PLATFORM,
): string {
  return join(root, host, namespace, type, version, platform);
}

export function installedDirectory(dataDirectory: string, source: ProviderSource, version: string): string {
  return packageDirectory(join(dataDirectory, "providers"), source, version);
}

export function executableIn(directory: string, { type }: ProviderSource): string | undefined {
  const stem = `terraform-provider-${type}`;
  return namesIn(directory)
    .filter((name) => name === stem || name.startsWith(`${stem}_`) || name.startsWith(`${stem}.`))
    .map((name) => join(directory, name))
    .find((path) => !isDirectory(path));
}

/** A lock file may list a provider under both public registries. The one that is installed counts. */
export function lockFor(locks: readonly Lock[], source: ProviderSource, dataDirectory: string): Lock | undefined {
  const matches = locks.filter((lock) => providerId(lock.source) === providerId(source));
  if (matches.length < 2) return matches[0];
  const installed = matches.filter((lock) => isDirectory(installedDirectory(dataDirectory, lock.source, lock.version)));
  const candidates = installed.length > 0 ? installed : matches;
  return candidates.find((lock) => lock.source.host === source.host) ?? candidates[0];
}
