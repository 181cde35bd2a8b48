import {
  accessSync,
  closeSync,
  constants,
  fchmodSync,
  fstatSync,
  mkdirSync,
  openSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, resolve } from "node:path";
import { fail, messageOf } from "../diagnostics/diagnostic.ts";

/** For a file that is written after the work: makes its folder, and fails now if it could not be written then. */
export function prepareFile(path: string, what: string): void {
  const absolute = resolve(path);
  try {
    mkdirSync(dirname(absolute), { recursive: true });
    const present = statSync(absolute, { throwIfNoEntry: false });
    if (present?.isDirectory()) throw new Error("it is a folder");
    accessSync(present ? absolute : dirname(absolute), constants.W_OK);
  } catch (cause) {
    fail(`Cannot write the ${what}`, `"${path}" cannot be written: ${messageOf(cause)}. Name another file.`);
  }
}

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
