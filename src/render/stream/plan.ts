import { formatInstance } from "../../addresses/address.ts";
import {
  type ActionReason,
  type Plan,
  type ResourceChange,
  type RunChange,
  reportedDrift,
} from "../../engine/model/plan.ts";
import type { StoredOutput } from "../../state/model.ts";
import { typeToJson, valueToJson } from "../../values/json-codec.ts";
import { sortedMap } from "../../values/type.ts";
import { expectJson, isSensitiveOutput, onJson, undoJson } from "../json/changes.ts";
import { deferredJson } from "../json/deferred.ts";
import { rolloutJson } from "../json/rollout.ts";
import { countChanges, planSummary } from "../plan/counts.ts";
import { whyDeferred } from "../plan/deferred.ts";
import { notesOf } from "../plan/notes.ts";
import { counted } from "../text.ts";
import { plannedInvocationMessage } from "./actions.ts";
import { type Message, resourceJson } from "./message.ts";

/** The stream has shorter names than the plan format for these. */
const REASONS: Partial<Record<ActionReason, string>> = {
  replace_because_tainted: "tainted",
  replace_by_request: "requested",
  replace_by_triggers: "replace_triggered_by",
  replace_because_cannot_update: "cannot_update",
};

function actionName({ action, previousAddress, importing, resumeFrom }: ResourceChange): string {
  if (action !== "no-op") return action === "forget" ? "remove" : action;
  if (previousAddress) return "move";
  return importing ? "import" : resumeFrom === undefined ? "noop" : "resume";
}

function changeMessage(type: "planned_change" | "resource_drift", change: ResourceChange): Message {
  const { address, previousAddress, reason, importing } = change;
  const action = actionName(change);
  const json = {
    resource: resourceJson(address),
    previous_resource: previousAddress && resourceJson(previousAddress),
    action,
    reason: reason && (REASONS[reason] ?? reason),
    importing: importing && { id: "id" in importing ? importing.id : undefined },
    generated_config: change.generatedConfig,
  };
  const what = type === "planned_change" ? `Plan to ${action}` : `Drift detected (${action})`;
  return { type, text: `${formatInstance(address)}: ${what}`, fields: { change: json } };
}

function runMessage(change: RunChange): Message {
  const { address, previousAddress, action, reason, inputs, host, type } = change;
  const run = {
    resource: resourceJson(address),
    previous_resource: previousAddress && resourceJson(previousAddress),
    provisioner: type,
    action: action === "no-op" ? "move" : action,
    reason: reason?.kind,
    files: reason?.kind === "drift" ? reason.files : undefined,
    inputs: inputs.map(({ name }) => name),
    host,
    ...expectJson(change),
    on: onJson(change.on),
    ...undoJson(change),
    kept_files: change.keptFiles,
    pruned_files: change.prunedFiles,
  };
  return { type: "planned_run", text: `${formatInstance(address)}: Plan to ${run.action}`, fields: { run } };
}

export function* planMessages(plan: Plan): Generator<Message> {
  if (plan.round > 1) yield { type: "round_start", text: `Round ${plan.round}`, fields: { round: plan.round } };
  for (const change of reportedDrift(plan)) yield changeMessage("resource_drift", change);
  for (const change of plan.resources) if (actionName(change) !== "noop") yield changeMessage("planned_change", change);
  for (const invocation of plan.invocations) yield plannedInvocationMessage(invocation);
  for (const change of plan.runs) if (change.action !== "no-op" || change.previousAddress) yield runMessage(change);
  for (const rollout of plan.rollouts) {
    const { name, batches } = rollout;
    yield {
      type: "planned_rollout",
      text: `Rollout of ${name}: ${counted(batches.length, "batch", "batches")}`,
      fields: { rollout: rolloutJson(rollout) },
    };
  }
  for (const deferred of plan.deferred) {
    const text = `${deferred.label}: Deferred. ${whyDeferred(deferred)}`;
    yield { type: "deferred_change", text, fields: { deferred: deferredJson(deferred) } };
  }
  for (const text of notesOf(plan)) yield { type: "log", text };
  const counts = countChanges(plan);
  const { add, change, remove, forget, run, mayRun, undo } = counts;
  const changes = {
    add,
    change,
    import: counts.import,
    remove,
    forget,
    action_invocation: counts.invoke || undefined,
    operation: "plan",
  };
  const runs = {
    run,
    may_run: mayRun,
    adopt: counts.adopt || undefined,
    undo,
    may_undo: counts.mayUndo || undefined,
    verify: plan.verifications.length,
  };
  yield { type: "change_summary", text: `Plan: ${planSummary(counts)}`, fields: { changes, runs } };
  if (plan.outputs.length === 0) return;
  const outputs = plan.outputs.map(({ name, action, before, after }) => {
    const sensitive = isSensitiveOutput({ before, after });
    return [name, { sensitive, action: action === "no-op" ? "noop" : action }] as const;
  });
  yield { type: "outputs", text: `Outputs: ${outputs.length}`, fields: { outputs: new Map(outputs) } };
}

/** The shape of `output -json`. Unless `reveal` is set, a sensitive output has no value. */
export function outputsJson(outputs: ReadonlyMap<string, StoredOutput>, reveal: boolean): Map<string, object> {
  return sortedMap(
    [...outputs].map(([name, { value, sensitive }]) => [
      name,
      {
        sensitive,
        type: typeToJson(value.type),
        value: sensitive && !reveal ? undefined : valueToJson(value, value.type),
      },
    ]),
  );
}
