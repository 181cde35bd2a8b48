import { serialiseState } from "../../state/format.ts";
import { defineCommand } from "../command.ts";
import { BACKEND_VARIABLE_FLAGS } from "../shared-flags.ts";
import { locateState, wasWritten } from "../state-access.ts";

export const command = defineCommand({
  description:
    "Prints the state as JSON, secrets included, with all that a running apply has recorded. It takes no lock.",
  flags: BACKEND_VARIABLE_FLAGS,
  examples: [["stemform state pull > copy.tfstate", "Save a copy of the state"]],
  async run(invocation) {
    const { backend, workspace } = await locateState(invocation);
    const state = await backend.read(workspace);
    if (wasWritten(state)) invocation.terminal.write(serialiseState(state));
    return 0;
  },
});
