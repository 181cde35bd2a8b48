import { formatInstance } from "../../addresses/address.ts";
import { fail } from "../../diagnostics/diagnostic.ts";
import { forgetInstances } from "../../state/forget.ts";
import { defineCommand } from "../command.ts";
import {
  EDIT_FLAGS,
  instancesIn,
  locateState,
  notInState,
  requireState,
  targetArgument,
  withOpenState,
} from "../state-access.ts";

export const command = defineCommand({
  usage: "ADDRESS...",
  arguments: [1, Number.POSITIVE_INFINITY],
  description: "Forgets instances, and the named runs on them. Nothing is destroyed or undone.",
  flags: { ...EDIT_FLAGS, "dry-run": { kind: "boolean", help: "Only list what would be forgotten." } },
  examples: [
    ["stemform state rm aws_instance.web", "Stop managing these machines"],
    ["stemform state rm 'provisioner.join[2]'", "Forget one run, so that its undo never happens"],
  ],
  async run(invocation) {
    const { args, flags, terminal } = invocation;
    const targets = args.map(targetArgument);
    const location = await locateState(invocation, flags);
    await withOpenState(invocation, location, { operation: "state-rm", datedBackup: true }, async (open) => {
      const state = requireState(open.state, location);
      const instances = new Map(state.instances);
      const named = targets.flatMap((target) => instancesIn(state, target).map(({ address }) => address));
      const forgotten = forgetInstances(instances, named).map(formatInstance);
      if (flags["dry-run"]) {
        return terminal.print(
          forgotten.map((name) => `Would remove ${name}`).join("\n") || "Would have removed nothing.",
        );
      }
      if (forgotten.length === 0) fail("Invalid target address", targets.map(notInState).join("\n"));
      await open.replace({ ...state, instances });
      for (const name of forgotten) terminal.print(`Removed ${name}`);
      terminal.print(`Successfully removed ${forgotten.length} resource instance(s).`);
    });
    return 0;
  },
});
