import { APPLY_FLAGS, runApply } from "../applying.ts";
import { defineCommand } from "../command.ts";
import { MODE_FLAGS, OPERATION_FLAGS, REFRESH_FLAGS } from "../operation-flags.ts";

export const command = defineCommand({
  usage: "[PLAN]",
  arguments: [0, 1],
  description:
    "Makes a plan, asks for approval and carries it out; or carries out a saved plan without asking. The checks run on every apply, also when nothing changes.",
  flags: { ...APPLY_FLAGS, ...MODE_FLAGS, ...REFRESH_FLAGS, ...OPERATION_FLAGS },
  examples: [
    ["stemform apply", "Plan, approve and apply"],
    ["stemform apply -report=run.html release.plan", "Apply a saved plan, and keep a report"],
    ["stemform apply -resume", "Continue from the provisioner that failed, and keep the machine"],
  ],
  run: (invocation) => runApply(invocation, { planFile: invocation.args[0] }),
});
