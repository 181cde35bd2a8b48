import { closeSync, fchmodSync, fstatSync, openSync, writeFileSync } from "node:fs";
import { fail, messageOf } from "../diagnostics/diagnostic.ts";

/** Leaves the file readable by its owner alone, also when it was there before. */
export function writePrivateFile(path: string, content: string | Uint8Array, what: string): void {
  try {
    const descriptor = openSync(path, "w", 0o600);
    try {
      if (fstatSync(descriptor).isFile()) fchmodSync(descriptor, 0o600);
      writeFileSync(descriptor, content);
    } finally {
      closeSync(descriptor);
    }
  } catch (cause) {
    fail(`Failed to write the ${what}`, messageOf(cause));
  }
}
