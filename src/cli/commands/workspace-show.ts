import { backendModule } from "../../api/backend-module.ts";
import { currentWorkspace } from "../../backends/workspace.ts";
import { defineCommand } from "../command.ts";

export const command = defineCommand({
  description: "Prints the name of the selected workspace.",
  flags: {},
  examples: [["stemform workspace show", "Print the name"]],
  async run(invocation) {
    const { dataDirectory, environment, terminal } = invocation;
    // A cloud block selects its own workspace, and is refused here.
    backendModule(invocation);
    terminal.print(currentWorkspace(dataDirectory, environment));
    return 0;
  },
});
