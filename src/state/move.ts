import {
  compareInstances,
  formatBlock,
  formatInstance,
  formatModule,
  formatStatic,
  type InstanceAddress,
  instanceOf,
  type ModulePath,
  type Target,
  targetContains,
} from "../addresses/address.ts";
import { compareText } from "../addresses/text-order.ts";
import { parseInstanceAddress } from "../syntax/addresses.ts";
import { addressesInMember, renameInMember } from "./member-codec.ts";
import type { StoredInstance, StoredObject } from "./model.ts";
import { decodeRun, reencodeRun } from "./run-codec.ts";

export interface Move {
  readonly from: InstanceAddress;
  readonly to: InstanceAddress;
}

export interface MoveResult {
  readonly moved: Move[];
  /** Left where they were, because something is at the destination. */
  readonly blocked: Move[];
}

/** A move, and what must be vacant for it: a module instance, a resource or one instance. */
interface Relocation {
  readonly moves: readonly Move[];
  readonly placeOf: (address: InstanceAddress) => string;
}

/**
 * Applies one `moved` statement. With no key on either side all instances move and keep their keys; with a key
 * on either side one instance moves, and the side without one means the instance that has no key.
 */
export function moveInstances(instances: Map<string, StoredInstance>, from: Target, to: Target): MoveResult {
  const result: MoveResult = { moved: [], blocked: [] };
  const { moves, placeOf } = relocation(instances, from, to);
  if (moves.length === 0) return result;
  const taken = placeOf === formatInstance ? instances : new Set(addressesIn(instances).map(placeOf));
  for (const move of moves.toSorted((left, right) => compareInstances(left.from, right.from))) {
    if (formatInstance(move.from) === formatInstance(move.to)) continue;
    (taken.has(placeOf(move.to)) ? result.blocked : result.moved).push(move);
  }
  for (const move of result.moved) {
    const instance = instances.get(formatInstance(move.from));
    instances.delete(formatInstance(move.from));
    if (instance) instances.set(formatInstance(move.to), { ...instance, address: move.to });
  }
  return result;
}

function relocation(instances: ReadonlyMap<string, StoredInstance>, from: Target, to: Target): Relocation {
  if (from.kind === "module" || to.kind === "module") {
    const moves = addressesIn(instances).flatMap((address) => {
      const module = from.kind === to.kind ? movedModule(address.module, from.module, to.module) : undefined;
      return module ? [{ from: address, to: { ...address, module } }] : [];
    });
    return { moves, placeOf: (address) => formatModule(address.module) };
  }
  if (from.key === undefined && to.key === undefined) {
    const moves = addressesIn(instances)
      .filter((address) => targetContains(from, address))
      .map((address) => ({ from: address, to: instanceOf(to, address.key) }));
    return { moves, placeOf: formatBlock };
  }
  const address = instances.get(formatInstance(from))?.address;
  return { moves: address ? [{ from: address, to: instanceOf(to, to.key) }] : [], placeOf: formatInstance };
}

function addressesIn(instances: ReadonlyMap<string, StoredInstance>): InstanceAddress[] {
  return Array.from(instances.values(), ({ address }) => address);
}

function movedModule(path: ModulePath, from: ModulePath, to: ModulePath): ModulePath | undefined {
  const last = from.length - 1;
  const wholeCall = from.at(-1)?.key === undefined && to.at(-1)?.key === undefined;
  const inside = from.every(
    (step, index) => path[index]?.name === step.name && (path[index].key === step.key || (wholeCall && index === last)),
  );
  if (!inside) return undefined;
  const moved = to.map((step, index) =>
    wholeCall && index === to.length - 1 ? { name: step.name, key: path[last]?.key } : step,
  );
  return [...moved, ...path.slice(from.length)];
}

/** Makes run records name the instances that have moved by their new addresses. `renames` is by `formatInstance`. */
export function followObjects(instances: Map<string, StoredInstance>, renames: ReadonlyMap<string, string>): void {
  if (renames.size === 0) return;
  const runs = [...instances].filter(([, { address }]) => address.mode === "provisioner");
  if (runs.length === 0) return;
  const blocks = renamedBlocks(instances, renames);
  const followBlocks = (names: readonly string[]): string[] =>
    [...new Set(names.flatMap((name) => [...(blocks.get(name) ?? [name])]))].sort(compareText);
  const renamed = (name: string): string => renames.get(name) ?? name;
  for (const [id, instance] of runs) {
    const follow = (object: StoredObject): StoredObject => {
      const record = decodeRun(object, instance.address);
      const { member } = record;
      const affected =
        [record.object ?? "", ...record.afterInstances, ...(member ? addressesInMember(member) : [])].some((name) =>
          renames.has(name),
        ) || [...record.afterBlocks, ...object.dependencies].some((name) => blocks.has(name));
      if (!affected) return object;
      return reencodeRun(
        { ...object, dependencies: followBlocks(object.dependencies) },
        {
          ...record,
          object: record.object && renamed(record.object),
          member: member && renameInMember(member, renamed),
          afterInstances: record.afterInstances.map(renamed),
          afterBlocks: followBlocks(record.afterBlocks),
          neededBlocks: record.neededBlocks && followBlocks(record.neededBlocks),
        },
      );
    };
    instances.set(id, {
      ...instance,
      current: instance.current && follow(instance.current),
      deposed: new Map([...instance.deposed].map(([key, object]) => [key, follow(object)])),
    });
  }
}

/** For each block that lost instances to another, the blocks that now hold what it held. */
function renamedBlocks(
  instances: ReadonlyMap<string, StoredInstance>,
  renames: ReadonlyMap<string, string>,
): Map<string, Set<string>> {
  const blocks = new Map<string, Set<string>>();
  for (const names of renames) {
    const [from, to] = names.map((name) => parseInstanceAddress(name)).map((found) => found && formatStatic(found));
    if (from && to && from !== to) blocks.set(from, (blocks.get(from) ?? new Set<string>()).add(to));
  }
  const arrivals = new Set(renames.values());
  for (const [id, { address }] of instances) {
    if (!arrivals.has(id)) blocks.get(formatStatic(address))?.add(formatStatic(address));
  }
  return blocks;
}
