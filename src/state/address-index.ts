import {
  type BlockAddress,
  formatName,
  type InstanceAddress,
  type InstanceKey,
  type ModulePath,
} from "../addresses/address.ts";

/** One instance of a module. */
interface Branch {
  readonly path: ModulePath;
  /** By `formatName`. A block without instances is not there. */
  readonly blocks: Map<string, Map<InstanceKey, InstanceAddress>>;
  /** By the name of the call. An instance with nothing in or below it is not there. */
  readonly calls: Map<string, Map<InstanceKey, Branch>>;
}

const branchAt = (path: ModulePath): Branch => ({ path, blocks: new Map(), calls: new Map() });

/** Instance addresses by module and block, so that a look-up costs no more than what it finds. */
export class AddressIndex {
  readonly #root = branchAt([]);

  add(address: InstanceAddress): void {
    let branch = this.#root;
    for (const step of address.module) {
      const child = branch.calls.get(step.name)?.get(step.key) ?? branchAt([...branch.path, step]);
      put(branch.calls, step.name, step.key, child);
      branch = child;
    }
    put(branch.blocks, formatName(address), address.key, address);
  }

  delete(address: InstanceAddress): void {
    const deleteBelow = (branch: Branch): void => {
      const step = address.module[branch.path.length];
      const child = step && branch.calls.get(step.name)?.get(step.key);
      if (!step) drop(branch.blocks, formatName(address), address.key);
      if (!step || !child) return;
      deleteBelow(child);
      if (child.blocks.size === 0 && child.calls.size === 0) drop(branch.calls, step.name, step.key);
    };
    deleteBelow(this.#root);
  }

  ofBlock(block: BlockAddress): InstanceAddress[] {
    return [...(this.#find(block.module)?.blocks.get(formatName(block))?.values() ?? [])];
  }

  hasBlock(block: BlockAddress): boolean {
    return this.#find(block.module)?.blocks.has(formatName(block)) ?? false;
  }

  /** Whether this instance of a module has an instance of its own. Those of the modules that it calls do not count. */
  hasBlocksIn(module: ModulePath): boolean {
    return (this.#find(module)?.blocks.size ?? 0) > 0;
  }

  /** All in one instance of a module, and in the modules that it calls. */
  within(module: ModulePath): InstanceAddress[] {
    const branches = [this.#find(module) ?? branchAt(module)];
    for (const { calls } of branches)
      for (const call of calls.values()) for (const child of call.values()) branches.push(child);
    return branches.flatMap(({ blocks }) => [...blocks.values()].flatMap((block) => [...block.values()]));
  }

  /** The instances of the module that these calls lead to from `start`, if anything is in or below them. */
  modules(start: ModulePath, names: readonly string[]): ModulePath[] {
    let branches = [this.#find(start) ?? branchAt(start)];
    for (const name of names) branches = branches.flatMap(({ calls }) => [...(calls.get(name)?.values() ?? [])]);
    return branches.map(({ path }) => path);
  }

  #find(module: ModulePath): Branch | undefined {
    return module.reduce<Branch | undefined>((branch, { name, key }) => branch?.calls.get(name)?.get(key), this.#root);
  }
}

function put<T>(table: Map<string, Map<InstanceKey, T>>, name: string, key: InstanceKey, item: T): void {
  table.set(name, (table.get(name) ?? new Map<InstanceKey, T>()).set(key, item));
}

function drop<T>(table: Map<string, Map<InstanceKey, T>>, name: string, key: InstanceKey): void {
  const items = table.get(name);
  if (items?.delete(key) && items.size === 0) table.delete(name);
}
