import { APPLY_FLAGS, runApply } from "../applying.ts";
import { defineCommand } from "../command.ts";
import { OPERATION_FLAGS, REFRESH_FLAGS } from "../operation-flags.ts";

export const command = defineCommand({
  description: 'Undoes the runs and destroys the resources, in reverse order. The same as "apply -destroy".',
  flags: { ...APPLY_FLAGS, ...REFRESH_FLAGS, ...OPERATION_FLAGS },
  examples: [
    ["stemform destroy", "Take everything down"],
    ["stemform destroy -target=module.workers", "Take one module down, and what depends on it"],
  ],
  run: (invocation) => runApply(invocation, { mode: "destroy" }),
});
