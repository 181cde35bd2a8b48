// The operations as programs call them. The command line calls those of the folder above.
import type { SchemaLookup } from "../../render/object-diff.ts";
import type { Value } from "../../values/value.ts";
import { apply as applyProject } from "../apply.ts";
import type { PlainValue } from "../options.ts";
import { toPlain } from "../plain-values.ts";
import { type PlanResult as InnerPlanResult, plan as planProject } from "../plan.ts";
import { run as runProject } from "../run.ts";
import { validate as validateProject } from "../validate.ts";
import { verify as verifyProject } from "../verify.ts";
import { adaptDiagnostic, type Diagnostic } from "./diagnostics.ts";
import { type Options, type PlanningOptions, withAdaptedEvents } from "./options.ts";
import type { Plan } from "./plan.ts";
import { publishPlan } from "./plan-views.ts";

export interface ValidateResult {
  readonly ok: boolean;
  readonly diagnostics: readonly Diagnostic[];
}

/** Checks the configuration alone: no state, no variable values and no remote service. */
export async function validate(options: Options = {}): Promise<ValidateResult> {
  const { ok, diagnostics } = await validateProject(withAdaptedEvents(options));
  return { ok, diagnostics: diagnostics.map(adaptDiagnostic) };
}

export interface PlanResult {
  readonly ok: boolean;
  readonly diagnostics: readonly Diagnostic[];
  /** Undefined if planning could not begin; partial, and marked `errored`, if it failed on the way. */
  readonly plan: Plan | undefined;
  readonly hasChanges: boolean;
  /** For `formatPlan`. */
  readonly schemas: SchemaLookup;
}

/** Works out what an apply would do, and changes nothing. `out` saves the plan for `apply({ planFile })`. */
export async function plan(options: PlanningOptions & { readonly out?: string | undefined } = {}): Promise<PlanResult> {
  return adaptPlanResult(await planProject(withAdaptedEvents(options)));
}

function adaptPlanResult({ ok, diagnostics, plan, source, hasChanges, schemas }: InnerPlanResult): PlanResult {
  return {
    ok,
    diagnostics: diagnostics.map(adaptDiagnostic),
    plan: plan && source && publishPlan(plan, source),
    hasChanges,
    schemas,
  };
}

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
  /** False also after a saved plan that leaves work to another round. */
  readonly complete?: boolean;
  /** `plain` is `toPlain(value)`. */
  readonly outputs: ReadonlyMap<
    string,
    { readonly plain: PlainValue; readonly value: Value; readonly sensitive: boolean }
  >;
  /** The folder with this apply's timings and logs. */
  readonly record: string | undefined;
}

/** Plans and applies under one lock, or applies a saved plan. Checks run even when nothing changes. */
export async function apply(options: ApplyOptions = {}): Promise<ApplyResult> {
  const { approve } = options;
  const { ok, status, complete, diagnostics, plan, source, outputs, record } = await applyProject({
    ...withAdaptedEvents(options),
    approve: approve && ((planned) => approve(adaptPlanResult(planned))),
  });
  return {
    ok,
    status,
    complete,
    diagnostics: diagnostics.map(adaptDiagnostic),
    plan: plan && source && publishPlan(plan, source),
    outputs: new Map(
      [...outputs].map(([name, { value, sensitive }]) => [name, { plain: toPlain(value), value, sensitive }]),
    ),
    record,
  };
}

export interface RunOptions extends Options {
  /** A provisioner with `when = manual`, or one instance of it, as on the command line. */
  readonly address: string;
  /** False runs everywhere at once, with no batches or gates. */
  readonly rollout?: boolean | undefined;
  /** Sees the runs and their batches while the state is locked. False declines them. */
  readonly approve?: ((planned: PlanResult) => boolean | Promise<boolean>) | undefined;
}

export interface RunResult {
  readonly ok: boolean;
  /** "not-started" means that nothing was executed because of an error. */
  readonly status: "ran" | "failed" | "declined" | "not-started";
  readonly diagnostics: readonly Diagnostic[];
  readonly runs: readonly {
    readonly address: string;
    /** "tolerated" is a failure under `on_failure = continue`. */
    readonly status: "passed" | "tolerated" | "failed" | "skipped";
    readonly host: string | undefined;
    readonly problem: string | undefined;
    /** The files that it left in `$STEMFORM_OUTPUT`. Secrets among them need `showSensitive`. */
    readonly output: ReadonlyMap<string, string>;
  }[];
  /** The folder with its timings and logs. */
  readonly record: string | undefined;
}

/** Executes a runbook under the state's lock, and leaves the state as it is. */
export async function run(options: RunOptions): Promise<RunResult> {
  const { approve } = options;
  const { ok, status, diagnostics, runs, record } = await runProject({
    ...withAdaptedEvents(options),
    approve: approve && ((planned) => approve(adaptPlanResult(planned))),
  });
  return {
    ok,
    status,
    diagnostics: diagnostics.map(adaptDiagnostic),
    runs: runs.map(({ address, status, host, problem, output }) => ({ address, status, host, problem, output })),
    record,
  };
}

export interface VerifyResult {
  readonly ok: boolean;
  readonly diagnostics: readonly Diagnostic[];
  /** By address. */
  readonly checks: readonly {
    readonly address: string;
    readonly block: string;
    readonly status: "passed" | "failed" | "skipped";
    readonly host: string | undefined;
    readonly problem: string | undefined;
    readonly durationMs: number;
    /** The last lines that it printed. */
    readonly output: string;
  }[];
}

/** Runs the `verify` blocks against the current state. It takes no lock and changes nothing. */
export async function verify(
  options: Options & { readonly targets?: readonly string[] | undefined } = {},
): Promise<VerifyResult> {
  const { ok, diagnostics, checks } = await verifyProject(withAdaptedEvents(options));
  return {
    ok,
    diagnostics: diagnostics.map(adaptDiagnostic),
    checks: checks.map(({ address, block, status, host, problem, durationMs, output }) => ({
      address,
      block,
      status,
      host,
      problem,
      durationMs,
      output,
    })),
  };
}
