import type { RunBlock, TestFile } from "../../config/tests/model.ts";
import { type Diagnostic, type Diagnostics, error, hasErrors, warning } from "../../diagnostics/diagnostic.ts";
import { locationOf } from "../../diagnostics/range.ts";
import type { Value } from "../../values/value.ts";
import { apply } from "../commands/apply.ts";
import { plan } from "../commands/plan.ts";
import { inRounds } from "../commands/rounds.ts";
import type { Inspector } from "../commands/session.ts";
import type { EngineContext } from "../model/context.ts";
import type { StepKind } from "../model/events.ts";
import { isComplete, isPartial, type PlanOptions } from "../model/plan.ts";
import { masked } from "../secrets/diagnostics.ts";
import { checkAssertions, type Verdict } from "./assertions.ts";
import { expectationsOf, explainFailedPlan, isFromCheck, judge } from "./expected-failures.ts";
import type { FileProviders } from "./file-providers.ts";
import type { FileStates } from "./file-states.ts";
import type { FileValues } from "./file-values.ts";
import { MOCK_HOSTS } from "./mock-hosts.ts";
import { type RunResult, type TestSetting, worstOf } from "./model.ts";
import { type ChosenProvider, configurationOf, withProviders } from "./provider-choice.ts";
import { runVariables } from "./run-variables.ts";
import { RunSubstitutes } from "./substitutes.ts";

/** What the blocks of one file share. */
export interface FileParts {
  readonly setting: TestSetting;
  readonly file: TestFile;
  readonly values: FileValues;
  readonly providers: FileProviders;
  readonly states: FileStates;
}

type Ending = Pick<RunResult, "status" | "diagnostics" | "subject">;

const COMMAND_STEPS: ReadonlySet<StepKind> = new Set(["provision", "run", "undo", "verify"]);

/** One `run` block: its plan, its apply if it has one, and its assertions. */
export class BlockRunner {
  private readonly context: EngineContext;
  private readonly extra: ReadonlyMap<string, Value>;
  private readonly options: PlanOptions;
  private readonly setUp: Diagnostics = [];
  private mockedSteps = 0;
  private verdict: Verdict | undefined;
  /** What the engine had reported before the assertions made it evaluate more. */
  private reported: readonly Diagnostic[] | undefined;

  constructor(
    private readonly parts: FileParts,
    private readonly run: RunBlock,
    chosen: readonly ChosenProvider[],
  ) {
    const { setting, file, values, providers } = parts;
    const configuration = withProviders(configurationOf(setting.suite, run), chosen);
    const substitutes = new RunSubstitutes(file, run, chosen, providers, values, this.setUp);
    const { forModule, extra } = runVariables(run, configuration.root.module, values, this.setUp);
    this.extra = extra;
    this.options = { ...run.options, excludes: [], resume: false, rollout: true, defer: true };
    this.context = {
      ...setting.context,
      configuration,
      variables: forModule,
      substitutes,
      transport: file.mocksHosts ? MOCK_HOSTS : setting.context.transport,
      listener: (event) => {
        const isCommand = event.kind === "start" && COMMAND_STEPS.has(event.step.kind) && !event.step.quiet;
        if (isCommand && file.mocksHosts) this.mockedSteps++;
        return setting.context.listener(event);
      },
    };
  }

  async execute(): Promise<Ending & Pick<RunResult, "mockedSteps">> {
    if (hasErrors(this.setUp)) return { status: "error", diagnostics: this.setUp };
    const ending = await (this.run.command === "plan" ? this.planOnly() : this.planAndApply());
    return {
      ...ending,
      diagnostics: [...this.setUp, ...ending.diagnostics.map((each) => this.atGivenValue(each))],
      mockedSteps: this.mockedSteps,
    };
  }

  /** A failed validation is reported where the test sets the value, unless that line may hold a secret. */
  private atGivenValue(diagnostic: Diagnostic): Diagnostic {
    const { code, checked = "", range, detail } = diagnostic;
    const name = code === "failed-validation" && checked.startsWith("var.") ? checked.slice("var.".length) : "";
    const given = this.context.variables.get(name);
    const config = this.context.configuration.root.module.variables.get(name);
    if (!range || !given?.range || given.value.deepMarks !== 0 || config?.sensitive || config?.ephemeral)
      return diagnostic;
    return { ...diagnostic, range: given.range, detail: `${detail}\n\nThe rule is at ${locationOf(range)}.` };
  }

  private readonly inspect: Inspector = async (evaluator, session) => {
    this.reported = session.report();
    const verdict = await checkAssertions(this.run, evaluator, this.parts.values, this.extra);
    this.verdict = { ...verdict, diagnostics: verdict.diagnostics.map((each) => masked(each, session.secrets)) };
  };

  private async planOnly(): Promise<Ending> {
    const planned = await plan(this.context, this.parts.states.of(this.run), this.options, undefined, this.inspect);
    return this.conclude(this.reportOf(planned), "error", { plan: planned.plan });
  }

  private async planAndApply(): Promise<Ending> {
    const { context, options, run } = this;
    const { states } = this.parts;
    // A refresh evaluates nothing when it is applied.
    const isRefresh = options.mode === "refresh-only";
    let found: Diagnostics = [];
    let hasApplied = false;
    await inRounds({
      plan: async (earlier) => {
        const inspect = isRefresh || earlier ? this.inspect : undefined;
        const planned = await plan(context, states.of(run), options, earlier, inspect);
        found.push(...this.reportOf(planned));
        return planned.plan.errored ? undefined : planned.plan;
      },
      apply: async (round) => {
        hasApplied = true;
        // The apply evaluates the check blocks again, with more of their values known.
        if (!isRefresh) found = found.filter((each) => !isFromCheck(each));
        const applied = await states.change(run, context, round, (writer) =>
          apply(context, round, writer, isComplete(round) ? this.inspect : undefined),
        );
        found.push(...this.reportOf(applied));
        if (applied.failed && !hasErrors(found)) found.push(error("The apply failed", "It did not finish."));
        return !applied.failed;
      },
    });
    if (!hasApplied) return { status: "error", diagnostics: explainFailedPlan(expectationsOf(run, []), found) };
    if (isPartial(options)) {
      const detail = "The block's plan_options name targets, so the rest was left out.";
      found.push(warning("Applied changes may be incomplete", detail));
    }
    return this.conclude(found, "fail", { state: states.of(run) });
  }

  private reportOf({ diagnostics }: { readonly diagnostics: readonly Diagnostic[] }): readonly Diagnostic[] {
    const reported = this.reported ?? diagnostics;
    this.reported = undefined;
    return reported;
  }

  private conclude(found: readonly Diagnostic[], ifMissing: "fail" | "error", subject: Ending["subject"]): Ending {
    const { run, verdict } = this;
    const { unexpected, missing } = judge(expectationsOf(run, []), found);
    const shown = [...(this.parts.setting.verbose ? found : unexpected), ...missing];
    const status = worstOf([hasErrors(unexpected) ? "error" : "pass", missing.length > 0 ? ifMissing : "pass"]);
    if (status === "error" || !verdict) return { status: "error", diagnostics: shown };
    this.parts.values.setOutputs(run.name, verdict.outputs);
    return { status: worstOf([status, verdict.status]), diagnostics: [...shown, ...verdict.diagnostics], subject };
  }
}
