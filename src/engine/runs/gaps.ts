import { formatInstance, type InstanceAddress } from "../../addresses/address.ts";
import { changedHooks } from "../../state/rollout-hooks.ts";
import { memberOf, type RunRecord } from "../../state/run-record.ts";
import { isRealMachine } from "../hosts/forecast.ts";
import { newSalt } from "../model/hashing.ts";
import { append, memo } from "../model/maps.ts";
import type { PlannedMember } from "../model/member.ts";
import { deletesForGood, type Plan, type RunChange } from "../model/plan.ts";
import { wasInEffect } from "./run-value.ts";

/**
 * A gap is what a paced run leaves of its record between its undo and the run that replaces it. If the apply ends
 * there, as when the new machine cannot be made, the next rollout knows that the member is down, and not merely new.
 * A member that leaves has one from its undo until its machine is deleted.
 */
export function isGap(record: RunRecord | undefined): boolean {
  return record?.status === "undone";
}

/** Undefined if the record just goes. */
export function gapAfter(record: RunRecord, change: RunChange, plan: Plan): RunRecord | undefined {
  const planned = plan.members.get(formatInstance(change.address));
  if (change.action === "forget") return undefined;
  if (planned) return gapFor(record, planned, plan);
  const { machine = "", rolled } = memberOf(record);
  const leaves = change.undoes && memo(leavers, plan, () => deletedIn(plan)).has(machine);
  return rolled && leaves && plan.options.mode === "normal" && wasInEffect(record) ? gapOf(record) : undefined;
}

const leavers = new WeakMap<Plan, ReadonlySet<string>>();

/** The resource instances that go for good. */
function deletedIn({ resources }: Plan): Set<string> {
  return new Set(resources.filter(deletesForGood).map(({ address }) => formatInstance(address)));
}

/** For the undo of a block that is gone. It may have been renamed, so each block that is new to the member gets a gap. */
export function gapsElsewhere(record: RunRecord, change: RunChange, plan: Plan): [InstanceAddress, RunRecord][] {
  const { reason, undo, undoes } = change;
  const ends = undoes || reason?.kind === "object-deleted";
  const member = ends && undo && (!undo.hasSuccessor || undo.precedesRuns) ? undo.member : undefined;
  const heirs = member && memo(firstRuns, plan, () => firstRunsIn(plan)).get(member.name);
  return (heirs ?? []).flatMap((heir) => {
    const isLike = Boolean(heir.rolled) === Boolean(member?.rolled);
    const gap = isLike && gapFor({ ...record, member, salt: newSalt() }, heir, plan);
    return gap ? [[heir.address, gap] as [InstanceAddress, RunRecord]] : [];
  });
}

const firstRuns = new WeakMap<Plan, ReadonlyMap<string, PlannedMember[]>>();

/** The runs that have no record, by their member's name. */
function firstRunsIn({ members, priorState }: Plan): Map<string, PlannedMember[]> {
  const byName = new Map<string, PlannedMember[]>();
  for (const [id, member] of members)
    if (member.address.mode === "provisioner" && !priorState.instances.has(id)) append(byName, member.name, member);
  return byName;
}

function gapFor(record: RunRecord, planned: PlannedMember, { options, ownership }: Plan): RunRecord | undefined {
  const isPaced = planned.rolled || ownership.present.has(formatInstance(planned.address));
  if (options.mode !== "normal" || !isPaced || !wasInEffect(record)) return undefined;
  const gap = gapOf(record);
  // A standing host may have gone to another key.
  const { host } = memberOf(gap);
  return host !== undefined && host !== (planned.host ?? host) ? undefined : gap;
}

/** A gap has no host, so nothing connects or executes because of it. */
function gapOf(record: RunRecord): RunRecord {
  const { type, object, identity, salt } = record;
  const member = memberOf(record);
  // The address of a machine that is deleted may go to another.
  const host = isRealMachine(member.machine) ? undefined : member.host;
  return {
    ...{ id: "", type, status: "undone", member: { ...member, host, succeeds: true }, object, identity, salt },
    ...{ host: undefined, sudo: false, sensitive: false, inputs: new Map(), output: new Map(), files: [] },
    ...{ hooks: changedHooks(undefined, { owed: record.hooks?.owed }) },
    ...{ undo: undefined, afterInstances: [], afterBlocks: [], neededBlocks: [] },
  };
}
