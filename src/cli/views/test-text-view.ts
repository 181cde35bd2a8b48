import { loadSchemas, sourcesInPlan, sourcesInState } from "../../api/schemas.ts";
import type { TestResult } from "../../api/test.ts";
import type { TestFile } from "../../config/tests/model.ts";
import type { ProviderCatalog } from "../../engine/ports/provider.ts";
import { heldIn, type RunResult, type TestEvent } from "../../engine/testing/model.ts";
import { distinctDiagnostics } from "../../render/fold-diagnostics.ts";
import { renderPlan } from "../../render/plan/plan.ts";
import { renderState } from "../../render/state.ts";
import { conclusion, countTests, describeLeft, statusWord } from "../../render/testing/text.ts";
import { counted, printable } from "../../render/text.ts";
import type { Terminal } from "../terminal.ts";
import type { Holding } from "../test-holdings.ts";
import type { TestView } from "./test-view.ts";

export class TestTextView implements TestView {
  constructor(
    private readonly terminal: Terminal,
    private readonly verbose: boolean,
  ) {}

  start(files: readonly TestFile[]): void {
    if (files.length === 0) this.terminal.print("There is no .tftest.hcl file here or in the test folder.");
  }

  async event(event: TestEvent, providers: ProviderCatalog): Promise<void> {
    const { terminal } = this;
    const { style } = terminal;
    const name = printable(event.file.name);
    if (event.kind === "file-start") terminal.print(`${name}... ${style.dim("in progress")}`);
    else if (event.kind === "file-teardown") terminal.print(`${name}... ${style.dim("tearing down")}`);
    else if (event.kind === "run-end") await this.showRun(event.result, providers);
    else if (event.kind === "file-end") {
      terminal.print(`${name}... ${statusWord(event.result.status, style)}`);
      terminal.diagnostics(event.result.diagnostics);
    } else if (event.kind === "cleanup-end") {
      const { run, diagnostics, state, place } = event.result;
      terminal.diagnostics(distinctDiagnostics(diagnostics));
      if (heldIn(state).length > 0) terminal.printError(`\n${describeLeft(`${name}/${run.name}`, state, place)}\n`);
    }
    await terminal.pressure();
  }

  abandoned(file: TestFile, holdings: readonly Holding[]): void {
    for (const { run, state, place, creating } of holdings)
      this.terminal.printError(`\n${describeLeft(`${printable(file.name)}/${run.name}`, state, place, creating)}`);
  }

  end({ status, files }: TestResult): void {
    this.terminal.print(`\n${conclusion(status, countTests(files), this.terminal.style)}`);
  }

  private async showRun(result: RunResult, providers: ProviderCatalog): Promise<void> {
    const { terminal } = this;
    const { style, width } = terminal;
    const { run, status, diagnostics, mockedSteps } = result;
    const details = this.verbose && result.subject;
    const sources = !details ? [] : "plan" in details ? sourcesInPlan(details.plan) : sourcesInState(details.state);
    const schemas = await loadSchemas(providers, sources, "optional");
    terminal.print(`  run "${run.name}"... ${statusWord(status, style)}`);
    if (mockedSteps) terminal.print(style.dim(`    ${counted(mockedSteps, "provisioning step")} mocked, not executed`));
    if (details && "plan" in details)
      for (const text of renderPlan(details.plan, { schemas, style, width, showSensitive: false }))
        terminal.write(text);
    else if (details) terminal.write(`\n${renderState(details.state, schemas, style)}`);
    terminal.diagnostics(distinctDiagnostics(diagnostics));
    if (details || diagnostics.length > 0) terminal.print();
  }
}
