// Stemform waits for all that a step depends on, and for nothing in another instance of its module.
import { blockOf, reaches } from "../blocks.ts";
import { type Difference, instanceOf, subjectOf } from "../difference.ts";
import { type Excuse, failedOperations, isResult, isUntouched, type Setting } from "./setting.ts";

/** Whether the table of order in docs/architecture.md gives one operation a reason to wait for another. */
function hasReasonToWait(operation: string, other: string, { blocks }: Setting) {
  const [own, theirs] = [subjectOf(operation), subjectOf(other)];
  if (operation.startsWith("write") && other.startsWith("write")) return blocks.reads(own, theirs);
  if (operation.startsWith("delete") && other.startsWith("delete")) return blocks.dependsOn(theirs, own);
  return own === theirs || blocks.dependsOn(own, theirs) || blocks.dependsOn(theirs, own);
}

/** Whether a chain of Stemform's waits leads there, each of which has a reason or is OpenTofu's too. */
function isWarranted(operation: string, other: string, setting: Setting) {
  const { waits, allowed } = setting;
  const next = (from: string) =>
    [...(waits.get(from) ?? [])].filter((to) => allowed.get(from)?.has(to) || hasReasonToWait(from, to, setting));
  return reaches(operation, other, next);
}

/** The operations that did not start, for a failure that only Stemform makes them wait for. */
function heldBack(setting: Setting) {
  const { fates, required } = setting;
  const failed = failedOperations(setting);
  return [...fates.keys()].filter(
    (operation) =>
      fates.get(operation) === "skipped" &&
      failed.some((other) => !required.get(operation)?.has(other) && isWarranted(operation, other, setting)),
  );
}

/** An old object that is deposed while its replacement is created counts as that instance. */
function isResultOf(difference: Difference, operations: string[]) {
  return isResult(difference) && operations.map(subjectOf).includes(instanceOf(difference.address));
}

/** The operations that OpenTofu did not start, for a failure in another instance of their module. */
function heldBackByNeighbour(setting: Setting) {
  const { required, allowed } = setting;
  const waitsForFailure = (waits?: Set<string>) => failedOperations(setting).some((other) => waits?.has(other));
  return [...allowed.keys()].filter(
    (operation) => waitsForFailure(allowed.get(operation)) && !waitsForFailure(required.get(operation)),
  );
}

export const WAITS: Record<string, Excuse> = {
  "a wait that OpenTofu drops": ({ breach }, setting) =>
    breach?.kind === "extra wait" && isWarranted(breach.operation, breach.other ?? "", setting),

  "a failure holds back a step whose wait OpenTofu drops": (difference, setting) =>
    isResultOf(difference, heldBack(setting)),

  "a failure holds back an output that reads such a step": ({ area, address }, setting) =>
    area === "outputs" &&
    isUntouched(setting.ours, address, setting.before) &&
    heldBack(setting).some((other) => setting.blocks.reads(address, subjectOf(other))),

  // OpenTofu stores no dependency on `a[0]` if that changes only in another instance of the module.
  "the state lists a dependency that OpenTofu loses to a neighbour": (difference, { blocks, required }) => {
    const { area, address, path, theirs = [], ours = [] } = difference;
    const module = /^(.*\]\S*?)\.(?:data\.)?terraform_/.exec(address)?.[1];
    if (area !== "objects" || path !== "dependencies" || !module) return false;
    const lost = [...required.keys()].flatMap((operation) => {
      const [, neighbour, instance] = /^write (\S+)\.(terraform_data\S+\])$/.exec(operation) ?? [];
      const isNamed = blocks.all.some(({ text }) => text.includes(instance));
      return isNamed && !required.has(`write ${module}.${instance}`) ? blockOf(`${neighbour}.${instance}`) : [];
    });
    const isLost = (name: string) => blocks.reads(address, name) && lost.some((other) => blocks.isOrReads(other, name));
    return theirs.every((name) => ours.includes(name)) && ours.every((name) => theirs.includes(name) || isLost(name));
  },

  "a failure does not hold up other instances of its module": (difference, setting) => {
    const { area, address } = difference;
    const { theirs, before, blocks } = setting;
    const held = heldBackByNeighbour(setting);
    if (area !== "outputs") return isResultOf(difference, held);
    const inRepeatedModule = failedOperations(setting).filter((operation) => /module\.\w+\[/.test(operation));
    const causes = [...held, ...inRepeatedModule].map(subjectOf);
    return isUntouched(theirs, address, before) && causes.some((other) => blocks.reads(address, other));
  },
};
