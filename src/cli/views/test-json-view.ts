import { loadSchemas, sourcesInPlan, sourcesInState } from "../../api/schemas.ts";
import type { TestResult } from "../../api/test.ts";
import type { RunBlock, TestFile } from "../../config/tests/model.ts";
import type { Diagnostic } from "../../diagnostics/diagnostic.ts";
import type { ProviderCatalog } from "../../engine/ports/provider.ts";
import { type CleanupResult, heldIn, type RunResult, type TestEvent } from "../../engine/testing/model.ts";
import { distinctDiagnostics } from "../../render/fold-diagnostics.ts";
import { listOrNothing } from "../../render/json/collections.ts";
import { diagnosticMessage } from "../../render/stream/diagnostic.ts";
import type { Message } from "../../render/stream/message.ts";
import { PLAIN } from "../../render/style.ts";
import { subjectJson } from "../../render/testing/subject-json.ts";
import { conclusion, countTests, statusWord } from "../../render/testing/text.ts";
import { counted } from "../../render/text.ts";
import type { State } from "../../state/model.ts";
import type { Terminal } from "../terminal.ts";
import type { Holding } from "../test-holdings.ts";
import { JsonView } from "./json-view.ts";
import type { TestView } from "./test-view.ts";

const PROGRESS_MS = 2000;

/** Terraform's stream for `test -json`. */
export class TestJsonView implements TestView {
  private readonly stream: JsonView;
  private readonly timers = new Map<RunBlock, NodeJS.Timeout>();

  constructor(
    private readonly terminal: Terminal,
    private readonly verbose: boolean,
  ) {
    this.stream = new JsonView(terminal, false);
  }

  start(files: readonly TestFile[]): void {
    const blocks = counted(files.flatMap(({ runs }) => runs).length, "run block");
    const listed = new Map(files.map(({ name, runs }) => [name, listOrNothing(runs.map((run) => run.name)) ?? null]));
    this.send("test_abstract", `Found ${counted(files.length, "file")} and ${blocks}`, listed);
  }

  async event(event: TestEvent, providers: ProviderCatalog): Promise<void> {
    const { file } = event;
    const path = file.name;
    if (event.kind === "file-start")
      this.send("test_file", `${path}... in progress`, { path, progress: "starting" }, file);
    else if (event.kind === "file-teardown")
      this.send("test_file", `${path}... tearing down`, { path, progress: "teardown" }, file);
    else if (event.kind === "file-end") {
      const { status, diagnostics } = event.result;
      this.send("test_file", `${path}... ${statusWord(status, PLAIN)}`, { path, progress: "complete", status }, file);
      this.diagnostics(diagnostics, file);
    } else if (event.kind === "run-start") this.showProgress(file, event.run, "in progress", "starting", "running");
    else if (event.kind === "cleanup-start") this.showProgress(file, event.run, "tearing down", "teardown", "teardown");
    else if (event.kind === "run-end") await this.showRun(file, event.result, providers);
    else if (event.kind === "cleanup-end") this.showCleanup(file, event.result);
    await this.terminal.pressure();
  }

  abandoned(file: TestFile, holdings: readonly Holding[]): void {
    const main = holdings.find(({ run }) => run.stateKey === "");
    const others = holdings.filter((holding) => holding !== main);
    const left = {
      state: main && listOrNothing(resourcesIn(main.state)),
      states:
        others.length > 0 ? new Map(others.map(({ run, state }) => [run.stateKey, resourcesIn(state)])) : undefined,
      planned: listOrNothing(holdings.flatMap(({ creating }) => creating)),
      state_files: holdings.map(({ place }) => place),
    };
    this.send(
      "test_interrupt",
      "The tests were interrupted twice, and have not cleaned up.",
      left,
      file,
      undefined,
      "error",
    );
  }

  end({ status, files }: TestResult): void {
    const counts = countTests(files);
    this.send("test_summary", conclusion(status, counts, PLAIN), { status, ...counts });
  }

  private showProgress(file: TestFile, run: RunBlock, words: string, first: string, later: string): void {
    const start = Date.now();
    const send = (progress: string, elapsed: number): void =>
      this.send(
        "test_run",
        `  "${run.name}"... ${words}`,
        { path: file.name, run: run.name, progress, elapsed },
        file,
        run,
      );
    send(first, 0);
    this.timers.set(run, setInterval(() => send(later, Date.now() - start), PROGRESS_MS).unref());
  }

  private async showRun(file: TestFile, result: RunResult, providers: ProviderCatalog): Promise<void> {
    const { run, status, subject } = result;
    clearInterval(this.timers.get(run));
    const ended = { path: file.name, run: run.name, progress: "complete", status };
    this.send("test_run", `  "${run.name}"... ${statusWord(status, PLAIN)}`, ended, file, run);
    if (this.verbose && subject) {
      const [what, sources] =
        "plan" in subject ? ["plan", sourcesInPlan(subject.plan)] : ["state", sourcesInState(subject.state)];
      const json = subjectJson(subject, sources, await loadSchemas(providers, sources, "optional"));
      this.send(`test_${what}`, `-verbose flag enabled, printing ${what}`, json, file, run);
    }
    this.diagnostics(result.diagnostics, file, run);
  }

  private showCleanup(file: TestFile, { run, diagnostics, state, place }: CleanupResult): void {
    clearInterval(this.timers.get(run));
    const left = { failed_resources: resourcesIn(state), state_file: place };
    const text = `${file.name}/${run.name} has left resources behind. Their state is in ${place}.`;
    if (left.failed_resources.length > 0) this.send("test_cleanup", text, left, file, run, "error");
    this.diagnostics(diagnostics, file, run);
  }

  private diagnostics(diagnostics: readonly Diagnostic[], file: TestFile, run?: RunBlock): void {
    for (const each of distinctDiagnostics(diagnostics)) this.sendAbout(diagnosticMessage(each), file, run);
  }

  /** Each of these messages has its content under the name of its type. */
  private send(
    type: string,
    text: string,
    content: object,
    file?: TestFile,
    run?: RunBlock,
    level: Message["level"] = "info",
  ): void {
    this.sendAbout({ type, text, level, fields: { [type]: content } }, file, run);
  }

  private sendAbout(message: Message, file: TestFile | undefined, run: RunBlock | undefined): void {
    this.stream.send({ ...message, fields: { "@testfile": file?.name, "@testrun": run?.name, ...message.fields } });
  }
}

function resourcesIn(state: State): object[] {
  return heldIn(state).map(({ address, deposed }) => ({ instance: address, deposed_key: deposed }));
}
