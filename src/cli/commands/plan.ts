import { existsSync } from "node:fs";
import { plan } from "../../api/plan.ts";
import { shellWord } from "../../render/text.ts";
import { defineCommand } from "../command.ts";
import { openView, planningOptions } from "../operation.ts";
import { MODE_FLAGS, OPERATION_FLAGS, REFRESH_FLAGS } from "../operation-flags.ts";

export const command = defineCommand({
  description:
    "Shows what an apply would do: the changes to resources, each run with its reason, the undos, and the batches of each rollout. It changes nothing.",
  flags: {
    out: { kind: "string", value: "FILE", help: "Save the plan for apply. The file may hold secrets." },
    "detailed-exitcode": { kind: "boolean", help: "Exit with 0 for no changes, 1 for an error and 2 for changes." },
    "require-hosts": { kind: "boolean", help: "Make a host that cannot be read for drift an error." },
    ...MODE_FLAGS,
    ...REFRESH_FLAGS,
    ...OPERATION_FLAGS,
    "generate-config-out": {
      kind: "string",
      value: "FILE",
      help: "Write the resource blocks that imports lack to this new file.",
    },
  },
  examples: [
    ["stemform plan -var nodes=5", "See what growing to five nodes would do"],
    ["stemform plan -out=release.plan", "Save a plan, to apply exactly that later"],
    ["stemform plan -detailed-exitcode -require-hosts", "Look for drift and dead hosts, from a scheduled job"],
    ["stemform plan -replace='provisioner.join[2]'", "Plan to repeat one run"],
  ],
  async run(invocation): Promise<number> {
    const {
      out,
      "generate-config-out": generated,
      "detailed-exitcode": detailed,
      "require-hosts": requireHosts,
    } = invocation.flags;
    const view = await openView(invocation);
    const result = await plan({
      ...planningOptions(invocation, view),
      requireHosts,
      out: out || undefined,
      generateConfigOut: generated || undefined,
    });
    await view.planned(result);
    if (generated && result.plan?.generated?.length && existsSync(generated))
      view.remark(
        `Generated configuration is in ${generated}. ${result.ok ? "Review it before you apply." : "Mend it there, and plan again without -generate-config-out."}`,
      );
    if (!result.ok) return 1;
    if (out && result.hasChanges && !invocation.automated) {
      view.remark(
        `Saved the plan to: ${out}\n\nTo perform exactly these actions:\n    stemform apply ${shellWord(out)}`,
      );
    }
    return detailed && result.hasChanges ? 2 : 0;
  },
});
