import { formatBlock, formatInstance, formatStatic, type InstanceAddress } from "../../addresses/address.ts";
import type { ReferenceGraph } from "../../config/graph/model.ts";
import type { StoredObject } from "../../state/model.ts";
import { followObjects } from "../../state/move.ts";
import { decodeRun, RUN_PROVIDER, reencodeRun } from "../../state/run-codec.ts";
import { memberOf, nameOfHost, type RecordedMember, type RunRecord } from "../../state/run-record.ts";
import type { Instance } from "../dependencies/instance-origins.ts";
import type { PlanDraft } from "../model/draft.ts";
import { newDeposedKey } from "../model/hashing.ts";
import { append, memo } from "../model/maps.ts";
import type { PlannedMember } from "../model/member.ts";
import type { Fates } from "./fate.ts";
import { isGap } from "./gaps.ts";
import { compareInputs } from "./inputs.ts";
import { type Claim, followHosts, matchRecords, type Placed } from "./matching.ts";
import { isSameMember } from "./same-member.ts";
import type { RunSpec } from "./spec.ts";

export interface FoundRecord extends Claim, Placed {
  readonly address: InstanceAddress;
  readonly deposed: string | undefined;
  readonly stored: StoredObject;
  readonly record: RunRecord;
  /** The record's own, corrected by what the other records of its block show. */
  readonly member: RecordedMember;
}

export interface WantedRun extends Claim, Placed, Instance {
  readonly spec: RunSpec;
  readonly member: PlannedMember;
}

export interface Match {
  readonly found: FoundRecord;
  /** Whether the record is of the member that the run is for. "maybe" while that is unknown. */
  readonly same: boolean | "maybe";
  /** The record came along with its host from another member. */
  readonly shifted: boolean;
}

/** Finds each wanted run's record, and moves it in the prior state if its member or its host now has another key. */
export class RecordFinder {
  /** Some record's block is gone. */
  readonly hasStrays: boolean;
  private readonly goneLabels: readonly string[];
  private readonly byLabel = new Map<string, InstanceAddress[]>();
  /** Records whose block is gone, by name and machine: the block may have moved to another module with its resource. */
  private readonly strays = new Map<string, InstanceAddress>();
  /** The host keys that records have pinned, by their block and their own host. */
  private readonly pinned = new Map<string, Map<string | undefined, number>>();

  constructor(
    private readonly draft: PlanDraft,
    graph: ReferenceGraph,
    private readonly fates: Fates,
  ) {
    for (const { address, current } of draft.instances.values()) {
      if (address.mode !== "provisioner") continue;
      const label = formatStatic(address);
      append(this.byLabel, label, address);
      const record = current && decodeRun(current, address);
      const member = record && memberOf(record);
      if (member?.host !== undefined && !isGap(record)) {
        const counts = memo(this.pinned, `${label} ${member.host}`, () => new Map());
        counts.set(record?.host?.key, (counts.get(record?.host?.key) ?? 0) + 1);
      }
      if (member?.followsMachine && !graph.blocks.has(label))
        this.strays.set(`${address.name} ${member.machine}`, address);
    }
    this.goneLabels = [...this.byLabel.keys()].filter((label) => !graph.blocks.has(label));
    this.hasStrays = this.goneLabels.length > 0;
  }

  /** Whether several records of a block took one host for their own. An address with another key is another host. */
  private isShared(address: InstanceAddress, host: string, key: string | undefined): boolean {
    const counts = [...(this.pinned.get(`${formatStatic(address)} ${host}`) ?? [])];
    const alike = counts.filter(([other]) => key === undefined || other === undefined || other === key);
    return alike.reduce((sum, [, count]) => sum + count, 0) > 1;
  }

  /** The current and deposed records of an instance. */
  at(address: InstanceAddress): FoundRecord[] {
    const instance = this.draft.instances.get(formatInstance(address));
    const objects = [
      ...(instance?.current ? [[undefined, instance.current] as const] : []),
      ...(instance?.deposed ?? []),
    ];
    return objects.map(([deposed, stored]) => {
      const record = decodeRun(stored, address);
      const own = memberOf(record);
      const isShared = own.host !== undefined && this.isShared(address, own.host, record.host?.key);
      const name = own.machine ?? `${address.module.map(({ key }) => key).join()} ${String(address.key)}`;
      const member = isShared ? { ...own, name, host: undefined, hostMachine: undefined } : own;
      const { machine, host } = member;
      return { address, key: address.key, deposed, stored, record, member, machine, host, identity: record.identity };
    });
  }

  ofBlock(label: string): FoundRecord[] {
    return (this.byLabel.get(label) ?? []).flatMap((address) => this.at(address));
  }

