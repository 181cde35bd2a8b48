import { formatInstance, formatStatic } from "../../addresses/address.ts";
import { isNamed } from "../../config/graph/model.ts";
import { upstreamBlocks } from "../../config/graph/upstream.ts";
import { type Diagnostic, error, fail, hasErrors } from "../../diagnostics/diagnostic.ts";
import { Orphans } from "../dependencies/orphans.ts";
import { dependencyName, ownNames } from "../dependencies/stored-names.ts";
import { isCovered } from "../dependencies/targets.ts";
import { Delegates } from "../hosts/delegates.ts";
import { Hosts, madeBy } from "../hosts/hosts.ts";
import { LocalFiles } from "../hosts/local-files.ts";
import { Tunnels } from "../hosts/tunnels.ts";
import type { EngineContext } from "../model/context.ts";
import type { Plan } from "../model/plan.ts";
import { StateRecorder } from "../model/state-recorder.ts";
import type { StateWriter } from "../ports/state-store.ts";
import { Openings } from "../providers/ephemerals.ts";
import { Subjects } from "../providers/subjects.ts";
import type { Applying } from "../resources/applying.ts";
import { summarise } from "../rollouts/batches.ts";
import { findLastOnes, noticesOf, tryMembers } from "../rollouts/first-tries.ts";
import { HookExecutor } from "../rollouts/hook-executor.ts";
import { Records } from "../runs/records.ts";
import { checkSources } from "../runs/sources.ts";
import { ApplyActivity } from "./apply/activity.ts";
import { applyEvaluators } from "./apply/evaluators.ts";
import { Executor } from "./apply/executor.ts";
import { LocalEnvironment } from "./apply/local-environment.ts";
import { outputsBehindRuns, storeOutputs } from "./apply/outputs.ts";
import { PresentValues } from "./apply/present-values.ts";
import { type Order, orderOf } from "./order.ts";
import { type Inspector, type Session, withSession } from "./session.ts";

const STALL_MS = 10_000;

/** Carries out a plan and runs its checks. Whatever happens, the writer holds all that was done. */
export async function apply(
  context: EngineContext,
  plan: Plan,
  writer: StateWriter,
  inspect?: Inspector,
): Promise<{ readonly diagnostics: Diagnostic[]; readonly failed: boolean }> {
  if (plan.errored) fail("Cannot apply an incomplete plan", "Planning failed. Mend the errors, and plan again.");
  const { result, diagnostics } = await withSession(
    context,
    plan.priorState,
    (session) => carryOut(session, plan, new StateRecorder(writer)),
    { inspect },
  );
  return { diagnostics, failed: result !== true || hasErrors(diagnostics) };
}

async function carryOut(session: Session, plan: Plan, recorder: StateRecorder): Promise<boolean> {
  const { diagnostics, context } = session;
  const { mode } = plan.options;
  const files = new LocalFiles(context.files);
  diagnostics.push(...checkSources(plan.sources, files));
  if (hasErrors(diagnostics)) return false;
  await recorder.adopt(plan.priorState);
  // As in Terraform, an output that is known already is stored at once, unless a run or a check has to vouch for it.
  const guarded = outputsBehindRuns(session.graph);
  const settledOutputs = plan.outputs.filter(
    ({ name, action }) => mode === "refresh-only" || action === "delete" || !guarded.has(`output.${name}`),
  );
  await storeOutputs(
    recorder,
    settledOutputs.map(({ name, after }) => [name, after]),
  );
  if (mode === "refresh-only" && plan.invocations.length === 0) {
    await recorder.record([{ kind: "checks", checks: plan.checks }]);
    return true;
  }
  const { applying, present } = startApplying(session, plan, recorder, files);
  const { evaluator } = applying;
  session.evaluator = evaluator;
  const openings = new Openings(session, evaluator, applying.subjects, new Tunnels(session, applying.hosts));
  const local = new LocalEnvironment(applying);
  const hooks = new HookExecutor(applying);
  const order = await checkedOrder(applying, openings, local, hooks);
  diagnostics.push(...order.diagnostics.filter(({ severity }) => severity === "error"));
  if (hasErrors(order.diagnostics)) return false;

  const activity = new ApplyActivity(plan, order, () => present.forget());
  applying.delegates.activity = activity;
  const executor = new Executor(applying, order, openings, local, activity, hooks);
  const nodes = order.operations.map(({ id, label, after, afterAny }) => ({
    label,
    step: executor.steps[id],
    after: [...after, ...afterAny],
  }));
  session.emit({
    kind: "graph",
    nodes,
    rollouts: order.batched.map(summarise).filter(({ batches }) => batches.length > 0),
  });
  watchForStall(session);
  await executor.run();
  if (mode === "destroy") await dropData(recorder, plan);
  await recorder.record([
    { kind: "checks", checks: mode === "destroy" ? plan.checks : evaluator.checks.results(session.graph, plan.checks) },
  ]);
  if (context.signal.aborted && executor.failed) {
    const command = mode === "destroy" ? "Destroy" : "Apply";
    diagnostics.push(error("Operation interrupted", `What had finished is recorded. ${command} again to go on.`));
  }
  return !executor.failed;
}

