import { currentWorkspace } from "../../backends/workspace.ts";
import { stringifyJson } from "../../values/json.ts";
import { defineCommand } from "../command.ts";
import { BACKEND_VARIABLE_FLAGS } from "../shared-flags.ts";
import { configuredBackend } from "../state-access.ts";

export const command = defineCommand({
  description: "Lists the backend's workspaces, with a star at the selected one.",
  flags: { json: { kind: "boolean", help: "Print JSON." }, ...BACKEND_VARIABLE_FLAGS },
  examples: [["stemform workspace list", "List them"]],
  async run(invocation) {
    const { dataDirectory, environment, terminal } = invocation;
    const selected = currentWorkspace(dataDirectory, environment);
    const names = await (await configuredBackend(invocation)).workspaces();
    const workspaces = names.map((name) => ({ name, is_current: name === selected || undefined }));
    if (invocation.flags.json) terminal.print(stringifyJson({ format_version: "1.0", workspaces, diagnostics: [] }, 2));
    else terminal.print(names.map((name) => `${name === selected ? "*" : " "} ${name}\n`).join(""));
    return 0;
  },
});
