import { selectWorkspace } from "../../backends/workspace.ts";
import { defineCommand } from "../command.ts";
import { BACKEND_VARIABLE_FLAGS, LOCK_FLAGS } from "../shared-flags.ts";
import { configuredBackend } from "../state-access.ts";
import { createWorkspace, noSuchWorkspace, workspaceToSelect } from "../workspaces.ts";

export const command = defineCommand({
  usage: "NAME",
  arguments: [1, 1],
  description: "Selects the workspace that later commands in this folder use.",
  flags: {
    ...LOCK_FLAGS,
    "or-create": { kind: "boolean", help: "Make it if it does not exist." },
    ...BACKEND_VARIABLE_FLAGS,
  },
  examples: [["stemform workspace select -or-create staging", "Switch to staging, making it if need be"]],
  async run(invocation) {
    const { flags, terminal, dataDirectory } = invocation;
    const name = workspaceToSelect(invocation);
    const backend = await configuredBackend(invocation);
    const present = await backend.workspaces();
    if (present.includes(name)) {
      selectWorkspace(dataDirectory, name);
      terminal.print(terminal.style.green(`Switched to workspace "${name}".`));
    } else if (flags["or-create"]) await createWorkspace(invocation, backend, name);
    else noSuchWorkspace(name, present);
    return 0;
  },
});
