import { formatInstance, formatModule, type InstanceAddress } from "../../addresses/address.ts";
import type { InputText, OutputChange, ResourceChange, RunChange } from "../../engine/model/plan.ts";
import { unmetExpect } from "../../engine/model/plan.ts";
import { SENSITIVE, type Value } from "../../values/value.ts";
import { listOrNothing } from "./collections.ts";
import { resourceNames } from "./state.ts";
import { knownJson, pathJson, sensitiveMask, unknownMask } from "./values.ts";

export function resourceChangeJson(change: ResourceChange): object {
  const { address, importing, beforeIdentity, afterIdentity } = change;
  return {
    ...placeOf(address, change.previousAddress),
    ...resourceNames(address, change.provider.source),
    deposed: change.deposed,
    change: {
      actions: actionsOf(change),
      ...beforeAndAfter(change.before, change.after),
      replace_paths: listOrNothing(change.replacePaths.map(pathJson)),
      importing: importing && ("id" in importing ? { id: importing.id } : { identity: knownJson(importing.identity) }),
      generated_config: change.generatedConfig,
      before_identity: beforeIdentity && knownJson(beforeIdentity),
      after_identity: afterIdentity && knownJson(afterIdentity),
    },
    action_reason: change.reason,
  };
}

export function outputChangeJson({ action, before, after }: OutputChange): object {
  const sensitive = isSensitiveOutput({ before, after });
  return {
    actions: [action],
    before: knownJson(before),
    after: knownJson(after),
    after_unknown: after.whollyKnown ? false : unknownMask(after),
    before_sensitive: sensitive,
    after_sensitive: sensitive,
  };
}

/** An output that was sensitive stays hidden in the plan that makes it public. */
export function isSensitiveOutput({ before, after }: Pick<OutputChange, "before" | "after">): boolean {
  return ((before.deepMarks | after.deepMarks) & SENSITIVE) !== 0;
}

export function runChangeJson(change: RunChange): object {
  const { address, reason } = change;
  return {
    ...placeOf(address, change.previousAddress),
    type: change.type,
    name: address.name,
    index: address.key,
    deposed: change.deposed,
    object: change.object,
    host: change.host,
    on: onJson(change.on),
    action: change.action,
    reason: reason?.kind,
    drifted_files: reason?.kind === "drift" ? reason.files : undefined,
    drift_diffs: reason?.kind === "drift" ? listOrNothing(reason.diffs ?? []) : undefined,
    ...expectJson(change),
    undoes: change.undoes || undefined,
    ...undoJson(change),
    kept_files: change.keptFiles,
    pruned_files: change.prunedFiles,
    inputs: listOrNothing(
      change.inputs.map(({ name, before, after }) => ({ name, ...side("before", before), ...side("after", after) })),
    ),
    ...beforeAndAfter(change.before, change.after),
  };
}

export function expectJson(change: RunChange): object {
  const unmet = unmetExpect(change);
  const output = unmet?.sensitive ? undefined : unmet?.lines;
  return {
    adoption: change.adoption?.kind,
    unmet_expect: unmet && { problem: unmet.problem, command: unmet.command, output },
  };
}

export function onJson(on: RunChange["on"]): object | undefined {
  return on && { own_group: on.group, hosts: on.hosts };
}

export function undoJson({ undo }: RunChange): object {
  const executed = undo?.executes
    ? { undo_host: undo.host, undo_on: onJson(undo.on), may_undo: !undo.certain || undefined }
    : {};
  return { ...executed, spared: undo?.teardown ? "teardown" : undefined };
}

/** Text that cannot be shown gives its reason under a key of its own, so `before` and `after` are only ever text. */
function side(name: "before" | "after", text: InputText): object {
  return typeof text === "object" ? { [`${name}_hidden`]: text.hidden } : { [name]: text ?? null };
}

function placeOf(address: InstanceAddress, previous: InstanceAddress | undefined): object {
  return {
    address: formatInstance(address),
    previous_address: previous && formatInstance(previous),
    module_address: formatModule(address.module) || undefined,
  };
}

function beforeAndAfter(before: Value, after: Value): object {
  return {
    before: knownJson(before),
    after: knownJson(after),
    after_unknown: after.whollyKnown ? {} : unknownMask(after),
    before_sensitive: sensitiveMask(before),
    after_sensitive: sensitiveMask(after),
  };
}

function actionsOf({ action, keepOld, createBeforeDestroy }: ResourceChange): readonly string[] {
  if (action !== "replace") return [action];
  if (keepOld) return ["create", "forget"];
  return createBeforeDestroy ? ["create", "delete"] : ["delete", "create"];
}
