// Both tools go ahead, but plan or store something else for a few addresses.
import { isDeepStrictEqual } from "node:util";
import type { Document } from "../../harness-normalise.ts";
import { blockOf } from "../blocks.ts";
import { type Difference, instanceOf, subjectOf } from "../difference.ts";
import {
  actionsOf,
  type Excuse,
  isIncomplete,
  isPartial,
  isPartlyUnknown,
  isUntouched,
  type Setting,
} from "./setting.ts";

const CREATES_FIRST = /create_before_destroy *= true/;

/** Whether a plain plan in place of this step would be empty. */
function isSettled({ step, previous }: Setting) {
  if (previous?.outcome.verdict !== "ok" || previous.step.destroy || isPartial(previous.step)) return false;
  if (previous.step.refresh === "only") return false;
  return step.edits.length + step.taint.length === 0 && isDeepStrictEqual(step.files, previous.step.files);
}

/** The module instance in `old` that has gained or lost the key 0 in `address`, by its two names. */
function rekeyedModule(old: string, address: string) {
  const [before, after] = [old, address].map((text) => text.split("."));
  const at = before.findIndex((part, index) => part !== after[index]);
  const rekeyed = before[at - 1] === "module" && before[at].replace("[0]", "") === after[at].replace("[0]", "");
  return rekeyed ? [before, after].map((parts) => parts.slice(0, at + 1).join(".")) : [];
}

/** Both addresses of each object that only Stemform moves with a module that has no resources of its own. */
function movedWithCaller({ step, before, theirs, ours }: Setting) {
  const stored = Object.keys(before.objects);
  const origins = new Map(stored.map((address) => [before.objects[address].attributes.id ?? address, address]));
  // A move shows in the plan, in the refusal to leave it out, or in the state alone.
  const moves = [
    ...Object.values(ours.changes).map(({ address, previous_address }) => [previous_address, address]),
    ...Array.from(ours.errors.join("\n").matchAll(/^ {2}(\S+) to (\S+)$/gm), (match) => match.slice(1)),
    ...Object.entries(isIncomplete(step) ? ours.objects : {}).map(([address, { attributes }]) => [
      origins.get(attributes.id),
      address,
    ]),
  ];
  return moves.flatMap(([old, address]) => {
    if (!old || theirs.changes[address]?.previous_address === old) return [];
    const names = rekeyedModule(old, address);
    const hasOwn = stored.some((other) => other.startsWith(`${names[0]}.`) && !other.startsWith(`${names[0]}.module.`));
    return hasOwn ? [] : names;
  });
}

/** Whether a difference of order is about an `affected` operation, or a wait that passes through one. */
function passesThrough({ breach }: Difference, setting: Setting, affected: (address: string) => boolean) {
  if (!breach) return false;
  const { operation, other = operation, kind } = breach;
  const waits = kind === "extra wait" ? setting.waits : setting.required;
  const between = [...(waits.get(operation) ?? [])].filter((middle) => waits.get(middle)?.has(other));
  return [operation, other, ...between].map(subjectOf).some(affected);
}

function countMarks(change: Document) {
  return JSON.stringify(change.after_sensitive).split("true").length;
}

