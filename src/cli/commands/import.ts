import { instanceFrom } from "../../api/plan-options.ts";
import { withProject } from "../../api/project.ts";
import { type Diagnostics, hasErrors } from "../../diagnostics/diagnostic.ts";
import { importInstance } from "../../engine/commands/import.ts";
import { defineCommand } from "../command.ts";
import { openView, projectOptions } from "../operation.ts";
import { READING_FLAGS, WORK_FLAGS } from "../operation-flags.ts";
import { FOLDING_FLAGS, LOCK_FLAGS, REMOTE_VERSION_FLAGS, STATE_FLAGS } from "../shared-flags.ts";

export const command = defineCommand({
  usage: "ADDRESS ID",
  arguments: [2, 2],
  description:
    "Puts an existing object into the state, under a resource that the configuration declares. An import block does the same as part of a plan.",
  flags: {
    ...READING_FLAGS,
    ...LOCK_FLAGS,
    ...STATE_FLAGS,
    parallelism: WORK_FLAGS.parallelism,
    config: { kind: "refused", reason: 'Use "stemform -chdir=DIR import".' },
    ...FOLDING_FLAGS,
    ...REMOTE_VERSION_FLAGS,
  },
  examples: [["stemform import 'aws_instance.web[0]' i-0a1b2c3d", "Take over a machine that already exists"]],
  async run(invocation): Promise<number> {
    const [name = "", id = ""] = invocation.args;
    const address = instanceFrom(name);
    const view = await openView(invocation);
    const diagnostics: Diagnostics = [];
    await withProject(projectOptions(invocation, view), diagnostics, async (project) => {
      const context = project.context(await project.variables());
      diagnostics.push(...(await importInstance(context, await project.openState("import"), address, id)));
    });
    view.diagnostics(diagnostics);
    if (hasErrors(diagnostics)) return 1;
    view.remark(`${invocation.terminal.style.green("Import successful!")} Stemform now manages ${name}.`);
    return 0;
  },
});
