import { prepareFile, writePrivateFile } from "../../api/private-file.ts";
import { test } from "../../api/test.ts";
import { type Diagnostics, hasErrors } from "../../diagnostics/diagnostic.ts";
import { renderJunit } from "../../render/junit.ts";
import { renderTestJunit } from "../../render/testing/junit.ts";
import { defineCommand } from "../command.ts";
import { variableFlags } from "../operation.ts";
import { WORK_FLAGS } from "../operation-flags.ts";
import { FOLDING_FLAGS, TEST_FLAGS, VARIABLE_FLAGS } from "../shared-flags.ts";
import { Holdings } from "../test-holdings.ts";
import { TestJsonView } from "../views/test-json-view.ts";
import { TestTextView } from "../views/test-text-view.ts";

export const command = defineCommand({
  description:
    "Runs the .tftest.hcl files in this folder and in tests/. Their run blocks make real objects unless they plan or use mocks, in states of their own, and all of that is destroyed at the end of each file.",
  flags: {
    filter: { kind: "list", value: "FILE", help: "Only this test file. May be repeated." },
    verbose: { kind: "boolean", help: "Show the plan or the state of each run block." },
    json: { kind: "boolean", help: "Print a stream of JSON messages, one a line." },
    "junit-xml": { kind: "string", value: "FILE", help: "Also write the results as JUnit XML." },
    ...TEST_FLAGS,
    ...VARIABLE_FLAGS,
    parallelism: WORK_FLAGS.parallelism,
    "run-parallelism": { kind: "count", default: 10, help: "How many parallel run blocks to execute at a time." },
    ...FOLDING_FLAGS,
    "cloud-run": { kind: "refused", reason: "Stemform does not work with HCP Terraform." },
  },
  examples: [
    ["stemform test", "Run every test file"],
    ["stemform test -filter=tests/sizes.tftest.hcl -verbose", "One file, with its plans and states"],
    ["stemform test -junit-xml=tests.xml", "For a CI job"],
  ],
  async run(invocation): Promise<number> {
    const { flags, terminal } = invocation;
    const { verbose, "junit-xml": junit } = flags;
    const view = flags.json ? new TestJsonView(terminal, verbose) : new TestTextView(terminal, verbose);
    if (junit !== undefined) prepareFile(junit, "JUnit file");
    const holdings = new Holdings();
    const signal = invocation.interruption({
      first: "Interrupted: starting nothing new, and destroying what the tests made. Interrupt again to leave it.",
      second: "Interrupted again: leaving now, without cleaning up.",
      beforeLeaving() {
        const left = holdings.now();
        if (holdings.file && left.length > 0) view.abandoned(holdings.file, left);
      },
    });
    const diagnostics: Diagnostics = [];
    const showDiagnostics = (): void => terminal.diagnostics(diagnostics.splice(0));
    const result = await test(
      {
        directory: invocation.workingDirectory,
        originalDirectory: invocation.originalDirectory,
        environment: invocation.environment,
        variableFlags: variableFlags(invocation),
        parallelism: flags.parallelism,
        signal,
        testDirectory: flags["test-directory"],
        filters: flags.filter,
        blockParallelism: flags["run-parallelism"],
        verbose,
        onStart(files) {
          showDiagnostics();
          view.start(files);
        },
        onTestEvent(event, providers) {
          holdings.follow(event);
          return view.event(event, providers);
        },
      },
      diagnostics,
    );
    const passed = result?.status === "pass" && !result.interrupted && !hasErrors(diagnostics);
    const report = result
      ? renderTestJunit(result.files, result.interrupted)
      : renderJunit([], diagnostics, "stemform test");
    showDiagnostics();
    if (result) view.end(passed || result.status !== "pass" ? result : { ...result, status: "error" });
    if (junit !== undefined) writePrivateFile(junit, report, "JUnit file");
    return passed ? 0 : 1;
  },
});
