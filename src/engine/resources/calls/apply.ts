import { formatInstance } from "../../../addresses/address.ts";
import { warning, withCode } from "../../../diagnostics/diagnostic.ts";
import { inconsistencies } from "../../../schema/consistency.ts";
import type { IgnoreChanges } from "../../../schema/ignore-changes.ts";
import { impliedType } from "../../../schema/implied-type.ts";
import { sameSensitivity, sensitivePaths } from "../../../schema/sensitivity.ts";
import { nullValue } from "../../../values/construct.ts";
import { unmarkDeep } from "../../../values/marks.ts";
import type { Value } from "../../../values/value.ts";
import { unknownAsNull } from "../../../values/walk.ts";
import type { ResourceChange } from "../../model/plan.ts";
import { identityIn, received, unknownFaults } from "../../providers/received.ts";
import { type LiveObject, reportError, reportFaults, reportProblems, type Subject } from "../../providers/subject.ts";
import { isEqual, planObject } from "./plan.ts";

export interface ReplanInput {
  readonly config: Value;
  readonly planned: ResourceChange;
  /** Undefined for a create, and for the create half of a replacement. */
  readonly prior: LiveObject | undefined;
  readonly ignoreChanges: IgnoreChanges;
}

export interface Applied {
  /** What state must now hold. */
  readonly object: LiveObject | undefined;
  readonly failed: boolean;
  /** The provider never said how it ended, so the intent must stay open in the journal, as after a crash. */
  readonly inDoubt?: boolean;
}

const INVALID_RESULT = "Provider returned invalid result object after apply";

/** Plans again now that the inputs are known, and holds the result to what was approved. */
export async function replanObject(
  subject: Subject,
  { config, planned, prior, ignoreChanges }: ReplanInput,
): Promise<{ readonly change: ResourceChange; readonly config: Value } | undefined> {
  if (planned.action === "no-op") return { change: planned, config };
  const { createBeforeDestroy } = planned;
  const input = { config, prior, tainted: false, forceReplace: undefined, ignoreChanges, createBeforeDestroy };
  const actual = await planObject(subject, { ...input, plannedPrivate: planned.private });
  if (!actual) return undefined;
  const expected = planned.action === "replace" ? "create" : planned.action;
  const faults =
    actual.action === expected || (expected === "update" && actual.action === "no-op")
      ? inconsistencies(subject.schema.block, planned.after, actual.after)
      : [`the action was ${planned.action} and is now ${actual.action}`];
  if (reportFaults(subject, "Provider produced inconsistent final plan", "finishing the plan for", faults)) {
    return undefined;
  }
  return { change: { ...planned, ...actual, reason: planned.reason }, config };
}

/** Creates or updates. After a failed create, the caller taints the object that comes back. */
export async function applyObject(subject: Subject, change: ResourceChange, config: Value): Promise<Applied> {
  const { address, provider, schema, meta, diagnostics } = subject;
  const kept = objectBefore(change);
  if (change.action === "no-op") return { object: kept, failed: false };
  const prior = unmarkDeep(change.before);
  const value = unmarkDeep(change.after);
  if (kept && !sameSensitivity(change.before, change.after) && isEqual(prior, value)) {
    return { object: { ...kept, value: change.after }, failed: false };
  }
  if (!config.whollyKnown) {
    const detail = `${formatInstance(address)} cannot be applied: ${unknownFaults(config).join(", ")}.`;
    reportError(subject, "Configuration contains unknown value", detail);
    return { object: kept, failed: true };
  }
  const planned = { value, private: change.private, identity: change.afterIdentity };
  const reply = await provider.apply({ type: address.type, prior, planned, config: unmarkDeep(config), meta });
  let failed = reportProblems(reply.problems, subject, diagnostics);
  if (reply.inDoubt) return leaveInDoubt(subject, kept);
  if (reply.value.kind === "null" || reply.value.kind === "unknown") {
    if (!failed) reportFaults(subject, INVALID_RESULT, "applying", [`the resulting object is ${reply.value.kind}`]);
    return { object: kept, failed: true };
  }
  const sensitive = sensitivePaths(change.after);
  let result = received(subject, reply.value, sensitive);
  if (reportFaults(subject, INVALID_RESULT, "applying", unknownFaults(result))) {
    result = received(subject, unknownAsNull(reply.value), sensitive);
    failed = true;
  }
  if (!failed && !reply.legacy) {
    const faults = inconsistencies(schema.block, change.after, result);
    failed = reportFaults(subject, "Provider produced inconsistent result after apply", "applying", faults);
  }
  const identity = identityIn(reply.identity) ?? kept?.identity;
  return { object: { value: result, private: reply.private, identity }, failed };
}

/** Deletes the change's `before`: all of a deletion, or that half of a replacement. */
export async function deleteObject(subject: Subject, change: ResourceChange): Promise<Applied> {
  const { address, provider, schema, meta, diagnostics } = subject;
  const kept = objectBefore(change);
  if (!kept) return { object: undefined, failed: false };
  const nothing = nullValue(impliedType(schema.block));
  const planned = { value: nothing, private: change.private ?? kept.private, identity: kept.identity };
  const prior = unmarkDeep(kept.value);
  const reply = await provider.apply({ type: address.type, prior, planned, config: nothing, meta });
  const failed = reportProblems(reply.problems, subject, diagnostics);
  if (reply.inDoubt) return leaveInDoubt(subject, kept);
  if (reply.value.kind !== "object") return { object: failed ? kept : undefined, failed };
  if (!failed) reportFaults(subject, INVALID_RESULT, "deleting", ["the object remains"]);
  const value = received(subject, unknownAsNull(reply.value), sensitivePaths(kept.value));
  return {
    object: { value, private: reply.private, identity: identityIn(reply.identity) ?? kept.identity },
    failed: true,
  };
}

function leaveInDoubt({ address, diagnostics }: Subject, kept: LiveObject | undefined): Applied {
  const detail = kept
    ? "It may have been changed or destroyed. The next plan reads it again."
    : "It may exist without being in the state. Look for it, and import or delete it: an apply would make a second one.";
  const doubt = warning(
    `The outcome for ${formatInstance(address)} is in doubt`,
    `Its provider gave no answer. ${detail}`,
  );
  diagnostics.push(kept ? doubt : withCode("create-in-doubt", doubt));
  return { object: kept, failed: true, inDoubt: true };
}

function objectBefore({ before, beforePrivate, beforeIdentity }: ResourceChange): LiveObject | undefined {
  return before.kind === "null" ? undefined : { value: before, private: beforePrivate, identity: beforeIdentity };
}
