import { formatInstance, type InstanceAddress } from "../../addresses/address.ts";
import type { Evaluator } from "../evaluate/evaluator.ts";
import { rolledModuleAround } from "../evaluate/rollout-sites.ts";
import { append } from "../model/maps.ts";

/** One instance of a module whose call has a rollout. It is one member, named after its machine. */
export interface RolledModule {
  readonly machine: InstanceAddress;
  readonly resources: readonly InstanceAddress[];
}

/** Sorts resources by the rolled module instance that they are in. Its machine is the first by the first clue that fits. */
export function rolledModulesOf(
  evaluator: Evaluator,
  resources: Iterable<InstanceAddress>,
  clues: readonly ((id: string) => boolean)[],
): RolledModule[] {
  const byModule = new Map<string, InstanceAddress[]>();
  const connected = new Set<string>();
  for (const address of resources) {
    const block = evaluator.blockAt(address);
    const module = block && rolledModuleAround(block);
    if (module) append(byModule, module.id, address);
    if (module && block.node.config.connection) connected.add(formatInstance(address));
  }
  const [isKnownMachine, ...weaker] = clues;
  const all = [isKnownMachine, (id: string): boolean => connected.has(id), ...weaker];
  return [...byModule.values()].flatMap((own) => {
    const sorted = own.map(formatInstance).sort();
    const id = all.map((clue) => clue && sorted.find(clue)).find((found) => found !== undefined) ?? sorted[0];
    const machine = own.find((address) => formatInstance(address) === id);
    return machine ? { machine, resources: own } : [];
  });
}
