import { loadOptions } from "../../api/configuration.ts";
import { validate } from "../../api/validate.ts";
import { type Diagnostics, hasErrors } from "../../diagnostics/diagnostic.ts";
import { distinctDiagnostics } from "../../render/fold-diagnostics.ts";
import { diagnosticJson } from "../../render/stream/diagnostic.ts";
import { stringifyJson } from "../../values/json.ts";
import { defineCommand } from "../command.ts";
import { FOLDING_FLAGS, TEST_FLAGS } from "../shared-flags.ts";
import { loadWithTests, testFilesOf } from "../test-needs.ts";

export const command = defineCommand({
  description:
    "Checks that the configuration is consistent, whatever the variables and the state may be. It needs the modules and providers to be installed, and reaches no remote service.",
  flags: {
    json: { kind: "boolean", help: "Print the result as JSON." },
    "test-directory": { ...TEST_FLAGS["test-directory"], help: "Also read the test files here, and in this folder." },
    // Variables are always taken as unknown.
    var: { kind: "list", value: "NAME=VALUE" },
    "var-file": { kind: "list", value: "FILE" },
    "no-tests": { kind: "boolean" },
    ...FOLDING_FLAGS,
    query: { kind: "refused", reason: "Stemform does not read .tfquery.hcl files." },
  },
  examples: [
    ["stemform validate", "Check the configuration"],
    ["stemform validate -json", "The same, for an editor or a script"],
  ],
  async run(invocation): Promise<number> {
    const { flags, terminal, workingDirectory, originalDirectory, environment } = invocation;
    const result = await validate({ directory: workingDirectory, originalDirectory, environment });
    const diagnostics = [...result.diagnostics];
    if (result.ok && flags["test-directory"] !== undefined && !flags["no-tests"]) {
      const found: Diagnostics = [];
      loadWithTests(loadOptions(invocation, {}), testFilesOf(invocation), found);
      diagnostics.push(...found.filter(({ severity }) => severity === "error"));
    }
    const ok = !hasErrors(diagnostics);
    if (flags.json) {
      const distinct = distinctDiagnostics(diagnostics);
      const errors = distinct.filter(({ severity }) => severity === "error").length;
      const counts = { error_count: errors, warning_count: distinct.length - errors };
      const json = { format_version: "1.0", valid: ok, ...counts, diagnostics: distinct.map(diagnosticJson) };
      terminal.print(stringifyJson(json, 2));
      return ok ? 0 : 1;
    }
    terminal.diagnostics(diagnostics);
    const { bold, green } = terminal.style;
    const [gap, reservation] = diagnostics.length > 0 ? ["\n", ", with the warnings above"] : ["", ""];
    if (ok) terminal.print(`${gap}${bold(green("Success!"))} The configuration is valid${reservation}.`);
    return ok ? 0 : 1;
  },
});
