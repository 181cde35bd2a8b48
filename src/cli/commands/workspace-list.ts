import { currentWorkspace } from "../../backends/workspace.ts";
import { defineCommand } from "../command.ts";
import { NO_VARIABLE_FLAGS } from "../shared-flags.ts";
import { configuredBackend } from "../state-access.ts";

export const command = defineCommand({
  description: "Lists the backend's workspaces, with a star at the selected one.",
  flags: NO_VARIABLE_FLAGS,
  examples: [["stemform workspace list", "List them"]],
  async run(invocation) {
    const { dataDirectory, environment, terminal } = invocation;
    const selected = currentWorkspace(dataDirectory, environment);
    const names = await (await configuredBackend(invocation)).workspaces();
    terminal.print(names.map((name) => `${name === selected ? "*" : " "} ${name}\n`).join(""));
    return 0;
  },
});