/** Data sources are read again by the next plan, so a destroy leaves only those that something left depends on. */
async function dropData(recorder: StateRecorder, { options }: Plan): Promise<void> {
  const instances = [...recorder.writer.state.instances.values()];
  const used = new Set(
    instances.flatMap(
      ({ address, current }) => current?.dependencies.map((label) => dependencyName(address, label)) ?? [],
    ),
  );
  const edits = instances
    .filter(({ address }) => address.mode === "data" && isCovered(options, address))
    .filter(({ address }) => !ownNames(address).some((name) => used.has(name)))
    .map(({ address }) => ({ kind: "remove", address }) as const);
  if (edits.length > 0) await recorder.record(edits);
}

function startApplying(
  session: Session,
  plan: Plan,
  recorder: StateRecorder,
  files: LocalFiles,
): { readonly applying: Applying; readonly present: PresentValues } {
  const changes = new Map(
    plan.resources
      .filter(({ deposed }) => deposed === undefined)
      .map((change) => [formatInstance(change.address), change]),
  );
  const { evaluator, before } = applyEvaluators(session, plan, changes);
  // A command may print a secret that none of its own arguments holds.
  session.noteVariables();
  session.noteStored(plan.priorState);
  for (const change of [...plan.resources, ...plan.runs]) evaluator.noteSecrets(change.before);
  const records = new Records(recorder, plan.runs);
  const hosts = new Hosts(
    session,
    recorder.writer.state,
    (machine, host) => void session.guard(() => recorder.record(records.repin(machine, host)).then(() => true)),
    madeBy(changes),
  );
  const present = new PresentValues(session, recorder, evaluator);
  const applying: Applying = {
    session,
    plan,
    evaluator,
    before,
    subjects: new Subjects(session.providers, evaluator, session.diagnostics),
    forgotten: Orphans.among(
      session.graph,
      plan.resources.filter(({ action }) => action === "forget"),
    ),
    recorder,
    records,
    hosts,
    delegates: new Delegates({ session, hosts, before, now: () => present.now() }),
    files,
    deposedKeys: new Map(),
  };
  return { applying, present };
}

/** The order of the operations, built again if some members turn out to be down already. */
async function checkedOrder(
  applying: Applying,
  openings: Openings,
  local: LocalEnvironment,
  hooks: HookExecutor,
): Promise<Order> {
  const { evaluator, hosts, recorder, plan, session } = applying;
  const order = await evaluator.attempt(() => orderOf(evaluator, plan, undefined));
  const paced = order.batched.filter(({ batches }) => batches.length > 0);
  if (hasErrors(order.diagnostics)) return order;
  const hasOn = session.graph.nodes.some(({ unawaited }) => unawaited);
  if (paced.length > 0 || hasOn || plan.runs.some(({ undo }) => undo?.executes)) {
    const changing = new Set(
      plan.resources
        .filter(({ action }) => action !== "no-op" && action !== "delete")
        .map(({ address }) => formatStatic(address)),
    );
    const deferred = new Set(plan.unplanned);
    const connecting = session.graph.nodes.filter(
      (node) =>
        (isNamed(node) || node.unawaited || (node.kind === "block" && node.config.connection)) &&
        !deferred.has(node.label),
    );
    await openings.openFor(connecting, (node) => ![...upstreamBlocks(node)].some((block) => changing.has(block.label)));
  }
  if (paced.length === 0) return order;
  const setting = {
    session,
    hosts,
    delegates: applying.delegates,
    localEnvironment: () => local.at(recorder.writer.position),
  };
  const [findings, lastOnes] = await Promise.all([
    tryMembers(setting, applying, paced),
    findLastOnes(paced, (member) => hooks.goesLast(member, setting.localEnvironment)),
  ]);
  const checked = await evaluator.attempt(() => orderOf(evaluator, plan, findings, lastOnes));
  for (const text of checked.batched.flatMap(noticesOf)) session.emit({ kind: "notice", text });
  return checked;
}

function watchForStall(session: Session): void {
  const { runSlots, context } = session;
  let released = -1;
  const timer = setInterval(() => {
    if (runSlots.queued > 0 && runSlots.released === released) {
      const text = `All ${context.runParallelism} run slots are in use, ${runSlots.queued} more runs wait, and none is finishing. If they wait for one another, raise -run-parallelism.`;
      session.emit({ kind: "notice", text });
      clearInterval(timer);
    }
    released = runSlots.queued > 0 ? runSlots.released : -1;
  }, STALL_MS).unref();
  session.onClose(async () => clearInterval(timer));
}
