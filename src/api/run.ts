import { type Diagnostic, type Diagnostics, hasErrors } from "../diagnostics/diagnostic.ts";
import { type ManualOutcome, run as runRunbook } from "../engine/commands/run.ts";
import { guardListener } from "./guard-listener.ts";
import { Recorder } from "./history/recorder.ts";
import type { Options } from "./options.ts";
import { type PlanResult, sourceOf } from "./plan.ts";
import { targetFrom } from "./plan-options.ts";
import { withProject } from "./project.ts";

export interface RunOptions extends Options {
  /** A provisioner with `when = manual`, or one instance of it. */
  readonly address: string;
  readonly rollout?: boolean | undefined;
  /** Sees the runs and their batches while the state is locked. False declines them. */
  readonly approve?: ((planned: PlanResult) => boolean | Promise<boolean>) | undefined;
}

export interface RunResult {
  readonly ok: boolean;
  /** "not-started" means that nothing was executed because of an error. */
  readonly status: "ran" | "failed" | "declined" | "not-started";
  readonly diagnostics: readonly Diagnostic[];
  readonly runs: readonly ManualOutcome[];
  /** The folder with its timings and logs. */
  readonly record: string | undefined;
}

/** Executes a runbook under the state's lock. It plans nothing else, and leaves the state as it is. */
export function run(options: RunOptions): Promise<RunResult> {
  return guardListener(options, runGuarded);
}

async function runGuarded(options: RunOptions): Promise<RunResult> {
  const diagnostics: Diagnostics = [];
  const progress: { recorder?: Recorder; declined?: boolean } = {};
  const runs = await withProject(options, diagnostics, async (project) => {
    const target = targetFrom(options.address);
    const context = project.context(await project.variables(), (event) => progress.recorder?.listener(event));
    const result = await runRunbook(context, await project.openState("run"), {
      target,
      rollout: options.rollout ?? true,
      async approve(plan, warnings) {
        const planned = { ok: true, plan, source: sourceOf(project), hasChanges: true, schemas: () => undefined };
        progress.declined = !(
          (await options.approve?.({ ...planned, diagnostics: [...diagnostics, ...warnings] })) ?? true
        );
        if (!progress.declined) progress.recorder = new Recorder(project, "run", plan);
        return !progress.declined;
      },
    });
    for (const diagnostic of result.diagnostics) diagnostics.push(diagnostic);
    return result.runs;
  });
  const record = progress.recorder?.close(diagnostics);
  const ended = hasErrors(diagnostics) ? "failed" : "ran";
  const status = progress.declined ? "declined" : runs?.length ? ended : "not-started";
  return { ok: status === "ran", status, diagnostics, runs: runs ?? [], record };
}
