import { currentWorkspace } from "../../backends/workspace.ts";
import { defineCommand } from "../command.ts";

export const command = defineCommand({
  description: "Prints the name of the selected workspace.",
  flags: {},
  examples: [["stemform workspace show", "Print the name"]],
  async run({ dataDirectory, environment, terminal }) {
    terminal.print(currentWorkspace(dataDirectory, environment));
    return 0;
  },
});
