// Steps under -target or -exclude, which Stemform applies exactly as it planned them.
import { isDeepStrictEqual } from "node:util";
import { blockOf } from "../blocks.ts";
import { instanceOf, subjectOf } from "../difference.ts";
import {
  actionsOf,
  type Excuse,
  failedOperations,
  failsOnlyAsWritten,
  isPartlyUnknown,
  isResult,
  isUntouched,
  type Setting,
} from "./setting.ts";

const MISSING_INSTANCE = /^(Invalid index|Error in function call .* with an empty list)/;

/** The instances with a change that OpenTofu plans, and then has no operation for. */
function plannedAndDropped({ theirs, required }: Setting) {
  const done = [...required.keys()].map(subjectOf);
  return Object.values(theirs.changes).flatMap(({ address, change: { actions } }) => {
    const dropped = actions.includes("create") ? !required.has(`write ${address}`) : !done.includes(address);
    return dropped && actions[0] !== "no-op" ? [address] : [];
  });
}

/** The objects that only OpenTofu plans to delete, though their instance or its old object's dependent is left out. */
function spared({ step, before, theirs, ours }: Setting) {
  const isTargeted = (address: string) =>
    step.targets.some((target) => [".", "["].some((next) => `${address}${next}`.startsWith(target + next)));
  const isLeftOut = (address: string) =>
    !isTargeted(address) && !Object.values(ours.changes).some((change) => change.address === address);
  const neededByDeposed = Object.entries(before.objects).flatMap(([address, { deposed, dependencies = [] }]) =>
    deposed && isLeftOut(instanceOf(address)) ? dependencies : [],
  );
  return Object.entries(theirs.changes).flatMap(([key, { address, deposed, action_reason: reason }]) => {
    const needed = step.destroy && neededByDeposed.includes(blockOf(address));
    const isSpared = deposed || needed || reason === "delete_because_no_module";
    return isSpared && isLeftOut(address) && /^(delete|forget)$/.test(actionsOf(theirs, key).join()) ? [key] : [];
  });
}

export const PARTIAL: Record<string, Excuse> = {
  "a partial apply leaves alone an output outside its plan": ({ area, address }, { theirs, ours, before }) =>
    area === "outputs" && !(address in theirs.plannedOutputs) && isUntouched(ours, address, before),

  "a partial apply stores an output that it planned": ({ area, address }, { theirs, before }) =>
    area === "outputs" &&
    theirs.verdict === "ok" &&
    /^(create|update|delete)$/.test(theirs.plannedOutputs[address]?.actions[0]) &&
    isUntouched(theirs, address, before),

  // OpenTofu stores it with null in place of each unknown.
  "a partial apply stores no output that stays unknown": ({ area, address }, { theirs, ours, before }) =>
    area === "outputs" &&
    isPartlyUnknown(theirs.plannedOutputs[address]) &&
    JSON.stringify(theirs.outputs[address]?.value ?? null).includes("null") &&
    isUntouched(ours, address, before),

  "a partial apply checks an unchanged instance in its plan": ({ breach }, { theirs }) =>
    breach?.kind === "extra" &&
    breach.operation.startsWith("write") &&
    actionsOf(theirs, subjectOf(breach.operation))[0] === "no-op",

  "a partial apply makes every change that it planned": (difference, setting) => {
    const { area, address, breach } = difference;
    const { blocks, waits } = setting;
    const dropped = plannedAndDropped(setting);
    const isDropped = (operation: string) => dropped.includes(subjectOf(operation));
    const failed = failedOperations(setting).filter(isDropped);
    if (area === "verdict") return difference.theirs === "ok" && failed.length > 0 && failsOnlyAsWritten(setting);
    if (breach?.kind === "extra") return isDropped(breach.operation);
    const instance = instanceOf(address);
    const isHeldBack = [...waits].some(
      ([operation, own]) => subjectOf(operation) === instance && failed.some((other) => own.has(other)),
    );
    const readsDropped = dropped.some((other) => blocks.reads(instance, other));
    return isResult(difference) && (dropped.includes(instance) || readsDropped || isHeldBack);
  },

  // Only the verdict: an object or a planned output that OpenTofu failed to write is a difference of its own.
  "a partial apply does not fail on an output outside its plan": ({ area }, { theirs, ours, blocks }) => {
    const outputs = blocks.all.flatMap(({ name }) => (name?.startsWith("output.") ? [name] : []));
    const leftOut = outputs.filter((name) => !(name in theirs.plannedOutputs));
    const isOutside = (error: string) => {
      const blamed = blocks.blamedBy(error);
      return !blamed.includes("terraform_") && leftOut.some((name) => blocks.isOrReads(name, blamed));
    };
    return (
      area === "verdict" &&
      isDeepStrictEqual([theirs.verdict, ours.verdict], ["apply failed", "ok"]) &&
      theirs.errors.every((text) => MISSING_INSTANCE.test(text) && isOutside(text))
    );
  },

  "a partial plan deletes nothing of an instance that it leaves out": ({ address, breach }, setting) => {
    if (!breach) return spared(setting).includes(address);
    const isSpared = (operation?: string) => spared(setting).some((key) => operation === `delete ${key}`);
    return isSpared(breach.operation) || (breach.kind === "missing wait" && isSpared(breach.other));
  },
};
