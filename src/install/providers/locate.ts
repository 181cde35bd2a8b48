import { closeSync, openSync, readSync } from "node:fs";
import { formatSource, type ProviderSource, providerId } from "../../addresses/provider.ts";
import { fail, messageOf } from "../../diagnostics/diagnostic.ts";
import type { InstalledPlugin } from "../../providers/catalog.ts";
import { readCliConfig } from "../cli-config.ts";
import type { Place } from "../place.ts";
import { executableIn, installedDirectory } from "./layout.ts";
import { LOCK_FILE, type Lock } from "./lock-file.ts";
import { hashPackage } from "./package-hash.ts";

const NOT_INSTALLED = "Required plugins are not installed";

/** Finds a plugin that init installed, and checks it against the lock file before it is ever run. */
export async function locatePlugin(
  place: Place,
  source: ProviderSource,
  lock: Lock | undefined,
): Promise<InstalledPlugin> {
  const name = formatSource(lock?.source ?? source);
  const override = readCliConfig(place).overrides.get(providerId(source));
  if (override !== undefined) {
    const missing = `dev_overrides names ${override} for ${name}, but it has no terraform-provider-${source.type}.`;
    return { executable: executableIn(override, source) ?? fail(NOT_INSTALLED, missing), fingerprint: undefined };
  }
  if (!lock) {
    fail("Inconsistent dependency lock file", `${LOCK_FILE} selects no version of ${name}. Run "stemform init".`);
  }
  const directory = installedDirectory(place.dataDirectory, lock.source, lock.version);
  const executable =
    executableIn(directory, source) ?? fail(NOT_INSTALLED, `${name} ${lock.version} is missing. Run "stemform init".`);
  const hash = await hashPackage(directory, place.environment).catch((cause) =>
    fail(NOT_INSTALLED, `${name} ${lock.version} cannot be read: ${messageOf(cause)}. Run "stemform init".`),
  );
  if (lock.hashes.length > 0 && !lock.hashes.includes(hash)) {
    const problem = `The installed ${name} ${lock.version} matches none of the checksums in ${LOCK_FILE}.`;
    fail(NOT_INSTALLED, `${problem} Run "stemform init" to install it again.`);
  }
  return { executable, fingerprint: isScript(executable) ? undefined : hash };
}

/** A script runs code that the package's hash does not cover. */
function isScript(path: string): boolean {
  const start = Buffer.alloc(2);
  const file = openSync(path, "r");
  try {
    readSync(file, start, 0, start.length, 0);
  } finally {
    closeSync(file);
  }
  return start.toString() === "#!";
}
