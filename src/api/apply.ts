import { type Diagnostic, type Diagnostics, error, hasErrors, warning } from "../diagnostics/diagnostic.ts";
import { apply as applyPlan } from "../engine/commands/apply.ts";
import type { GivenVariable } from "../engine/model/context.ts";
import { isPartial, type Plan } from "../engine/model/plan.ts";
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
  /** Sees a new plan, also an empty or a failed one, while the state is locked. False declines it. */
  readonly approve?: ((planned: PlanResult) => boolean | Promise<boolean>) | undefined;
}

export interface ApplyResult {
  readonly ok: boolean;
  /** "not-started" means that nothing was changed because of an error. */
  readonly status: "applied" | "failed" | "declined" | "not-started";
  /** From planning and applying. */
  readonly diagnostics: readonly Diagnostic[];
  readonly plan: Plan | undefined;
  readonly source: PlanSource | undefined;
  readonly outputs: ReadonlyMap<string, StoredOutput>;
  /** The folder with this apply's timings and logs. */
  readonly record: string | undefined;
}

type Outcome = Pick<ApplyResult, "status"> & Partial<ApplyResult>;

/** Plans and applies under one lock, or applies a saved plan. Checks run even when nothing changes. */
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
    source: undefined,
    outputs: new Map(),
    record: undefined,
    ...outcome,
    ok: status === "applied",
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
    const planned = await planIn(project, project.context(variables), writer.state, planOptions);
    const approved = (await options.approve?.(planned)) ?? true;
    const { plan, source } = planned;
    if (!planned.ok || !plan) return { status: "not-started", plan, source };
    if (!approved) return { status: "declined", plan, source };
    return execute(project, variables, plan, writer);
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
    return execute(project, variables, saved.plan, writer);
  });
}

async function execute(
  project: Project,
  variables: ReadonlyMap<string, GivenVariable>,
  plan: Plan,
  writer: StateWriter,
): Promise<Outcome> {
  const { diagnostics } = project;
  const recorder = new Recorder(project, plan.options.mode === "destroy" ? "destroy" : "apply", plan);
  const result = await collecting(diagnostics, () =>
    applyPlan(project.context(variables, recorder.listener), plan, writer),
  );
  for (const diagnostic of result?.diagnostics ?? []) diagnostics.push(diagnostic);
  if (result?.failed && !hasErrors(diagnostics)) {
    const summary = project.signal.aborted ? "The apply was interrupted" : "The apply failed";
    const command = plan.options.mode === "destroy" ? "Destroy" : "Apply";
    diagnostics.push(error(summary, `What had finished is recorded. ${command} again to go on.`));
  }
  const outputs = new Map(writer.state.outputs);
  await project.close();
  return { status: "applied", plan, source: sourceOf(project), outputs, record: recorder.close(diagnostics) };
}
