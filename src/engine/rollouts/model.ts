import type { InstanceAddress } from "../../addresses/address.ts";
import type { Edge } from "../../config/graph/model.ts";
import type { RolloutHook } from "../../config/model.ts";
import type { Range } from "../../diagnostics/range.ts";
import type { MemberHook, RecordedHooks, RunRecord } from "../../state/run-record.ts";
import type { Operation } from "../order/operations.ts";
import type { PacedMember } from "../order/pacing.ts";
import { wasInEffect } from "../runs/run-value.ts";
import type { Membership } from "./groups.ts";

export type BatchSize = { readonly count: number } | { readonly percent: number };

export interface RolloutSettings {
  /** The last entry repeats. */
  readonly sizes: readonly BatchSize[];
  readonly maxFailures: number;
  readonly paceNew: boolean;
  readonly soakMs: number;
}

/** All `rollout` blocks over the same machines, which share one sequence of batches. */
export interface Rollout {
  readonly id: number;
  readonly name: string;
  readonly range: Range;
  readonly settings: readonly RolloutSettings[];
  /** The addresses of the `verify` blocks that check each member. */
  readonly gates: readonly string[];
  /** The checks of the whole group. */
  readonly groupGates: readonly Operation[];
  readonly soakMs: number;
  /** One of its blocks has a `before` or an `after`. */
  readonly hasHooks: boolean;
  readonly hooks: ReadonlySet<RolloutHook>;
  /** What those read. */
  readonly hookEdges: readonly Edge[];
  readonly maxFailures: number;
  readonly paceNew: boolean;
  /** In key order. */
  readonly members: RolloutMember[];
}

/** A record as it was before the apply. */
export interface MemberRecord {
  readonly address: InstanceAddress;
  readonly record: RunRecord;
  readonly tainted: boolean;
  readonly deposed: boolean;
  /** It is of an old machine that this partial plan leaves in service. */
  readonly lingers: boolean;
}

export function isUnfinished({ record, tainted }: MemberRecord): boolean {
  return tainted || record.status !== "done";
}

/** It was in effect, and is not now. A block that is new to a member does not bring that down by failing. */
export function isLapsed(each: MemberRecord): boolean {
  return isUnfinished(each) && wasInEffect(each.record) && (each.tainted || !each.record.unreached);
}

export function neverPassed({ record }: MemberRecord): boolean {
  return record.failedGate !== undefined && !record.gates;
}

/** What is on record of a member's hooks before the apply. */
export interface KeptHooks extends RecordedHooks {
  /** The `before` of old machines that an earlier apply has replaced, and not yet taken away. */
  readonly old: readonly MemberHook[];
}

/** One host or machine with all that happens to it. Where hosts shift, that may span two keys. */
export interface RolloutMember extends PacedMember {
  /** The same each time that the order of one plan is built. */
  readonly id: number;
  readonly name: string;
  readonly rollout: Rollout;
  readonly role: "joining" | "staying" | "leaving";
  /** Its machine has vanished or was left half made, so it is down without any gate saying so. */
  readonly lost: boolean;
  /** Its host leaves the configuration, and another may take its key. */
  readonly swapped: boolean;
  /** It will be on another host than before, and the plan knows both. */
  readonly changesHost: boolean;
  /** It leaves, or the user asked for its replacement. */
  readonly singledOut: boolean;
  /** Its host had another key before, so the gate at its key says nothing of how it is now. */
  readonly rekeyed: boolean;
  /** It has had a host of its own, and the plan does not know which it will have. */
  readonly unplaced: boolean;
  /** How many first runs it needs, less the runs that it gives up, as when a block is renamed. */
  readonly lacking: number;
  /** A partial plan leaves out runs or gates that it needs before it can be put into service. */
  readonly leftOut: boolean;
  readonly memberships: readonly Membership[];
  readonly records: readonly MemberRecord[];
  readonly kept: KeptHooks;
  /** The addresses of its runs that the configuration has. */
  readonly runs: readonly InstanceAddress[];
  /** The changes that wait for its batch. */
  readonly paced: readonly Operation[];
  /** The paced changes between which the member is out of service, so that they cannot be in different passes. */
  readonly inseparable: readonly Operation[];
  /** The runs that its gates ask about: those under the rollout, and those that a gate refers to. */
  readonly guarded: readonly Operation[];
  /** The paced changes that end an old machine which another has replaced, by that machine's address. */
  readonly late: ReadonlyMap<Operation, string>;
  /** The first runs and creations that `pace_new = false` lets go at once. */
  readonly ahead: readonly Operation[];
  /** The rest of the making of a new member. */
  readonly unpaced: readonly Operation[];
  readonly idle: readonly Operation[];
  readonly gates: readonly Operation[];
}

/** In the order in which they take their turns. */
export const BATCH_KINDS = [
  "leaving down",
  "broken",
  "down",
  "joining",
  "unfinished",
  "staying",
  "retiring",
  "leaving",
  "repeating",
] as const;
export type BatchKind = (typeof BATCH_KINDS)[number];

/** Whether such a batch takes something out of service that is in service. */
export function takesDown(kind: BatchKind): boolean {
  return BATCH_KINDS.indexOf(kind) > BATCH_KINDS.indexOf("joining");
}

/** A member's part in one batch. A member has several where a barrier divides its work into passes. */
export interface Visit {
  readonly member: RolloutMember;
  readonly kind: BatchKind;
  readonly pass: number;
  /** With its gates, if they are tried in this visit. */
  readonly operations: readonly Operation[];
}

export interface Batch {
  readonly kind: BatchKind;
  readonly visits: readonly Visit[];
}

/** A visit as it is held in the order. Each list grows as hooks and peer lists add to it. */
export interface Turn extends Pick<Visit, "member" | "kind"> {
  readonly changes: readonly Operation[];
  /** The member's gates, or their stand-ins. */
  readonly gates: readonly Operation[];
  /** All that must succeed for the turn to count. */
  readonly operations: Operation[];
}

export function rolledRecords({ records }: RolloutMember): MemberRecord[] {
  return records.filter(({ record }) => record.member?.rolled);
}

export function changesOf({ paced, ahead, unpaced }: RolloutMember): Operation[] {
  return [...paced, ...ahead, ...unpaced];
}

export function needsBatch({ paced }: RolloutMember): boolean {
  return paced.length > 0;
}

/** Whether more is left to do for it than to take away an old machine. */
export function isChanged({ paced, late }: RolloutMember): boolean {
  return paced.length > late.size;
}

/**
 * The gates that wait for a batch. Those of a member that goes ahead wait for its quorum instead, and those of one whose
 * changes all wait for the gate come before its batch.
 */
export function heldGates(member: RolloutMember): readonly Operation[] {
  const { ahead, afterGate, late, paced } = member;
  const isGuarded = (operation: Operation): boolean => !late.has(operation) && !afterGate.has(operation);
  return paced.some(isGuarded) && ahead.length === 0 ? member.gates : [];
}

/** A record names a gate without the keys of its modules. */
export function isGate(address: string, label: string | undefined): boolean {
  return (
    label !== undefined && address.slice(address.lastIndexOf("verify.")) === label.slice(label.lastIndexOf("verify."))
  );
}
