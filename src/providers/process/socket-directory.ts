import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** A socket's path may have about 100 bytes. */
const LONGEST_TEMPORARY_PATH = 60;

/** A new private folder whose path leaves room for the name of a socket. */
export function makeSocketDirectory(preferredParent = tmpdir()): string {
  const parent = Buffer.byteLength(preferredParent) > LONGEST_TEMPORARY_PATH ? "/tmp" : preferredParent;
  return mkdtempSync(join(parent, "stemform-plugin-"));
}
