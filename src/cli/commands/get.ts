import { readConfiguration } from "../../api/configuration.ts";
import { loadModule } from "../../config/load.ts";
import { diskReader } from "../../config/reader.ts";
import { type Diagnostics, hasErrors, throwIfErrors } from "../../diagnostics/diagnostic.ts";
import { createInstaller } from "../../install/installer.ts";
import { installModules } from "../../install/modules.ts";
import { defineCommand } from "../command.ts";
import { installReporter } from "../install-reporter.ts";

export const command = defineCommand({
  description: "Installs the modules that the configuration calls. init does this too.",
  flags: { update: { kind: "boolean", help: "Download modules again, at the newest allowed versions." } },
  examples: [["stemform get -update", "Fetch the newest modules, and leave providers alone"]],
  async run(invocation) {
    const early: Diagnostics = [];
    const module = loadModule(".", diskReader(invocation.workingDirectory), early);
    throwIfErrors(early);
    const reporter = installReporter(invocation.terminal);
    await installModules(createInstaller(invocation, reporter), module, invocation.flags.update).finally(
      reporter.clear,
    );
    const diagnostics: Diagnostics = [];
    readConfiguration(invocation, diagnostics);
    invocation.terminal.diagnostics(diagnostics);
    return hasErrors(diagnostics) ? 1 : 0;
  },
});
