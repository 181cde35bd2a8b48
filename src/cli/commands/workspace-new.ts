import { fail } from "../../diagnostics/diagnostic.ts";
import { defineCommand } from "../command.ts";
import { BACKEND_VARIABLE_FLAGS, LOCK_FLAGS } from "../shared-flags.ts";
import { configuredBackend } from "../state-access.ts";
import { readStateArgument } from "../state-file-argument.ts";
import { createWorkspace, workspaceToSelect } from "../workspaces.ts";

export const command = defineCommand({
  usage: "NAME",
  arguments: [1, 1],
  description: "Makes a workspace, which is a separate state for the same configuration, and selects it.",
  flags: {
    ...LOCK_FLAGS,
    state: { kind: "string", value: "FILE", help: "Start with a copy of this state." },
    ...BACKEND_VARIABLE_FLAGS,
  },
  examples: [["stemform workspace new staging", "Start a second copy of everything"]],
  async run(invocation) {
    const name = workspaceToSelect(invocation);
    const { state } = invocation.flags;
    const seed = state === undefined ? undefined : await readStateArgument(state);
    const backend = await configuredBackend(invocation);
    if ((await backend.workspaces()).includes(name)) {
      fail(`Workspace "${name}" already exists`, `Switch to it with "stemform workspace select ${name}".`);
    }
    await createWorkspace(invocation, backend, name, seed);
    return 0;
  },
});
