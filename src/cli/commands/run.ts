import { prepareFile } from "../../api/private-file.ts";
import { run } from "../../api/run.ts";
import { fail } from "../../diagnostics/diagnostic.ts";
import { APPLY_FLAGS, askApproval, keepReport } from "../applying.ts";
import { defineCommand } from "../command.ts";
import { openView, projectOptions } from "../operation.ts";
import { READING_FLAGS, VIEW_FLAGS, WORK_FLAGS } from "../operation-flags.ts";
import { LOCK_FLAGS } from "../shared-flags.ts";

export const command = defineCommand({
  usage: "ADDRESS",
  arguments: [1, 1],
  description:
    "Runs a provisioner that has when = manual, or one instance of it, against the current state. It shows what it will do and asks. It holds the lock, goes in the batches of the rollout over its machines, and changes nothing in the state.",
  flags: {
    ...APPLY_FLAGS,
    rollout: { kind: "boolean", default: true, help: "Run everywhere at once, with no batches or gates." },
    ...READING_FLAGS,
    ...WORK_FLAGS,
    ...LOCK_FLAGS,
    ...VIEW_FLAGS,
  },
  examples: [
    ["stemform run provisioner.restart", "Restart a cluster, batch by batch"],
    [
      "stemform run -auto-approve -var name=nightly 'module.db.provisioner.backup[0]'",
      "One instance, from a scheduled job",
    ],
  ],
  async run(invocation): Promise<number> {
    const { flags, args } = invocation;
    const view = await openView(invocation);
    if (flags.json && !flags["auto-approve"])
      fail("Auto-approve required", "With -json nobody can be asked. Add -auto-approve.");
    if (flags.report !== undefined) prepareFile(flags.report, "report");
    const result = await run({
      ...projectOptions(invocation, view),
      address: args[0] ?? "",
      rollout: flags.rollout,
      async approve(planned) {
        await view.planned(planned);
        return flags["auto-approve"] || askApproval(invocation, "Do you want to run this", "Add -auto-approve.");
      },
    });
    view.ran(result);
    await keepReport(view, result.record, flags.report);
    return result.ok ? 0 : 1;
  },
});
