import { fail } from "../../diagnostics/diagnostic.ts";
import { isBlank, sameContent } from "../../state/edit.ts";
import type { State } from "../../state/model.ts";
import { defineCommand } from "../command.ts";
import { BACKEND_VARIABLE_FLAGS, LOCK_FLAGS } from "../shared-flags.ts";
import { EDIT_FLAGS, locateState, withOpenState } from "../state-access.ts";
import { readStateArgument } from "../state-file-argument.ts";

export const command = defineCommand({
  usage: "FILE",
  arguments: [1, 1],
  description: 'Replaces the state with a file, or with standard input for "-". It refuses an older or unrelated one.',
  flags: {
    ...LOCK_FLAGS,
    "ignore-remote-version": EDIT_FLAGS["ignore-remote-version"],
    force: { kind: "boolean", help: "Replace a newer, unrelated or damaged state too." },
    ...BACKEND_VARIABLE_FLAGS,
  },
  examples: [["stemform state push errored.tfstate", "Store a state that an apply could not save"]],
  async run(invocation) {
    const { args, flags, terminal } = invocation;
    const state = await readStateArgument(args[0] ?? "");
    const options = { operation: "state-push", datedBackup: true, restoring: { state, overDamage: flags.force } };
    await withOpenState(invocation, await locateState(invocation), options, async (open) => {
      if (open.restored) return terminal.print("Restored, together with what the interrupted apply had journaled.");
      const objection = flags.force ? undefined : objectionTo(state, open.state);
      if (objection) fail("Failed to write state", `${objection} To replace it anyway, pass -force.`);
      await open.replace(state);
    });
    return 0;
  },
});

function objectionTo(pushed: State, stored: State): string | undefined {
  if (isBlank(stored)) return undefined;
  if (pushed.lineage && stored.lineage && pushed.lineage !== stored.lineage) {
    return `The file has lineage ${pushed.lineage}, and the stored state is an unrelated one with lineage ${stored.lineage}.`;
  }
  if (pushed.serial < stored.serial) {
    return `The file has serial ${pushed.serial}, and the stored state is newer, with serial ${stored.serial}.`;
  }
  if (pushed.serial === stored.serial && !sameContent(pushed, stored)) {
    return `The stored state differs from the file but has the same serial, ${stored.serial}. Raise it in a file that you edit.`;
  }
  return undefined;
}
