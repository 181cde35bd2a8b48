import { compareInstances, formatInstance, formatStatic } from "../addresses/address.ts";
import { type Diagnostic, type Diagnostics, hasErrors } from "../diagnostics/diagnostic.ts";
import { verify as runChecks } from "../engine/commands/verify.ts";
import type { Listener, Step } from "../engine/model/events.ts";
import type { CheckOutcome } from "../render/junit.ts";
import { StepTracker } from "../render/progress/steps.ts";
import { guardListener } from "./guard-listener.ts";
import { Recorder } from "./history/recorder.ts";
import type { Options } from "./options.ts";
import { targetFrom } from "./plan-options.ts";
import { withProject } from "./project.ts";

export interface VerifyResult {
  readonly ok: boolean;
  readonly diagnostics: readonly Diagnostic[];
  /** By address. */
  readonly checks: readonly CheckOutcome[];
}

type VerifyOptions = Options & { readonly targets?: readonly string[] | undefined };

const KEPT_LINES = 100;

/** Runs the `verify` blocks against the current state. It takes no lock and changes nothing. */
export function verify(options: VerifyOptions = {}): Promise<VerifyResult> {
  return guardListener(options, verifyGuarded);
}

async function verifyGuarded(options: VerifyOptions): Promise<VerifyResult> {
  const diagnostics: Diagnostics = [];
  const outcomes = new Map<Step, CheckOutcome>();
  const result = await withProject(options, diagnostics, async (project) => {
    const targets = (options.targets ?? []).map(targetFrom);
    const [variables, state] = [await project.variables(), await project.readState()];
    const recorder = new Recorder(project, "verify", undefined);
    const collect = collectOutcomes(outcomes);
    const context = project.context(variables, (event) => recorder.listener(event) ?? collect(event));
    try {
      const checked = await runChecks(context, state, targets);
      for (const diagnostic of checked.diagnostics) diagnostics.push(diagnostic);
      return checked;
    } finally {
      recorder.close(diagnostics);
    }
  });
  const sorted = [...outcomes].sort(([left], [right]) => compareInstances(left.address, right.address));
  const ok = result !== undefined && !result.failed && !hasErrors(diagnostics);
  return { ok, diagnostics, checks: sorted.map(([, outcome]) => outcome) };
}

function collectOutcomes(outcomes: Map<Step, CheckOutcome>): Listener {
  const tracker = new StepTracker();
  const printed = new Map<Step, string[]>();
  return (event) => {
    if (!("step" in event) || event.step.kind !== "verify") return undefined;
    const { step } = event;
    const { host, startedAt } = tracker.follow(event, Date.now());
    const lines = printed.get(step) ?? [];
    if (event.kind === "output") printed.set(step, lines.concat(event.lines).slice(-KEPT_LINES));
    if (event.kind !== "finish") return undefined;
    outcomes.set(step, {
      address: formatInstance(step.address),
      block: formatStatic(step.address),
      status: event.result === "failed" || event.result === "skipped" ? event.result : "passed",
      host,
      problem: event.problem,
      durationMs: Date.now() - startedAt,
      output: lines.join("\n"),
    });
    return undefined;
  };
}
