import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { join, relative } from "node:path";
import { connectBackend } from "../backends/select.ts";
import { IMPLICIT_LOCAL } from "../backends/settings.ts";
import { DEFAULT_WORKSPACE } from "../backends/store.ts";
import { fail, messageOf } from "../diagnostics/diagnostic.ts";
import type { ScratchState } from "../engine/testing/model.ts";
import type { Place } from "./place.ts";

/** A local state with its journal, in a private folder, so that even a kill leaves a record of what a test made. */
export function scratchState(place: Place): ScratchState {
  const folder = newFolder(join(place.dataDirectory, "stemform", "tests"));
  const statePath = join(folder, "terraform.tfstate");
  return {
    place: relative(place.workingDirectory, statePath),
    async open() {
      const backend = await connectBackend(IMPLICIT_LOCAL, { ...place, statePath, backupPath: "-" });
      const { signal } = new AbortController();
      return backend.open(DEFAULT_WORKSPACE, { lock: true, lockTimeoutMs: 0, operation: "apply", signal });
    },
    discard: () => rmSync(folder, { recursive: true, force: true }),
  };
}

function newFolder(parent: string): string {
  try {
    mkdirSync(parent, { recursive: true });
    return mkdtempSync(join(parent, "state-"));
  } catch (cause) {
    return fail(
      "Cannot keep the test's state",
      `${messageOf(cause)}. Set TF_DATA_DIR to a folder that can be written.`,
    );
  }
}
