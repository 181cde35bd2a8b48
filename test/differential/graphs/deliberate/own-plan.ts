// Where OpenTofu is no guide, Stemform's plan still is. No cause excuses a result that the plan did not announce.
import { isDeepStrictEqual } from "node:util";
import type { Document } from "../../harness-normalise.ts";
import { type Difference, instanceOf } from "../difference.ts";
import type { Comparable } from "../outcome.ts";
import { isIncomplete, isPartlyUnknown, isUntouched, type Setting } from "./setting.ts";

export function keepsToOwnPlan(difference: Difference, setting: Setting) {
  const { area, address, breach } = difference;
  if (area === "objects") return objectKeepsToPlan(address, setting);
  if (area === "outputs") return outputKeepsToPlan(address, setting);
  if (area === "effects") return effectKeepsToPlan(difference, setting);
  if (breach?.kind === "extra") return breach.operation.split(" ").slice(1).join(" ") in setting.ours.changes;
  return breach?.kind !== "early start";
}

/** Whether a value is the planned one in every part that was known. */
function fits(value: Document, planned: Document, unknown: Document): boolean {
  if (unknown === true) return true;
  if (typeof planned !== "object" || planned === null) return isDeepStrictEqual(value ?? null, planned ?? null);
  if (typeof value !== "object" || value === null) return false;
  return Object.keys({ ...value, ...planned }).every((key) => fits(value[key], planned[key], unknown?.[key]));
}

/** The state keeps an attribute of any type beside that type, and a plan does not. */
function plainAttributes({ attributes }: Document) {
  return Object.fromEntries(
    Object.entries<Document>(attributes).map(([name, item]) => [name, item?.type ? item.value : item]),
  );
}

function objectKeepsToPlan(address: string, setting: Setting) {
  const { before, ours, fates } = setting;
  const object = ours.objects[address];
  const { change } = ours.changes[address] ?? {};
  // A data source that is read while planning, or dropped, has no entry in the plan.
  if (!change) return address.includes("terraform_remote_state") || isAtMostMoved(address, setting);
  const [written, deleted] = [fates.get(`write ${address}`), fates.get(`delete ${address}`)];
  const isPlanned = object && change.after && fits(plainAttributes(object), change.after, change.after_unknown);
  if (written === "done")
    return Boolean(isPlanned) && (change.actions.length < 2 || !isUntouched(ours, address, before));
  if (written === "failed" && isPlanned) return true;
  if (deleted === "done") return object === undefined;
  const idle = change.actions[0] === "no-op" || ours.verdict === "apply failed";
  return idle && isDeepStrictEqual(object && plainAttributes(object), change.before ?? undefined);
}

/** An address without a change may gain or lose an object that moves or is deposed, and that stays as it was. */
function isAtMostMoved(address: string, { before, ours }: Setting) {
  const holds = ({ objects }: Comparable, { attributes }: Document) =>
    Object.values(objects).some((other) => isDeepStrictEqual(other.attributes, attributes));
  const [old, object] = [before.objects[address], ours.objects[address]];
  const isPlannedElsewhere = Object.values(ours.changes).some(
    (other) => other.previous_address === instanceOf(address),
  );
  return (!object || holds(before, object)) && (!old || holds(ours, old) || isPlannedElsewhere);
}

function outputKeepsToPlan(address: string, { step, before, ours }: Setting) {
  const change = ours.plannedOutputs[address];
  const output = ours.outputs[address];
  const mayStay = !change || ours.verdict === "apply failed" || (isPartlyUnknown(change) && isIncomplete(step));
  if (mayStay && isUntouched(ours, address, before)) return true;
  if (!change) return false;
  if (change.actions[0] === "delete") return output === undefined;
  return output !== undefined && fits(output.value, change.after, change.after_unknown);
}

/** A provisioner runs at most once, and only as part of an operation that started. */
function effectKeepsToPlan({ address, path, ours }: Difference, { fates }: Setting) {
  const fate = fates.get(path === "create" ? `write ${instanceOf(address)}` : `delete ${address}`);
  return ours === 0 || (ours === 1 && (fate === "done" || fate === "failed"));
}
