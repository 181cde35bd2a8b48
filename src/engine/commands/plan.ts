import { compareInstances, formatStatic } from "../../addresses/address.ts";
import { compareText } from "../../addresses/text-order.ts";
import type { BlockNode, ReferenceGraph } from "../../config/graph/model.ts";
import { upstreamBlocks } from "../../config/graph/upstream.ts";
import { type Diagnostic, error, hasErrors } from "../../diagnostics/diagnostic.ts";
import type { State } from "../../state/model.ts";
import { migrateRuns } from "../../state/run-migration.ts";
import { unmarkDeep } from "../../values/marks.ts";
import type { Value } from "../../values/value.ts";
import { planInvocations } from "../actions/plan.ts";
import { DeferralDecisions, Deferrals } from "../dependencies/deferrals.ts";
import { destroySelection } from "../dependencies/destroy-selection.ts";
import { InstanceOrigins } from "../dependencies/instance-origins.ts";
import { Orphans } from "../dependencies/orphans.ts";
import { partialExpansions, type Unapplied } from "../dependencies/partial-expansion.ts";
import type { Planning } from "../dependencies/planning.ts";
import { Selection } from "../dependencies/selection.ts";
import { Evaluator } from "../evaluate/evaluator.ts";
import { resourceConfig } from "../model/block-config.ts";
import type { EngineContext } from "../model/context.ts";
import type { EarlierRounds } from "../model/deferral.ts";
import { PlanDraft } from "../model/draft.ts";
import { emptyPlan, type Plan, type PlanOptions, type ResourceChange, type RunChange } from "../model/plan.ts";
import { Subjects } from "../providers/subjects.ts";
import { planDestroy } from "../resources/deletions.ts";
import { applyMoves, checkMovedAway } from "../resources/moves.ts";
import { noteUnrefreshedMoves } from "../resources/refresh.ts";
import { deferFailures } from "../rounds/failures.ts";
import { asRound, checkProgress } from "../rounds/round.ts";
import { checkCollateralUndos } from "../runs/collateral.ts";
import { RunPlanner } from "../runs/plan.ts";
import { OnPlanner } from "../runs/plan-on.ts";
import { lacksOutputs } from "../runs/run-value.ts";
import { loweringNotes } from "./plan/lowering-notes.ts";
import { resolveForOrder } from "./plan/members.ts";
import { previewOrder } from "./plan/order-preview.ts";
import { planOutputs } from "./plan/outputs.ts";
import { relevantAttributes } from "./plan/relevance.ts";
import { checkReplaceRequests, checkRequest } from "./plan/request.ts";
import { PlanWalk } from "./plan/walk.ts";
import { type Inspector, type Session, withSession } from "./session.ts";
import { validateAll } from "./validate.ts";

/** What the planning of one round starts from. */
interface Start {
  readonly empty: Plan;
  readonly decisions: DeferralDecisions;
  readonly earlier: EarlierRounds | undefined;
}

/** Validates, refreshes and plans. It changes nothing. */
export async function plan(
  context: EngineContext,
  state: State,
  options: PlanOptions,
  earlier?: EarlierRounds,
  inspect?: Inspector,
): Promise<{ readonly plan: Plan; readonly diagnostics: Diagnostic[] }> {
  const empty = emptyPlan(state, options, earlier);
  const start = { empty, decisions: new DeferralDecisions(), earlier };
  const work = async (session: Session): Promise<Plan | undefined> => {
    if (!(await validateAll(session, false)) || session.hasUnresolvedReferences()) return undefined;
    return options.mode === "refresh-only" && !options.importing
      ? makeRefresh(session, start)
      : makePlan(session, start);
  };
  for (;;) {
    start.decisions.outdated = false;
    const { result, diagnostics } = await withSession(context, state, work, {
      validating: true,
      startAhead: !context.substitutes,
      inspect,
    });
    if (!start.decisions.outdated)
      return { plan: { ...(result ?? empty), errored: !result || hasErrors(diagnostics) }, diagnostics };
  }
}

/** As in the stock tools, a refresh sees what exists. Where that fails for lack of something, the rest counts as unknown. */
async function makeRefresh(session: Session, from: Start): Promise<Plan | undefined> {
  const { context, diagnostics } = session;
  const start = diagnostics.length;
  const unapplied: Unapplied = { seenAs: "stored", met: false };
  const first = await makePlan(session, from, unapplied);
  if (!unapplied.met || !hasErrors(diagnostics) || context.signal.aborted) return first;
  const reported = diagnostics.splice(start);
  const second = await makePlan(session, from, { seenAs: "unknown", met: false });
  // A provider that could not be configured says so only once.
  if (hasErrors(diagnostics)) diagnostics.splice(start, diagnostics.length, ...reported);
  return second;
}

