// Fields are copied one by one, so that the type checker notices a lost one and a new one stays inside.
import type * as engine from "../../engine/model/plan.ts";
import { unmetExpect } from "../../engine/model/plan.ts";
import type { Plan, ResourceChange, RolloutSummary, RunChange } from "./plan.ts";

/** Makes every optional field compulsory to write, though it may still be undefined. */
export type EveryField<T> = T & Record<keyof T, unknown>;

export function adaptPlan(plan: engine.Plan): EveryField<Plan> {
  const { mode, refresh, targets, excludes, replace, resume, rollout } = plan.options;
  return {
    options: { mode, refresh, targets, excludes, replace, resume, rollout },
    timestamp: plan.timestamp,
    variables: plan.variables,
    previousState: plan.previousState,
    priorState: plan.priorState,
    resources: plan.resources.map(adaptResourceChange),
    runs: plan.runs.map(adaptRunChange),
    sources: plan.sources,
    verifications: plan.verifications,
    outputs: plan.outputs.map(({ name, action, before, after }) => ({ name, action, before, after })),
    drift: plan.drift.map(adaptResourceChange),
    relevantAttributes: plan.relevantAttributes.map(({ address, path }) => ({ address, path })),
    checks: plan.checks,
    rollouts: plan.rollouts.map(adaptRollout),
    notes: plan.notes,
    round: plan.round,
    deferred: plan.deferred.map(({ label, cause }) => ({ address: label, waitsFor: cause.waitsFor })),
    errored: plan.errored,
  };
}

function adaptResourceChange(change: engine.ResourceChange): EveryField<ResourceChange> {
  return {
    address: change.address,
    previousAddress: change.previousAddress,
    deposed: change.deposed,
    provider: change.provider,
    action: change.action,
    reason: change.reason,
    createBeforeDestroy: change.createBeforeDestroy,
    keepOld: change.keepOld,
    before: change.before,
    after: change.after,
    replacePaths: change.replacePaths,
    private: change.private,
    beforePrivate: change.beforePrivate,
    beforeIdentity: change.beforeIdentity,
    afterIdentity: change.afterIdentity,
    importing: change.importing,
    resumeFrom: change.resumeFrom,
    resumable: change.resumable,
  };
}

function adaptRunChange(change: engine.RunChange): EveryField<RunChange> {
  const unmet = unmetExpect(change);
  return {
    address: change.address,
    previousAddress: change.previousAddress,
    deposed: change.deposed,
    type: change.type,
    action: change.action,
    reason: adaptReason(change),
    adoption: change.adoption?.kind,
    unmet: unmet && { problem: unmet.problem, command: unmet.command, lines: unmet.sensitive ? [] : unmet.lines },
    inputs: change.inputs.map(({ name, before, after }) => ({ name, before, after })),
    undoes: change.undoes,
    object: change.object,
    previousObject: change.previousObject,
    objectGone: change.undo?.hostLeaves ?? (change.after.kind === "null" ? undefined : false),
    host: change.host,
    before: change.before,
    after: change.after,
  };
}

function adaptReason({ reason }: engine.RunChange): RunChange["reason"] {
  // The release has no word for a host that left, and gave such an undo this reason.
  if (reason?.kind === "host-gone") return { kind: "key-gone" };
  return reason?.kind === "drift" ? { kind: "drift", files: reason.files } : reason;
}

export function adaptRollout({ name, gates, maxFailures, ahead, batches }: engine.RolloutSummary): RolloutSummary {
  return { name, gates, maxFailures, ahead, batches };
}
