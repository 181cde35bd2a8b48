import { type Diagnostics, hasErrors } from "../../diagnostics/diagnostic.ts";
import { createInstaller } from "../../install/installer.ts";
import { defineCommand } from "../command.ts";
import { installReporter } from "../install-reporter.ts";
import { loadInstalling } from "../module-installation.ts";
import { TEST_FLAGS, VARIABLE_FLAGS } from "../shared-flags.ts";
import { testFilesOf } from "../test-needs.ts";

export const command = defineCommand({
  description: "Installs the modules that the configuration calls. init does this too.",
  flags: {
    update: { kind: "boolean", help: "Download modules again, at the newest allowed versions." },
    ...VARIABLE_FLAGS,
    ...TEST_FLAGS,
    json: { kind: "boolean", help: "Print one JSON object a line." },
  },
  examples: [["stemform get -update", "Fetch the newest modules, and leave providers alone"]],
  async run(invocation) {
    const diagnostics: Diagnostics = [];
    const reporter = await installReporter(invocation.terminal, invocation.flags.json);
    const mode = invocation.flags.update ? "all" : "missing";
    const installer = createInstaller(invocation, reporter);
    await loadInstalling(invocation, installer, mode, testFilesOf(invocation), diagnostics).finally(reporter.clear);
    invocation.terminal.diagnostics(diagnostics);
    return hasErrors(diagnostics) ? 1 : 0;
  },
});