export const PLANS: Record<string, Excuse> = {
  "an inherited create_before_destroy is stored at once": ({ area, address, path, ours }, setting) => {
    const { blocks, before, required } = setting;
    const creatingFirst = [
      ...blocks.all.flatMap(({ name, text }) => (name && CREATES_FIRST.test(text) ? [name] : [])),
      ...Object.keys(before.objects).filter(
        (key) => before.objects[key].create_before_destroy || key !== instanceOf(key),
      ),
    ];
    return (
      area === "objects" &&
      path === "create_before_destroy" &&
      ours === true &&
      required.has(`write ${address}`) &&
      creatingFirst.some((dependent) => blocks.dependsOn(instanceOf(dependent), address))
    );
  },

  // OpenTofu makes a plain plan first, and starts from the outputs that it gives.
  "a destroy starts from the stored outputs": ({ area, address }, setting) => {
    const { step, before, theirs, ours } = setting;
    if (!step.destroy || isSettled(setting)) return false;
    const [stored, planned] = [before.outputs[address], ours.plannedOutputs[address]];
    if (area === "outputs") return !isUntouched(theirs, address, before) && isUntouched(ours, address, before);
    if (area !== "plannedOutputs") return false;
    if (!planned) return !stored;
    const fromStored = [planned.before, planned.before_sensitive];
    return (
      planned.actions[0] === "delete" && isDeepStrictEqual(fromStored, [stored?.value, stored?.sensitive === true])
    );
  },

  "a destroy shows the moves": ({ area, address, path, theirs, ours }, setting) =>
    setting.step.destroy &&
    area === "changes" &&
    path === "previous_address" &&
    theirs === undefined &&
    Object.entries(setting.before.objects).some(
      ([key, { attributes }]) =>
        instanceOf(key) === ours && attributes.id === setting.ours.changes[address].change.before.id,
    ),

  "a destroy forgets what a removed block keeps": ({ area, address, path }, { step, theirs, ours, blocks }) =>
    step.destroy &&
    area === "changes" &&
    path === "change actions" &&
    isDeepStrictEqual([actionsOf(theirs, address), actionsOf(ours, address)], [["delete"], ["forget"]]) &&
    blocks.all.some(({ prefix, text }) => {
      const kept = /^removed \{\s*from = (\S+).*destroy = false/s.exec(text)?.[1];
      return kept && `${blockOf(instanceOf(address))}.`.startsWith(`${prefix}${kept}.`);
    }),

  "a refresh keeps what it cannot work out": ({ area, address }, { step, before, theirs, ours, blocks }) => {
    if (step.refresh !== "only") return false;
    const keptData = Object.keys(before.objects).filter(
      (key) => key.includes("terraform_remote_state") && !theirs.objects[key] && isUntouched(ours, key, before),
    );
    if (area === "objects") return keptData.includes(address);
    if (area !== "outputs" && area !== "plannedOutputs") return false;
    if (keptData.some((key) => blocks.reads(address, key))) return true;
    return isPartlyUnknown(theirs.plannedOutputs[address]) && isUntouched(ours, address, before);
  },

  // OpenTofu replaces their objects, and so whatever reads them differs too.
  "a module's implied move takes the modules that it calls": (difference, setting) => {
    const { area, address } = difference;
    const modules = movedWithCaller(setting);
    if (modules.length === 0) return false;
    const moved = Object.keys({ ...setting.theirs.changes, ...setting.ours.objects, ...setting.before.objects }).filter(
      (key) => modules.some((module) => key.startsWith(`${module}.module.`)),
    );
    const affected = (key: string) =>
      moved.includes(key) || moved.some((other) => setting.blocks.reads(instanceOf(key), instanceOf(other)));
    // Stemform refuses to leave the move out of a partial plan, and so changes nothing.
    if (setting.ours.verdict === "plan failed") return isPartial(setting.step);
    if (area === "order") return passesThrough(difference, setting, affected);
    if (area !== "verdict") return affected(address);
    const failing = [...setting.theirs.errors.flatMap((text) => / (\S+) \S+:\d+$/.exec(text)?.[1] ?? [])];
    return difference.ours === "ok" && failing.length > 0 && failing.every(affected);
  },

  // What reads the replacement is updated for the mark, and so on downstream.
  "a replacement stays sensitive where its changes were ignored": ({ area, address, path, breach }, setting) => {
    const { theirs, ours, blocks } = setting;
    const marked = Object.keys(ours.changes).filter(
      (key) =>
        [theirs, ours].every((side) => actionsOf(side, key).length === 2) &&
        countMarks(ours.changes[key].change) > countMarks(theirs.changes[key].change) &&
        blocks.textOf(key).includes("ignore_changes"),
    );
    if (!marked.some((key) => key === address || blocks.reads(address, key))) return false;
    const isUpdatedForMark = `${actionsOf(theirs, address)} ${actionsOf(ours, address)}` === "no-op update";
    if (area === "changes" && path === "change actions") return isUpdatedForMark;
    return breach ? breach.kind === "extra" && isUpdatedForMark : path.includes("sensitive");
  },

  "a failed update keeps its object": ({ area, address, theirs: object }, { theirs, ours, before }) =>
    area === "objects" &&
    object === undefined &&
    theirs.errors.some((text) => text.includes(`configuration for ${address} still contains`)) &&
    isUntouched(ours, address, before),
};
