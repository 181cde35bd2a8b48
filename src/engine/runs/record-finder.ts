import {
  formatBlock,
  formatInstance,
  formatStatic,
  type InstanceAddress,
  type InstanceKey,
} from "../../addresses/address.ts";
import type { StoredObject } from "../../state/model.ts";
import { followObjects } from "../../state/move.ts";
import { decodeRun, RUN_PROVIDER } from "../../state/run-codec.ts";
import type { RunRecord } from "../../state/run-record.ts";
import type { Planning } from "../dependencies/planning.ts";
import type { BlockInstance } from "../evaluate/block-instance.ts";
import { newDeposedKey } from "../model/hashing.ts";
import { append } from "../model/maps.ts";
import { matchRecords } from "./matching.ts";
import type { RunSpec } from "./spec.ts";

export interface FoundRecord {
  readonly address: InstanceAddress;
  readonly key: InstanceKey;
  readonly token: string | undefined;
  readonly stored: StoredObject;
  readonly record: RunRecord;
}

export interface WantedRun {
  readonly key: InstanceKey;
  readonly token: string | undefined;
  readonly spec: RunSpec;
}

export function tokenOf({ object, identity }: Pick<RunSpec, "object" | "identity">): string | undefined {
  return object ?? (typeof identity === "string" ? `=${identity}` : undefined);
}

/** Finds each wanted run's record, and moves it in the prior state if its object now has another key. */
export class RecordFinder {
  private readonly byBlock = new Map<string, InstanceAddress[]>();
  /** Records whose block is gone, by name and object: the block may have moved to another module with its resource. */
  private readonly strays = new Map<string, InstanceAddress>();

  constructor(private readonly planning: Planning) {
    for (const { address, current } of planning.draft.instances.values()) {
      if (address.mode !== "provisioner" || !current) continue;
      append(this.byBlock, formatBlock(address), address);
      const { object } = decodeRun(current, address);
      if (object && !planning.session.graph.blocks.has(formatStatic(address)))
        this.strays.set(`${address.name} ${object}`, address);
    }
  }

  match(block: BlockInstance, wanted: readonly WantedRun[]): Map<WantedRun, FoundRecord> {
    const { config, attachment } = block.node;
    const records = (this.byBlock.get(block.id) ?? []).flatMap((address) => this.at(address) ?? []);
    // With `for_each` the key is the point: one account per key on the same host must not stand in for another.
    const pairs = matchRecords(wanted, records, attachment !== undefined || config.repetition?.kind !== "for_each");
    for (const run of this.strays.size > 0 ? wanted : []) {
      const name = `${config.name} ${run.spec.object}`;
      const address = pairs.has(run) ? undefined : this.strays.get(name);
      const stray = address && this.at(address);
      if (stray && this.strays.delete(name)) pairs.set(run, stray);
    }
    this.relocate(block, pairs);
    return pairs;
  }

  private at(address: InstanceAddress): FoundRecord | undefined {
    const stored = this.planning.draft.instances.get(formatInstance(address))?.current;
    const record = stored && decodeRun(stored, address);
    return stored && record && { address, key: address.key, token: tokenOf(record), stored, record };
  }

  private relocate(block: BlockInstance, pairs: ReadonlyMap<WantedRun, FoundRecord>): void {
    const { draft } = this.planning;
    const moving = [...pairs].filter(([run, found]) => block.instanceId(run.key) !== formatInstance(found.address));
    for (const [, found] of moving) draft.store(found.address, RUN_PROVIDER, undefined);
    for (const [run, found] of moving) {
      const address = block.instance(run.key);
      const displaced = draft.instances.get(formatInstance(address))?.current;
      if (displaced) draft.store(address, RUN_PROVIDER, displaced, newDeposedKey());
      draft.store(address, RUN_PROVIDER, found.stored);
    }
    followObjects(
      draft.instances,
      new Map(moving.map(([run, found]) => [formatInstance(found.address), block.instanceId(run.key)])),
    );
  }
}
