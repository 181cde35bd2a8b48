import { formatInstance, type InstanceAddress } from "../../addresses/address.ts";
import { withObject } from "../../state/edit.ts";
import type { StoredInstance, StoredObject } from "../../state/model.ts";
import { decodeRun, encodeRun, RUN_PROVIDER, reencodeRun } from "../../state/run-codec.ts";
import { memberOf, type RecordedHost, type RunRecord } from "../../state/run-record.ts";
import { hostId } from "../hosts/connection.ts";
import type { Machine } from "../hosts/hosts.ts";
import { newDeposedKey } from "../model/hashing.ts";
import { memo } from "../model/maps.ts";
import type { Identity } from "../model/object-id.ts";
import type { RunChange } from "../model/plan.ts";
import type { StateRecorder } from "../model/state-recorder.ts";
import type { StateEdit } from "../ports/state-store.ts";
import { FileClaims } from "./file-claims.ts";
import { isGap } from "./gaps.ts";

/** Where a record is now. */
export interface Located {
  readonly address: InstanceAddress;
  readonly deposed: string | undefined;
  readonly stored: StoredObject;
  readonly record: RunRecord;
}

/** The records of named runs during an apply. Each edit builds on the present state, so record it at once. */
export class Records {
  readonly claims = new FileClaims();
  /** By the record's salt. */
  private readonly addresses = new Map<string, InstanceAddress>();
  /** The salts of the records on each machine. */
  private readonly onMachine = new Map<string | undefined, Set<string>>();
  /** The same, by the member's name. */
  private readonly ofMember = new Map<string, Set<string>>();
  /** The addresses of the runs whose record the plan ends, or sets aside. */
  private readonly ending: ReadonlySet<string>;
  /** Those of them where no run follows. */
  private readonly leaving: ReadonlySet<string>;

  constructor(
    private readonly recorder: StateRecorder,
    runs: readonly RunChange[],
  ) {
    const ends = runs.filter(({ action, deposed }) => action === "replace" || (action === "undo" && !deposed));
    this.ending = new Set(ends.map(({ address }) => formatInstance(address)));
    this.leaving = new Set(ends.flatMap(({ action, address }) => (action === "undo" ? formatInstance(address) : [])));
    for (const { address, current, deposed } of recorder.writer.state.instances.values()) {
      if (address.mode !== "provisioner") continue;
      for (const stored of deposed.values()) this.addresses.set(decodeRun(stored, address).salt, address);
      if (current) this.index(address, decodeRun(current, address));
    }
  }

  get(address: InstanceAddress): RunRecord | undefined {
    const stored = this.recorder.object(address);
    return stored && decodeRun(stored, address);
  }

  find(salt: string): Located | undefined {
    const address = this.addresses.get(salt);
    const instance = address && this.recorder.writer.state.instances.get(formatInstance(address));
    for (const [deposed, stored] of instance ? [[undefined, instance.current] as const, ...instance.deposed] : []) {
      const record = address && stored && decodeRun(stored, address);
      if (address && stored && record?.salt === salt) return { address, deposed, stored, record };
    }
    return undefined;
  }

  /** Another record that is still at this address is deposed, to wait for its undo. */
  put(address: InstanceAddress, record: RunRecord, dependencies: readonly string[]): StateEdit {
    const other = this.get(address);
    const stored = encodeRun(record, { dependencies });
    this.index(address, record);
    if (!other || other.salt === record.salt || isGap(other)) return this.recorder.put(address, RUN_PROVIDER, stored);
    this.claims.drop(other.salt);
    return this.recorder.depose(address, RUN_PROVIDER, newDeposedKey(), stored);
  }

