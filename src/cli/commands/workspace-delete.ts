import { formatInstance } from "../../addresses/address.ts";
import { DEFAULT_WORKSPACE } from "../../backends/store.ts";
import { checkedWorkspace, currentWorkspace } from "../../backends/workspace.ts";
import { fail, warning } from "../../diagnostics/diagnostic.ts";
import { defineCommand } from "../command.ts";
import { BACKEND_VARIABLE_FLAGS, LOCK_FLAGS } from "../shared-flags.ts";
import { configuredBackend, instancesIn, withOpenState } from "../state-access.ts";
import { noSuchWorkspace } from "../workspaces.ts";

export const command = defineCommand({
  usage: "NAME",
  arguments: [1, 1],
  description: "Deletes a workspace whose state is empty.",
  flags: {
    ...LOCK_FLAGS,
    force: { kind: "boolean", help: "Delete it even so, forgetting whatever it manages." },
    ...BACKEND_VARIABLE_FLAGS,
  },
  examples: [["stemform workspace delete staging", "Delete it, after a destroy"]],
  async run(invocation) {
    const { args, flags, terminal, dataDirectory, environment } = invocation;
    const workspace = checkedWorkspace(args[0] ?? "");
    const backend = await configuredBackend(invocation);
    const present = await backend.workspaces();
    if (!present.includes(workspace)) noSuchWorkspace(workspace, present);
    if (workspace === DEFAULT_WORKSPACE) fail("Cannot delete the default workspace", "Every backend has it.");
    if (workspace === currentWorkspace(dataDirectory, environment)) {
      fail(`Workspace "${workspace}" is your active workspace`, "Select another one first.");
    }
    const managed = await withOpenState(
      invocation,
      { backend, workspace },
      { operation: "workspace-delete" },
      async (open) => instancesIn(open.state, undefined).filter(({ address }) => address.mode !== "data"),
    );
    const list = managed.map(({ address }) => `\n  ${formatInstance(address)}`).join("");
    if (managed.length > 0 && !flags.force) {
      fail("Workspace is not empty", `Destroy these first, or pass -force to lose track of them:${list}`);
    }
    await backend.deleteWorkspace(workspace);
    terminal.print(terminal.style.green(`Deleted workspace "${workspace}"!`));
    if (managed.length > 0)
      terminal.diagnostics([warning("The workspace was not empty", `Nothing manages these now:${list}`)]);
    return 0;
  },
});
