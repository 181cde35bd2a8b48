import {
  compareInstances,
  formatInstance,
  formatStatic,
  type InstanceAddress,
  instanceOf,
  type ModulePath,
  type Target,
} from "../addresses/address.ts";
import { compareText } from "../addresses/text-order.ts";
import { parseInstanceAddress } from "../syntax/addresses.ts";
import { AddressIndex } from "./address-index.ts";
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

/** Moves, and whether something is at the place that each needs: a module instance, a resource or one instance. */
interface Relocation {
  readonly moves: readonly Move[];
  isTaken(destination: InstanceAddress): boolean;
}

/** Moves instances within a map, which nothing else may change meanwhile. */
export class InstanceMover {
  readonly #instances: Map<string, StoredInstance>;
  /** Made when first needed: most plans move nothing. */
  #made: AddressIndex | undefined;

  constructor(instances: Map<string, StoredInstance>) {
    this.#instances = instances;
  }

  /**
   * Applies one `moved` statement. With no key on either side all instances move and keep their keys; with a key
   * on either side one instance moves, and the side without one means the instance that has no key.
   */
  move(from: Target, to: Target): MoveResult {
    const result: MoveResult = { moved: [], blocked: [] };
    const { moves, isTaken } = this.#relocation(from, to);
    for (const move of moves.toSorted((left, right) => compareInstances(left.from, right.from))) {
      if (formatInstance(move.from) === formatInstance(move.to)) continue;
      (isTaken(move.to) ? result.blocked : result.moved).push(move);
    }
    for (const move of result.moved) {
      const instance = this.#instances.get(formatInstance(move.from));
      if (!instance) continue;
      this.#instances.delete(formatInstance(move.from));
      this.#instances.set(formatInstance(move.to), { ...instance, address: move.to });
      this.#made?.delete(move.from);
      this.#made?.add(move.to);
    }
    return result;
  }

  /** The instances of the module with this path of calls that have anything in or below them. */
  storedModules(calls: readonly string[]): ModulePath[] {
    return this.#index.modules([], calls);
  }

  get #index(): AddressIndex {
    if (this.#made) return this.#made;
    this.#made = new AddressIndex();
    for (const { address } of this.#instances.values()) this.#made.add(address);
    return this.#made;
  }

  #relocation(from: Target, to: Target): Relocation {
    if (from.kind === "module" || to.kind === "module") {
      const moves = from.kind === to.kind ? this.#moduleMoves(from.module, to.module) : [];
      return { moves, isTaken: ({ module }) => this.#index.hasBlocksIn(module) };
    }
    if (from.key === undefined && to.key === undefined) {
      const moves = this.#index.ofBlock(from).map((address) => ({ from: address, to: instanceOf(to, address.key) }));
      return { moves, isTaken: (address) => this.#index.hasBlock(address) };
    }
    const address = this.#instances.get(formatInstance(from))?.address;
    return {
      moves: address ? [{ from: address, to: instanceOf(to, to.key) }] : [],
      isTaken: (destination) => this.#instances.has(formatInstance(destination)),
    };
  }

  #moduleMoves(from: ModulePath, to: ModulePath): Move[] {
    const [source, destination] = [from.at(-1), to.at(-1)];
    if (!source || !destination) return [];
    const wholeCall = source.key === undefined && destination.key === undefined;
    return (wholeCall ? this.#index.modules(from.slice(0, -1), [source.name]) : [from]).flatMap((module) => {
      const moved = wholeCall ? to.with(-1, { name: destination.name, key: module.at(-1)?.key }) : to;
      return this.#index.within(module).map((address) => ({
        from: address,
        to: { ...address, module: [...moved, ...address.module.slice(from.length)] },
      }));
    });
  }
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
