import { isDeepStrictEqual } from "node:util";
import type { Document } from "../../harness-normalise.ts";
import type { Blocks } from "../blocks.ts";
import type { Difference } from "../difference.ts";
import type { Step } from "../model.ts";
import type { Fate, Waits } from "../order.ts";
import type { Comparable, Outcome } from "../outcome.ts";

/** All that is known of one step. */
export interface Setting {
  step: Step;
  previous: { step: Step; outcome: Outcome } | undefined;
  blocks: Blocks;
  /** The state that the step started from. */
  before: Comparable;
  theirs: Comparable;
  ours: Comparable;
  /** OpenTofu's waits, without and with those that tie the instances of a module together. */
  required: Waits;
  allowed: Waits;
  /** Stemform's waits, and what became of each of its operations. */
  waits: Waits;
  fates: Map<string, Fate>;
}

/** Says whether one cause explains one difference. */
export type Excuse = (difference: Difference, setting: Setting) => boolean;

export function isPartial({ targets, excludes }: Step) {
  return targets.length + excludes.length > 0;
}

/** Whether the step may leave a part of the configuration unplanned. */
export function isIncomplete(step: Step) {
  return isPartial(step) || step.refresh === "only";
}

export function isPartlyUnknown(change: Document) {
  return JSON.stringify(change?.after_unknown ?? false).includes("true");
}

export function actionsOf({ changes }: Comparable, address: string): string[] {
  return changes[address]?.change.actions ?? [];
}

/** Whether a tool left an object or an output as the step found it, also if it moved. */
export function isUntouched(side: Comparable, address: string, before: Comparable) {
  if (address.startsWith("output.")) return isDeepStrictEqual(side.outputs[address], before.outputs[address]);
  const old = before.objects[side.changes[address]?.previous_address ?? address];
  return isDeepStrictEqual(side.objects[address]?.attributes, old?.attributes);
}

/** What an apply does, as opposed to what its plan says. */
export function isResult({ area }: Difference) {
  return area === "objects" || area === "outputs" || area === "effects";
}

export function failedOperations({ fates }: Setting) {
  return [...fates].flatMap(([operation, fate]) => (fate === "failed" ? [operation] : []));
}

/** A destroy-time provisioner also fails on the key of an instance that was made under the other kind of repetition. */
const PROVISIONER_ERROR = /^(local-exec provisioner error|Reference to "(each|count)" in)/;

/** Whether Stemform planned, and either succeeded or failed only in provisioners that the step makes fail. */
export function failsOnlyAsWritten({ ours }: Setting) {
  return ours.verdict !== "plan failed" && ours.errors.every((text) => PROVISIONER_ERROR.test(text));
}
