import { formatInstance } from "../../addresses/address.ts";
import { changedHooks } from "../../state/rollout-hooks.ts";
import { memberOf, type RunRecord } from "../../state/run-record.ts";
import { isRealMachine } from "../hosts/forecast.ts";
import type { Plan, RunChange } from "../model/plan.ts";
import { wasInEffect } from "./run-value.ts";

/**
 * A gap is what a run on a member of a rollout leaves of its record between its undo and the run that replaces it. If the apply ends
 * there, as when the new machine cannot be made, the next rollout knows that the member is down, and not merely new.
 */
export function isGap(record: RunRecord | undefined): boolean {
  return record?.status === "undone";
}

/** Undefined if the record just goes. A gap has no host, so nothing connects or executes because of it. */
export function gapAfter(record: RunRecord, { action, address }: RunChange, plan: Plan): RunRecord | undefined {
  const { type, object, identity, salt } = record;
  const member = memberOf(record);
  const id = formatInstance(address);
  const planned = plan.options.mode === "normal" ? plan.members.get(id) : undefined;
  if (!planned || !(planned.rolled || plan.ownership.present.has(id)) || action === "forget" || !wasInEffect(record)) return undefined;
  // The address of a machine that is deleted may go to another. A standing host may have gone to another key.
  const host = isRealMachine(member.machine) ? undefined : member.host;
  if (host !== undefined && host !== (planned.host ?? host)) return undefined;
  return {
    ...{ id: "", type, status: "undone", member: { ...member, host, succeeds: true }, object, identity, salt },
    ...{ host: undefined, sudo: false, sensitive: false, inputs: new Map(), output: new Map(), files: [] },
    ...{ hooks: changedHooks(undefined, { owed: record.hooks?.owed }) },
    ...{ undo: undefined, afterInstances: [], afterBlocks: [], neededBlocks: [] },
  };
}