async function makePlan(session: Session, start: Start, unapplied?: Unapplied): Promise<Plan | undefined> {
  const { empty, decisions, earlier } = start;
  const { previousState: state } = empty;
  const planning = startPlanning(session, start, unapplied);
  const { draft, evaluator } = planning;
  session.evaluator = evaluator;
  if (!hasErrors(session.diagnostics)) checkRequest(planning);
  const variables = await evaluator.run(session.diagnostics, () => rootVariables(evaluator));
  if (!variables || hasErrors(session.diagnostics)) return undefined;
  const runs = new RunPlanner(planning, state);
  const walk = new PlanWalk(planning, runs);
  const passed = (await walk.run()) && (await finish(planning, runs));
  if (!passed && !session.context.signal.aborted) await deferFailures(planning);
  if (!passed && !hasErrors(session.diagnostics))
    session.diagnostics.push(
      error("Operation cancelled", "The plan is not complete, and nothing was changed. Plan again."),
    );
  draft.resources.sort(byAddress);
  const invocations = passed ? await planInvocations(planning) : [];
  const outputs = passed ? planOutputs(planning, state, walk.outputs) : [];
  const result: Plan = {
    ...empty,
    variables,
    priorState: { ...state, instances: draft.instances },
    resources: draft.resources,
    invocations,
    runs: draft.runs.sort(byAddress),
    sources: runs.sources.digests,
    verifications: draft.verifications.sort(compareInstances),
    outputs,
    drift: draft.drift.sort(byAddress),
    generated: draft.generated.sort((left, right) => compareInstances(left.address, right.address)),
    probedOutputs: draft.probedOutputs.sort((left, right) => compareInstances(left.address, right.address)),
    relevantAttributes: relevantAttributes(planning, outputs, walk.moduleOutputs),
    checks: evaluator.checks.results(session.graph),
  };
  for (const unread of runs.inspector.reader.diagnostics()) session.diagnostics.push(unread);
  if (hasErrors(session.diagnostics)) return result;
  const resolved = { ...result, ...(await evaluator.attempt(() => resolveForOrder(planning))) };
  const round = await asRound(planning, resolved);
  if (earlier) checkProgress(round, earlier, session.diagnostics);
  if (decisions.outdated || hasErrors(session.diagnostics)) return round;
  const order = await previewOrder(planning, round, runs.undos.stillServing);
  return { ...round, ...order, notes: [...loweringNotes(planning), ...order.notes] };
}

function startPlanning(
  session: Session,
  { empty: { options, previousState, timestamp }, decisions, earlier }: Start,
  unapplied: Unapplied | undefined,
): Planning {
  const { context, diagnostics, graph } = session;
  const instances = new Map(previousState.instances);
  migrateRuns(instances);
  const origins = applyMoves(context.configuration.root, graph, instances, diagnostics);
  const selection = new Selection(session, options, instances.values());
  const orphans = Orphans.among(graph, instances.values());
  const deferrals = new Deferrals(decisions, earlier, graph, selection, orphans);
  const evaluator = new Evaluator(session, {
    kind: "plan",
    timestamp,
    destroying: options.mode === "destroy",
    lenient: options.mode !== "normal",
    diagnostics,
    value(block, key) {
      if (deferrals.has(block.node)) return undefined;
      const instance = instances.get(block.instanceId(key));
      if (unapplied && instance?.current && instance.address.mode === "provisioner") {
        unapplied.met = true;
        if (unapplied.seenAs === "unknown" || lacksOutputs(instance)) return undefined;
      }
      return options.mode === "destroy" && lacksOutputs(instance) ? undefined : session.storedValue(instance);
    },
    narrow: partialExpansions(selection, instances, unapplied),
  });
  return {
    session,
    evaluator,
    origins: new InstanceOrigins(),
    subjects: new Subjects(session.providers, evaluator, diagnostics),
    options,
    selection,
    deferrals,
    orphans,
    draft: new PlanDraft(instances, origins, options),
    createBeforeDestroy: spreadCreateBeforeDestroy(graph, selection),
  };
}

/** What can only be planned once every block has been seen. */
async function finish(planning: Planning, runs: RunPlanner): Promise<boolean> {
  const { draft, evaluator, options, selection, session } = planning;
  if (options.mode !== "destroy" && !options.importing && !selection.partial)
    checkMovedAway(evaluator, session.diagnostics);
  if (options.mode === "destroy") {
    const isDestroyed = destroySelection(planning);
    const destroyed = [...draft.instances.values()].filter(
      (instance) => instance.address.mode === "managed" && isDestroyed(instance),
    );
    if (!(await session.slots.all(destroyed, (instance) => planDestroy(planning, instance)))) return false;
    runs.undos.plan(isDestroyed);
  } else if (options.mode === "normal") {
    if (selection.partial) await runs.matchLeftOut();
    runs.settlePruning();
    runs.undos.plan(({ address }) => selection.includes(address, session.graph.blocks.get(formatStatic(address))));
    checkReplaceRequests(planning);
  }
  runs.settleTeardown();
  await new OnPlanner(planning).plan();
  if (selection.partial && options.mode === "refresh-only") noteUnrefreshedMoves(planning);
  if (selection.partial) checkCollateralUndos(planning);
  return true;
}

/** Evaluating them all first reports every bad one at once, and makes every secret among them known. */
function rootVariables({ root, context }: Evaluator): Map<string, Value> {
  const values = new Map<string, Value>();
  for (const config of root.tree.module.variables.values()) {
    const readsOthers = config.validations.length > 0;
    const given = context.variables.get(config.name)?.value ?? config.default;
    if (!readsOthers || !given) root.variable(config);
    if (given && !config.ephemeral) values.set(config.name, unmarkDeep(given));
  }
  return values;
}

function spreadCreateBeforeDestroy(graph: ReferenceGraph, selection: Selection): Set<BlockNode> {
  const spread = new Set<BlockNode>();
  for (const node of graph.blocks.values()) {
    if (!resourceConfig(node)?.createBeforeDestroy || !selection.has(node)) continue;
    for (const block of [node, ...upstreamBlocks(node)]) if (block.config.mode === "managed") spread.add(block);
  }
  return spread;
}

function byAddress(left: ResourceChange | RunChange, right: ResourceChange | RunChange): number {
  return compareInstances(left.address, right.address) || compareText(left.deposed ?? "", right.deposed ?? "");
}