  /** Gives records other addresses, in one edit. One without a new address is deposed where it is. */
  move(moves: ReadonlyMap<Located, InstanceAddress | undefined>): StateEdit[] {
    const edited = new Map<string, StoredInstance>();
    const instanceAt = (address: InstanceAddress): StoredInstance | undefined =>
      edited.get(formatInstance(address)) ?? this.recorder.writer.state.instances.get(formatInstance(address));
    const store = (address: InstanceAddress, object: StoredObject | undefined, deposed?: string): void => {
      // No undo is planned for a gap that this apply has left, so nothing would take it away again.
      if (object && deposed !== undefined && isGap(decodeRun(object, address))) return;
      edited.set(formatInstance(address), withObject(instanceAt(address), address, RUN_PROVIDER, object, deposed));
    };
    for (const { address, deposed } of moves.keys()) store(address, undefined, deposed);
    for (const [{ address, stored, record }, to] of moves) {
      const other = to && instanceAt(to)?.current;
      if (to && other) store(to, other, newDeposedKey());
      store(to ?? address, stored, to ? undefined : newDeposedKey());
      if (to) this.index(to, record);
      else this.claims.drop(record.salt);
    }
    return Array.from(edited.values(), (instance) =>
      instance.current || instance.deposed.size > 0
        ? { kind: "put", instance }
        : { kind: "remove", address: instance.address },
    );
  }

  /** When a machine is deposed its records are too, in the same edit, so that none is taken for its successor's. */
  deposeWith(machine: string): StateEdit[] {
    const old = this.on(machine).filter(
      ({ address, record }) =>
        !isGap(record) && (record.object === machine || this.ending.has(formatInstance(address))),
    );
    return this.move(new Map(old.map((located) => [located, undefined])));
  }

  /** When a machine is deleted for good, the gaps that no run will fill go in the same edit. */
  dropWith(machine: string): StateEdit[] {
    return this.on(machine)
      .filter(({ address, record }) => isGap(record) && this.leaving.has(formatInstance(address)))
      .map(({ address }) => this.recorder.put(address, RUN_PROVIDER, undefined));
  }

  /** An update in place may change an `id`, and must not look like a new machine afterwards. */
  rename(machine: string, from: Identity, identity: string): StateEdit[] {
    return this.on(machine)
      .filter(({ record }) => record.object === machine || record.identity === from)
      .flatMap(({ address }) => this.amend(address, (record) => ({ ...record, identity })));
  }

  repin(machine: Machine, host: RecordedHost): StateEdit[] {
    const runs = [...this.recorder.writer.state.instances.values()].filter(
      ({ address }) => address.mode === "provisioner",
    );
    return runs.flatMap(({ address }) =>
      this.amend(address, (record) => {
        const isStale = (each: Machine & Pick<RunRecord, "host">): boolean =>
          each.object === machine.object &&
          each.identity === machine.identity &&
          each.host !== undefined &&
          hostId(each.host) === hostId(host);
        const repinned = <T extends Machine & Pick<RunRecord, "host">>(each: T): T =>
          isStale(each) ? { ...each, host: { ...each.host, key: host.key } } : each;
        const { delegate, undo } = record;
        if (![record, delegate ?? [], undo?.on?.hosts ?? []].flat().some(isStale)) return undefined;
        const on = undo?.on && { ...undo.on, hosts: undo.on.hosts.map(repinned) };
        return { ...repinned(record), delegate: delegate && repinned(delegate), undo: undo && { ...undo, on } };
      }),
    );
  }

  /** `change` gives undefined to leave the record as it is. */
  amend(address: InstanceAddress, change: (record: RunRecord) => RunRecord | undefined): StateEdit[] {
    const stored = this.recorder.object(address);
    const amended = stored && change(decodeRun(stored, address));
    return stored && amended ? [this.recorder.put(address, RUN_PROVIDER, reencodeRun(stored, amended))] : [];
  }

  /** The records that were made for the members of these names. */
  ofMembers(names: Iterable<string>): Located[] {
    return [...names].flatMap((name) => [...(this.ofMember.get(name) ?? [])].flatMap((salt) => this.find(salt) ?? []));
  }

  /** The current records on a machine. */
  private on(machine: string): Located[] {
    return [...(this.onMachine.get(machine) ?? [])]
      .flatMap((salt) => this.find(salt) ?? [])
      .filter(({ deposed, record }) => deposed === undefined && memberOf(record).machine === machine);
  }

  private index(address: InstanceAddress, record: RunRecord): void {
    this.addresses.set(record.salt, address);
    memo(this.onMachine, memberOf(record).machine, () => new Set()).add(record.salt);
    memo(this.ofMember, memberOf(record).name, () => new Set()).add(record.salt);
    this.claims.note(record);
  }
}
