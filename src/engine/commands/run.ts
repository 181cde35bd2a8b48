import type { Target } from "../../addresses/address.ts";
import { type Diagnostic, error, hasErrors } from "../../diagnostics/diagnostic.ts";
import { InstanceOrigins } from "../dependencies/instance-origins.ts";
import { Hosts } from "../hosts/hosts.ts";
import { inventoryOf } from "../hosts/inventory.ts";
import { LocalFiles } from "../hosts/local-files.ts";
import { standingDelegates } from "../hosts/standing-delegates.ts";
import type { EngineContext } from "../model/context.ts";
import { lazy } from "../model/maps.ts";
import { emptyPlan, type Plan, type RunChange } from "../model/plan.ts";
import type { StateWriter } from "../ports/state-store.ts";
import { type ManualRun, runbookNamed, runsOf } from "../runbooks/choose.ts";
import { RunbookExecution, summarise } from "../runbooks/execution.ts";
import { findPaces, intoBatches } from "../runbooks/pacing.ts";
import { compareInputs } from "../runs/inputs.ts";
import { soleHost } from "../runs/plan-on.ts";
import { noRunValue, pendingRunValue } from "../runs/run-value.ts";
import { checkSources, Sources } from "../runs/sources.ts";
import { plannedHost } from "../runs/spec.ts";
import { type Session, withSession } from "./session.ts";
import { openingsOf, stateEvaluator } from "./state-evaluator.ts";
import { validateAll } from "./validate.ts";

export interface RunbookRequest {
  readonly target: Target;
  /** False for `-rollout=false`. */
  readonly rollout: boolean;
  /** Sees the runs and their batches, with the warnings so far, before anything executes. False declines them. */
  approve(plan: Plan, diagnostics: readonly Diagnostic[]): Promise<boolean>;
}

export interface ManualOutcome {
  readonly address: string;
  readonly status: "passed" | "tolerated" | "failed" | "skipped";
  readonly host: string | undefined;
  readonly problem: string | undefined;
  /** The files that it left in `$STEMFORM_OUTPUT`, masked. Empty for a sensitive run without `showSensitive`. */
  readonly output: ReadonlyMap<string, string>;
}

/** Executes a provisioner with `when = manual` against the state as it stands. The state does not change. */
export async function run(
  context: EngineContext,
  writer: StateWriter,
  request: RunbookRequest,
): Promise<{ readonly diagnostics: Diagnostic[]; readonly runs: readonly ManualOutcome[] }> {
  const { result, diagnostics } = await withSession(context, writer.state, (session) =>
    carryOut(session, writer, request),
  );
  return { diagnostics, runs: result ?? [] };
}

async function carryOut(
  session: Session,
  writer: StateWriter,
  { target, rollout, approve }: RunbookRequest,
): Promise<ManualOutcome[] | undefined> {
  const { context, diagnostics, graph } = session;
  const { state } = writer;
  const node = runbookNamed(graph, target);
  if (!(await validateAll(session, false))) return undefined;
  const evaluator = stateEvaluator(session, state, undefined, { lenient: false });
  session.noteStored(state);
  const checks = [...graph.blocks.values()].filter(({ config }) => rollout && config.mode === "verify");
  const hosts = new Hosts(session, state);
  await openingsOf(session, evaluator, hosts).openFor([node, ...checks]);
  const choosing = { session, evaluator, origins: new InstanceOrigins(), files: new LocalFiles(context.files) };
  const all = await runsOf(choosing, node, target);
  const paces =
    all && (await evaluator.run(diagnostics, (own) => (rollout ? findPaces(choosing, state, all, own) : [])));
  if (!all || !paces || hasErrors(diagnostics)) return undefined;

  const runs = all.filter(({ chosen }) => chosen);
  const { files } = choosing;
  const sources = new Sources(diagnostics);
  for (const { spec } of runs) sources.note(spec, { files, mayChange: () => false });
  const options = {
    mode: "normal",
    refresh: false,
    targets: [target],
    excludes: [],
    replace: [],
    resume: false,
    defer: false,
    rollout,
  } as const;
  const plan: Plan = {
    ...emptyPlan(state, options),
    runs: runs.map((each) => changeOf(session, each)),
    rollouts: paces.map((pace) => summarise(pace, intoBatches(pace, new Set()))),
    errored: false,
  };
  if (!(await approve(plan, session.report()))) return undefined;
  files.forget();
  diagnostics.push(...checkSources(sources.digests, files));
  if (hasErrors(diagnostics)) return undefined;

  const localEnvironment = lazy(async () => {
    const inventory = await context.serveInventory?.(() => inventoryOf(evaluator, state, []));
    return new Map([...(inventory ?? []), ["STEMFORM_STATE", await writer.publish(writer.position)]]);
  });
  const stateId = `${state.lineage} ${context.workspace} ${state.lineage === "" ? context.files.workingDirectory : ""}`;
  const delegates = standingDelegates(session, hosts, state, evaluator);
  const execution = new RunbookExecution({
    session,
    hosts,
    delegates,
    files,
    localEnvironment,
    stateId,
  });
  await execution.perform(runs, paces);
  if (context.signal.aborted)
    diagnostics.push(error("Operation interrupted", "The runbook may not have run everywhere."));
  return runs.map((each): ManualOutcome => {
    const { result, problem, delegate, output = [] } = execution.results.get(each) ?? {};
    const mask = (text: string): string => (context.showSensitive ? text : session.secrets.mask(text));
    const shown = each.spec.sensitive && !context.showSensitive ? [] : [...output];
    return {
      address: each.block.instanceId(each.key),
      status: result === "done" || result === "unchanged" ? "passed" : (result ?? "skipped"),
      host: each.on ? delegate : plannedHost(each.spec, session.secrets),
      problem,
      output: new Map(shown.map(([name, text]) => [mask(name), mask(text)])),
    };
  });
}

function changeOf({ secrets }: Session, { block, key, member, on, spec }: ManualRun): RunChange {
  return {
    address: block.instance(key),
    type: spec.config.provisionerType,
    action: "run",
    reason: undefined,
    inputs: compareInputs(undefined, spec.inputs).changes,
    undoes: false,
    object: member.machine,
    on,
    host: on ? soleHost(on) : plannedHost(spec, secrets),
    before: noRunValue(),
    after: pendingRunValue(spec.sensitive),
  };
}
