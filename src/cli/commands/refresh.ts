import { apply } from "../../api/apply.ts";
import { renderOutputs } from "../../render/outputs.ts";
import { defineCommand } from "../command.ts";
import { openView, planningOptions } from "../operation.ts";
import { OPERATION_FLAGS } from "../operation-flags.ts";

export const command = defineCommand({
  description:
    'Brings the state up to date with what exists, without asking. "apply -refresh-only" does the same after showing the differences.',
  flags: OPERATION_FLAGS,
  examples: [["stemform refresh", "Record changes that were made outside"]],
  async run(invocation): Promise<number> {
    const { flags, terminal } = invocation;
    const view = await openView(invocation);
    const result = await apply({ ...planningOptions(invocation, view), mode: "refresh-only" });
    invocation.jsonCopy?.applied(result);
    if (flags.json) view.applied(result);
    else view.diagnostics(result.diagnostics);
    if (result.ok && !flags.json && result.outputs.size > 0) {
      terminal.write(`\nOutputs:\n\n${renderOutputs(result.outputs, flags["show-sensitive"])}`);
    }
    return result.ok ? 0 : 1;
  },
});