  /** Takes all wanted runs of one block, across the instances of its module. */
  match(label: string, wanted: readonly WantedRun[]): Map<WantedRun, Match> {
    const present = this.ofBlock(label);
    const pairs = this.pairByMember(wanted, present);
    // A block that has moved to another module leaves behind the records whose machine goes, though their host may stay.
    const name = wanted[0]?.block.address.name;
    const formerLabels = this.goneLabels.filter((gone) => this.byLabel.get(gone)?.[0]?.name === name);
    const records = [...formerLabels.flatMap((former) => this.ofBlock(former)), ...present];
    const same = new Map(Array.from(pairs, ([run, found]) => [run, isSameMember(run, found, this.fates)]));
    const paired = new Set(Array.from(pairs.values(), ({ record }) => record.salt));
    const { taken, left } = followHosts(
      wanted,
      pairs,
      records.filter((found) => !paired.has(found.record.salt)),
      {
        movesInPlace: (run, found) => same.get(run) === true || (same.get(run) === false && isKnownByHost(run, found)),
        sharesOnlyKey: (run, found) =>
          same.get(run) === false && run.machine !== undefined && run.machine !== found.machine,
        mayTake: (run, found) => this.mayTake(run, found),
      },
    );
    const matches = new Map<WantedRun, Match>();
    for (const run of wanted) {
      const own = pairs.get(run);
      // A run that is known by its host, and neither gives nor takes a record, simply replaces its own.
      const replaces = own && same.get(run) === false && !taken.get(run) && left.delete(own);
      const found = taken.has(run) && !replaces ? taken.get(run) : own;
      if (found) matches.set(run, { found, same: found !== own || (same.get(run) ?? true), shifted: found !== own });
    }
    this.relocate(matches, left);
    return matches;
  }

  private pairByMember(wanted: readonly WantedRun[], records: readonly FoundRecord[]): Map<WantedRun, FoundRecord> {
    const groups = new Map<string, { runs: WantedRun[]; found: FoundRecord[] }>();
    for (const run of wanted) memo(groups, run.block.id, () => ({ runs: [], found: [] })).runs.push(run);
    for (const found of records)
      if (found.deposed === undefined) groups.get(formatBlock(found.address))?.found.push(found);
    const pairs = new Map<WantedRun, FoundRecord>();
    for (const { runs, found } of groups.values()) {
      for (const pair of matchRecords(runs, found, runs.every(mayMove))) pairs.set(...pair);
    }
    for (const run of this.strays.size > 0 ? wanted : []) {
      const name = `${run.block.address.name} ${run.machine}`;
      const address = pairs.has(run) ? undefined : this.strays.get(name);
      const [stray] = address ? this.at(address) : [];
      if (stray && this.strays.delete(name)) pairs.set(run, stray);
    }
    return pairs;
  }

  private mayTake(run: WantedRun, found: FoundRecord): boolean {
    const { fate, hasSuccessor, onDeposed } = this.fates.ofRecord(found.record, found.deposed !== undefined);
    if (hasSuccessor || onDeposed || fate === "gone" || this.fates.isReplaced(found.machine)) return false;
    if (isGap(found.record)) return true;
    // A run that mentions its key made something of that name, which only its undo takes away.
    const { key } = run.block.member(run.key).source?.member ?? run;
    return typeof key !== "string" || compareInputs(found.record, run.spec.inputs).differs !== true;
  }

  private relocate(matches: ReadonlyMap<WantedRun, Match>, left: ReadonlySet<FoundRecord>): void {
    const { draft } = this;
    const moving = [...matches].filter(
      ([run, { found, shifted }]) => shifted || run.block.instanceId(run.key) !== formatInstance(found.address),
    );
    for (const { address, deposed } of [...moving.map(([, { found }]) => found), ...left])
      draft.store(address, RUN_PROVIDER, undefined, deposed);
    for (const { address, stored, record, member } of left) {
      const { host, rolled } = member;
      const hostAlone = { name: nameOfHost(host), followsMachine: false, host, rolled };
      draft.store(address, RUN_PROVIDER, reencodeRun(stored, { ...record, member: hostAlone }), newDeposedKey());
    }
    for (const [run, { found, shifted }] of moving) {
      const address = run.block.instance(run.key);
      const displaced = draft.instances.get(formatInstance(address))?.current;
      if (displaced) draft.store(address, RUN_PROVIDER, displaced, newDeposedKey());
      draft.store(address, RUN_PROVIDER, shifted ? takenOver(found, run) : found.stored);
    }
    const renames = moving.filter(([, { found }]) => found.deposed === undefined);
    followObjects(
      draft.instances,
      new Map(renames.map(([run, { found }]) => [formatInstance(found.address), run.block.instanceId(run.key)])),
    );
  }
}

/** With `for_each` the key is the point: one account per key on the same host must not stand in for another. */
export function mayMove({ block: { node } }: Instance): boolean {
  return node.attachment !== undefined || node.config.repetition?.kind !== "for_each";
}

function isKnownByHost({ spec, member }: WantedRun, { record }: FoundRecord): boolean {
  // A gap keeps its host in its member alone.
  const wasHost = isGap(record) || record.identity === record.host?.host;
  const isHost = wasHost && spec.identity === spec.connection?.text("host");
  return isHost && !member.followsMachine && typeof spec.identity === "string";
}

function takenOver({ stored, record, member }: FoundRecord, { spec, member: present }: WantedRun): StoredObject {
  const identity = typeof spec.identity === "string" ? spec.identity : undefined;
  const { name, machine, followsMachine, hostMachine } = present;
  const now = { name, machine, followsMachine, hostMachine, host: member.host, rolled: member.rolled };
  return reencodeRun(stored, { ...record, object: spec.object, identity, member: now });
}
