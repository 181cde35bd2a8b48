import type { Configuration } from "../config/model.ts";
import { type Diagnostic, type Diagnostics, error, fail, hasErrors } from "../diagnostics/diagnostic.ts";
import { plan as planChanges } from "../engine/commands/plan.ts";
import type { EngineContext } from "../engine/model/context.ts";
import type { EarlierRounds } from "../engine/model/deferral.ts";
import { hasChanges, type Plan, type PlanOptions } from "../engine/model/plan.ts";
import type { SchemaLookup } from "../render/object-diff.ts";
import type { State } from "../state/model.ts";
import { prepareGeneration, writeGenerated } from "./generated-config.ts";
import { guardListener } from "./guard-listener.ts";
import type { PlanningOptions } from "./options.ts";
import type { Place } from "./place.ts";
import { planOptionsFrom } from "./plan-options.ts";
import { type Project, withProject } from "./project.ts";
import { loadSchemas } from "./schemas.ts";
import { checkStateLimit } from "./state-limit.ts";

/** What a plan was made from. */
export interface PlanSource {
  readonly configuration: Configuration;
  readonly place: Place;
}

export function sourceOf({ configuration, place }: Project): PlanSource {
  return { configuration, place };
}

export interface PlanResult {
  readonly ok: boolean;
  readonly diagnostics: readonly Diagnostic[];
  /** Undefined if planning could not begin; partial, and marked `errored`, if it failed on the way. */
  readonly plan: Plan | undefined;
  readonly source: PlanSource | undefined;
  readonly hasChanges: boolean;
  /** The schemas of the providers that the plan changes something with. */
  readonly schemas: SchemaLookup;
}

type SavingOptions = PlanningOptions & {
  readonly out?: string | undefined;
  /** A new file, for the `resource` blocks that imports lack. */
  readonly generateConfigOut?: string | undefined;
};

/** Works out what an apply would do, and changes nothing. `out` saves the plan for `apply({ planFile })`. */
export function plan(options: SavingOptions = {}): Promise<PlanResult> {
  return guardListener(options, planGuarded);
}

async function planGuarded(options: SavingOptions): Promise<PlanResult> {
  const diagnostics: Diagnostics = [];
  const result = await withProject(options, diagnostics, async (project) => {
    const planOptions = planOptionsFrom(options);
    requireConfiguration(project, planOptions);
    const { generateConfigOut: path } = options;
    if (path !== undefined && planOptions.mode !== "normal")
      fail("Incompatible options", "Nothing is imported by such a plan, so -generate-config-out has nothing to write.");
    const configuration = path === undefined ? project.configuration : prepareGeneration(project, path);
    const context = { ...project.context(await project.variables()), configuration };
    const writer = await project.openState("plan");
    const planned = await planIn(project, context, writer.state, planOptions);
    const { plan } = planned;
    if (!plan || project.signal.aborted) return planned;
    const sources =
      path !== undefined && plan.generated?.length ? writeGenerated(project, path, plan) : project.configuration;
    if (options.out !== undefined)
      await (await import("./saved-plan.ts")).savePlan(project, plan, options.out, sources);
    return planned;
  });
  return {
    plan: undefined,
    source: undefined,
    hasChanges: false,
    schemas: () => undefined,
    ...result,
    ok: !hasErrors(diagnostics),
    diagnostics,
  };
}

/** An empty folder must not read as "destroy everything". */
export function requireConfiguration({ configuration }: Project, { mode }: PlanOptions): void {
  if (configuration.files.size > 0 || mode !== "normal") return;
  const advice = "Change to the folder that has them, or use -destroy if everything in the state should go.";
  fail("No configuration files", `There is no .tf file here. ${advice}`);
}

export async function planIn(
  project: Project,
  context: EngineContext,
  state: State,
  options: PlanOptions,
  earlier?: EarlierRounds,
): Promise<PlanResult> {
  const { diagnostics } = project;
  const result = await planChanges(context, state, options, earlier);
  for (const diagnostic of result.diagnostics) diagnostics.push(diagnostic);
  if (project.signal.aborted && !hasErrors(diagnostics))
    diagnostics.push(
      error(
        "Planning was interrupted",
        earlier ? "What had finished is recorded. Apply again to go on." : "Nothing was changed. Plan again.",
      ),
    );
  if (!hasErrors(diagnostics)) diagnostics.push(...checkStateLimit(result.plan));
  const ok = !hasErrors(diagnostics);
  const plan = ok ? result.plan : { ...result.plan, errored: true };
  const sources = [...plan.resources, ...plan.drift, ...plan.invocations].map((change) => change.provider.source);
  const schemas = await loadSchemas(project.providers, sources, "optional");
  return { ok, diagnostics: [...diagnostics], plan, source: sourceOf(project), hasChanges: hasChanges(plan), schemas };
}
