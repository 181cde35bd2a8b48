import { formatInstance, type InstanceAddress } from "../../addresses/address.ts";
import { runsOn } from "../../state/forget.ts";
import { decodeRun, encodeRun, RUN_PROVIDER } from "../../state/run-codec.ts";
import type { RecordedHost, RunRecord } from "../../state/run-record.ts";
import { hostId } from "../hosts/connection.ts";
import type { Machine } from "../hosts/hosts.ts";
import { newDeposedKey } from "../model/hashing.ts";
import { append, memo } from "../model/maps.ts";
import type { RunChange } from "../model/plan.ts";
import type { StateRecorder } from "../model/state-recorder.ts";
import type { Operation } from "../order/operations.ts";
import type { StateEdit } from "../ports/state-store.ts";

/** The records of named runs during an apply. */
export class Records {
  private readonly lateUndos = new Map<string, RunChange[]>();
  private readonly deposedKeys = new Map<RunChange, string>();
  /** The runs that have uploaded a file, by host and path. */
  private readonly uploaders = new Map<string, Map<string, InstanceAddress>>();

  constructor(private readonly recorder: StateRecorder) {
    for (const { address } of recorder.writer.state.instances.values()) {
      if (address.mode === "provisioner") this.noteUploads(address, this.get(address));
    }
  }

  expect(operations: readonly Operation[]): void {
    for (const { task } of operations) {
      if (task.kind === "undo" && task.late) append(this.lateUndos, task.change.previousObject ?? "", task.change);
    }
  }

  get(address: InstanceAddress, deposed?: string): RunRecord | undefined {
    const stored = this.recorder.object(address, deposed);
    return stored && decodeRun(stored, address);
  }

  put(address: InstanceAddress, record: RunRecord, dependencies: readonly string[]): StateEdit {
    this.noteUploads(address, record);
    return this.recorder.put(address, RUN_PROVIDER, encodeRun(record, { dependencies }));
  }

  /** Where the record that a change undoes now is. */
  keyOf(change: RunChange): string | undefined {
    return change.deposed ?? this.deposedKeys.get(change);
  }

  /** When a machine is deposed its records are too, in the same edit, so that its successor's cannot overwrite them. */
  deposeWith(machine: string): StateEdit[] {
    return (this.lateUndos.get(machine) ?? []).map((change) =>
      this.recorder.depose(change.address, RUN_PROVIDER, memo(this.deposedKeys, change, newDeposedKey), undefined),
    );
  }

  /** The undos that still wait on a deposed machine at this host, dependents first. */
  waitingOn(machine: string | undefined, host: RecordedHost | undefined): RunChange[] {
    const weight = (change: RunChange): number =>
      this.recorder.object(change.address, this.keyOf(change))?.dependencies.length ?? 0;
    const waiting = (this.lateUndos.get(machine ?? "") ?? []).filter((change) => {
      const old = this.deposedKeys.has(change) ? this.get(change.address, this.keyOf(change))?.host : undefined;
      return old && host && hostId(old) === hostId(host);
    });
    return waiting.sort((left, right) => weight(right) - weight(left));
  }

  /** The other current records that hold a file. */
  claims(host: RecordedHost, path: string, except: InstanceAddress | undefined): RunRecord[] {
    const others = [...(this.uploaders.get(`${hostId(host)} ${path}`) ?? [])].filter(
      ([id]) => !except || id !== formatInstance(except),
    );
    return others
      .flatMap(([, address]) => this.get(address) ?? [])
      .filter(
        (record) =>
          record.host && hostId(record.host) === hostId(host) && record.files.some((file) => file.path === path),
      );
  }

  /** An update in place may change an `id`, and must not look like a new machine afterwards. */
  rename(object: string, identity: string | undefined): StateEdit[] {
    const runs = runsOn(this.recorder.writer.state.instances, new Set([object]));
    return runs.flatMap(({ address }) => this.amend(address, (record) => ({ ...record, identity })));
  }

  noteGate(address: InstanceAddress, gate: string, passed: boolean): StateEdit[] {
    return this.amend(address, (record) =>
      passed === (record.failedGate === gate) ? { ...record, failedGate: passed ? undefined : gate } : undefined,
    );
  }

  repin(machine: Machine, host: RecordedHost): StateEdit[] {
    const runs = [...this.recorder.writer.state.instances.values()].filter(
      ({ address }) => address.mode === "provisioner",
    );
    return runs.flatMap(({ address }) =>
      this.amend(address, (record) => {
        const same = record.object === machine.object && record.identity === machine.identity;
        return same && record.host && hostId(record.host) === hostId(host)
          ? { ...record, host: { ...record.host, key: host.key } }
          : undefined;
      }),
    );
  }

  private amend(address: InstanceAddress, change: (record: RunRecord) => RunRecord | undefined): StateEdit[] {
    const stored = this.recorder.object(address);
    const amended = stored && change(decodeRun(stored, address));
    if (!stored || !amended) return [];
    return [this.recorder.put(address, RUN_PROVIDER, { ...encodeRun(amended, stored), tainted: stored.tainted })];
  }

  private noteUploads(address: InstanceAddress, record: RunRecord | undefined): void {
    if (!record?.host) return;
    for (const { path } of record.files)
      memo(this.uploaders, `${hostId(record.host)} ${path}`, () => new Map()).set(formatInstance(address), address);
  }
}
