import { type Diagnostic, type Diagnostics, error, hasErrors, warning } from "../diagnostics/diagnostic.ts";
import { apply as applyPlan } from "../engine/commands/apply.ts";
import { inRounds } from "../engine/commands/rounds.ts";
import type { GivenVariable } from "../engine/model/context.ts";
import type { EarlierRounds } from "../engine/model/deferral.ts";
import { isComplete, isPartial, type Plan } from "../engine/model/plan.ts";
import type { StateWriter } from "../engine/ports/state-store.ts";
import type { StoredOutput } from "../state/model.ts";
import { guardListener } from "./guard-listener.ts";
import { Recorder } from "./history/recorder.ts";
import type { PlanningOptions } from "./options.ts";
import { placeOf } from "./place.ts";
import { type PlanResult, type PlanSource, planIn, requireConfiguration, sourceOf } from "./plan.ts";
import { planOptionsFrom } from "./plan-options.ts";
import { collecting, type Project, withProject } from "./project.ts";
import { variablesForSavedPlan } from "./variables.ts";

export interface ApplyOptions extends PlanningOptions {
  /** A plan saved by `plan({ out })`. The planning options then have no effect. */
  readonly planFile?: string | undefined;
  /** Sees the plan of each round, also an empty or a failed one, while the state is locked. False declines it. */
  readonly approve?: ((planned: PlanResult) => boolean | Promise<boolean>) | undefined;
}

export interface ApplyResult {
  readonly ok: boolean;
  /** "not-started" means that nothing was changed because of an error. */
  readonly status: "applied" | "failed" | "declined" | "not-started";
  /** From planning and applying. */
  readonly diagnostics: readonly Diagnostic[];
  /** The last plan that was applied or, if none was, the first. */
  readonly plan: Plan | undefined;
  /** The plan of each round that was begun. */
  readonly plans: readonly Plan[];
  /** False also after a saved plan that leaves work to another round. */
  readonly complete: boolean;
  readonly source: PlanSource | undefined;
  readonly outputs: ReadonlyMap<string, StoredOutput>;
  /** The folder with this apply's timings and logs. */
  readonly record: string | undefined;
}

type Outcome = Pick<ApplyResult, "status"> & Partial<ApplyResult>;

/** Plans and applies, round after round under one lock, or applies a saved plan. Checks run even when nothing changes. */
export function apply(options: ApplyOptions = {}): Promise<ApplyResult> {
  return guardListener(options, applyGuarded);
}

async function applyGuarded(options: ApplyOptions): Promise<ApplyResult> {
  const diagnostics: Diagnostics = [];
  const outcome = await (options.planFile === undefined
    ? planAndApply(options, diagnostics)
    : applySaved(options.planFile, options, diagnostics));
  const reached = outcome?.status ?? "not-started";
  const status = reached === "applied" && hasErrors(diagnostics) ? "failed" : reached;
  return {
    plan: undefined,
    plans: [],
    source: undefined,
    outputs: new Map(),
    record: undefined,
    ...outcome,
    ok: status === "applied",
    complete: status === "applied" && outcome?.plan !== undefined && isComplete(outcome.plan),
    status,
    diagnostics,
  };
}

function planAndApply(options: ApplyOptions, diagnostics: Diagnostics): Promise<Outcome | undefined> {
  return withProject(options, diagnostics, async (project): Promise<Outcome> => {
    const planOptions = planOptionsFrom(options);
    requireConfiguration(project, planOptions);
    const variables = await project.variables();
    const writer = await project.openState(planOptions.mode === "destroy" ? "destroy" : "apply");
    const execution = new Execution(project, variables, writer);
    let stopped: Outcome = { status: "not-started" };
    const plan = async (earlier: EarlierRounds | undefined): Promise<Plan | undefined> => {
      const planned = await planIn(project, project.context(variables), writer.state, planOptions, earlier);
      const approved = (await options.approve?.(planned)) ?? true;
      if (planned.ok && approved) return planned.plan;
      stopped = { status: planned.ok ? "declined" : "not-started", plan: planned.plan, source: planned.source };
      return undefined;
    };
    await collecting(diagnostics, () => inRounds({ plan, apply: (round) => execution.apply(round) }));
    return execution.hasBegun ? execution.finish(stopped.status === "declined" ? "declined" : "applied") : stopped;
  });
}

async function applySaved(path: string, options: ApplyOptions, diagnostics: Diagnostics): Promise<Outcome | undefined> {
  const { checkEphemeralsGiven, checkPlanFits, checkPlanIsCurrent, loadPlan, readGivenFile } = await import(
    "./saved-plan.ts"
  );
  const loaded = await collecting(diagnostics, () => {
    const place = placeOf(options);
    return loadPlan(readGivenFile(place, path), path, place, diagnostics);
  });
  if (!loaded) return undefined;
  const { saved, configuration } = loaded;
  return withProject({ ...options, configuration }, diagnostics, async (project) => {
    await checkPlanFits(saved, project);
    const { module } = configuration.root;
    const variables = await variablesForSavedPlan(saved.plan.variables, module, project.place, options, diagnostics);
    checkEphemeralsGiven(saved.plan, variables, project);
    const writer = await project.openState("apply");
    checkPlanIsCurrent(saved.plan, writer.state);
    if (isPartial(saved.plan.options)) {
      const detail = "The plan was made with -target or -exclude. Plan again without them to see the rest.";
      diagnostics.push(warning("Applied changes may be incomplete", detail));
    }
    const execution = new Execution(project, variables, writer);
    if ((await execution.apply(saved.plan)) && !isComplete(saved.plan)) {
      const detail = "A saved plan is one round, and this one has deferred some work. Plan again, and apply that too.";
      diagnostics.push(warning("Work remains for another round", detail));
    }
    return execution.finish("applied");
  });
}

/** The rounds of one apply, which share a lock and a record. */
class Execution {
  private readonly plans: Plan[] = [];
  private recorder: Recorder | undefined;

  constructor(
    private readonly project: Project,
    private readonly variables: ReadonlyMap<string, GivenVariable>,
    private readonly writer: StateWriter,
  ) {}

  get hasBegun(): boolean {
    return this.plans.length > 0;
  }

  /** True if it succeeded. */
  async apply(plan: Plan): Promise<boolean> {
    const { project, variables, writer } = this;
    const { diagnostics } = project;
    const destroying = plan.options.mode === "destroy";
    this.recorder?.beginRound(plan);
    this.recorder ??= new Recorder(project, destroying ? "destroy" : "apply", plan);
    const context = project.context(variables, this.recorder.listener);
    this.plans.push(plan);
    const result = await collecting(diagnostics, () => applyPlan(context, plan, writer));
    for (const diagnostic of result?.diagnostics ?? []) diagnostics.push(diagnostic);
    if (result?.failed && !hasErrors(diagnostics)) {
      const summary = project.signal.aborted ? "The apply was interrupted" : "The apply failed";
      const command = destroying ? "Destroy" : "Apply";
      diagnostics.push(error(summary, `What had finished is recorded. ${command} again to go on.`));
    }
    return !hasErrors(diagnostics);
  }

  async finish(status: "applied" | "declined"): Promise<Outcome> {
    const { project, plans } = this;
    const outputs = new Map(this.writer.state.outputs);
    await project.close();
    const record = this.recorder?.close(project.diagnostics);
    return { status, plan: plans.at(-1), plans, source: sourceOf(project), outputs, record };
  }
}
