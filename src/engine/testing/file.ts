import { requirementFor } from "../../config/tests/load.ts";
import type { RunBlock, TestFile } from "../../config/tests/model.ts";
import { type Diagnostic, type Diagnostics, hasErrors } from "../../diagnostics/diagnostic.ts";
import { memo } from "../model/maps.ts";
import { Slots } from "../schedule/slots.ts";
import { masked } from "../secrets/diagnostics.ts";
import { expectationsOf } from "./expected-failures.ts";
import { type FileNode, orderFile } from "./file-order.ts";
import { FileProviders } from "./file-providers.ts";
import { FileStates, guarded } from "./file-states.ts";
import { FileValues } from "./file-values.ts";
import { type CleanupResult, type FileResult, heldIn, type RunResult, type TestSetting, worstOf } from "./model.ts";
import { strayOverrides } from "./override-targets.ts";
import { chooseProviders, configurationOf } from "./provider-choice.ts";
import { BlockRunner, type FileParts } from "./run-block.ts";

/** Runs the blocks of one test file, and destroys what they made whatever happens. */
export async function runTestFile(setting: TestSetting, file: TestFile): Promise<FileResult> {
  await setting.report({ kind: "file-start", file });
  const result = await new FileRunner(setting, file).run();
  await setting.report({ kind: "file-end", file, result });
  return result;
}

class FileRunner implements FileParts {
  readonly values: FileValues;
  readonly providers: FileProviders;
  readonly states: FileStates;
  private readonly diagnostics: Diagnostics = [];
  /** What is known of each block before it runs, and then how it ended. */
  private readonly results = new Map<RunBlock, RunResult>();
  private readonly outcomes = new Map<FileNode, Promise<boolean>>();
  private readonly slots: Slots;

  constructor(
    readonly setting: TestSetting,
    readonly file: TestFile,
  ) {
    this.values = new FileValues(file, setting);
    this.providers = new FileProviders(setting.context.providers, this.values);
    this.states = new FileStates(setting, file);
    this.slots = new Slots(setting.blockParallelism);
  }

  async run(): Promise<FileResult> {
    const { setting, file } = this;
    this.checkFile();
    if (file.runs.length === 0) return this.result([]);
    const nodes = orderFile(setting.suite, file, this.diagnostics);
    const faulty = [...this.results.values()].filter(({ status }) => status === "error");
    for (const result of faulty) await setting.report({ kind: "run-end", file, result });
    const mayStart = faulty.length === 0 && !hasErrors(this.diagnostics);
    const walked = await Promise.allSettled(mayStart ? nodes.map((node) => this.visit(node)) : []);
    await setting.report({ kind: "file-teardown", file });
    const cleanups = await this.states.cleanUp().finally(() => this.providers.close());
    for (const outcome of walked) if (outcome.status === "rejected") throw outcome.reason;
    return this.result(cleanups);
  }

  private checkFile(): void {
    const { file } = this;
    const { suite } = this.setting;
    // A .tfmock.hcl file serves many configurations, so its overrides need not all have a use.
    const written = [...file.providers.values()]
      .flatMap((provider) => (provider.kind === "mock" ? [...provider.overrides.values()] : []))
      .filter(({ range }) => range.file.name === file.name);
    const configurations = [suite.root, ...file.runs.map((run) => configurationOf(suite, run))];
    this.diagnostics.push(...strayOverrides([...written, ...file.overrides.values()], configurations));
    for (const run of file.runs) {
      const diagnostics = strayOverrides(run.overrides.values(), [configurationOf(suite, run)]);
      expectationsOf(run, diagnostics);
      chooseProviders(suite, file, run, diagnostics);
      this.results.set(run, { run, status: hasErrors(diagnostics) ? "error" : "pending", diagnostics });
    }
  }

  private result(cleanups: readonly CleanupResult[]): FileResult {
    const runs = [...this.results.values()];
    const broken =
      hasErrors(this.diagnostics) ||
      cleanups.some(({ diagnostics, state }) => hasErrors(diagnostics) || heldIn(state).length > 0);
    const least = broken ? "error" : runs.length > 0 ? "skip" : "pass";
    const status = worstOf([least, ...runs.map((run) => run.status)]);
    return { file: this.file, status, diagnostics: this.masked(this.diagnostics), runs, cleanups };
  }

  /** Resolves to whether what needs the node may go on. */
  private visit(node: FileNode): Promise<boolean> {
    return memo(this.outcomes, node, async () => {
      const met = await Promise.all(node.needs.map((need) => this.visit(need)));
      const lacking = node.needs.filter((_, index) => !met[index]);
      if (node.kind === "run") return this.slots.hold(() => this.visitRun(node, lacking));
      if (lacking.length > 0 || this.setting.context.signal.aborted) return false;
      const own: Diagnostics = [];
      if (node.kind === "variable") this.values.define(node.name, own);
      else {
        const { source } = requirementFor(this.setting.suite, this.file, node.block.name);
        await guarded(own, () => this.providers.configure(node.block, source, own));
      }
      this.diagnostics.push(...own);
      return !hasErrors(own);
    });
  }

  private async visitRun(
    { run, providers }: FileNode & { kind: "run" },
    lacking: readonly FileNode[],
  ): Promise<boolean> {
    const { setting, file } = this;
    const diagnostics = [...(this.results.get(run)?.diagnostics ?? [])];
    let result: RunResult = { run, status: "skip", diagnostics };
    // As in Terraform's stream, a block that lacks only a provider starts and is then skipped.
    const starts = lacking.every(({ kind }) => kind === "provider") && !setting.context.signal.aborted;
    if (starts) await setting.report({ kind: "run-start", file, run });
    if (starts && lacking.length === 0) {
      const start = new Date();
      const ending = await guarded(diagnostics, () => new BlockRunner(this, run, providers).execute());
      const timing = { start, durationMs: Date.now() - start.getTime() };
      const all = this.masked([...diagnostics, ...(ending?.diagnostics ?? [])]);
      result = { run, status: "error", ...ending, diagnostics: all, timing };
    }
    this.results.set(run, result);
    await setting.report({ kind: "run-end", file, result });
    return result.status === "pass" || result.status === "fail";
  }

  private masked(diagnostics: readonly Diagnostic[]): Diagnostic[] {
    return diagnostics.map((each) => masked(each, this.values.secrets));
  }
}
