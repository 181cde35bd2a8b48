import { formatInstance, type Target, targetContains } from "../../addresses/address.ts";
import type { StoredInstance } from "../../state/model.ts";
import { decodeRun } from "../../state/run-codec.ts";
import { append } from "../maps.ts";
import { dependencyName, ownNames } from "../order/dependency-names.ts";
import type { Planning } from "./planning.ts";

type Names = (instance: StoredInstance) => readonly string[];

const namesOf: Names = ({ address }) => [formatInstance(address), ...ownNames(address)];

const dependenciesOf: Names = ({ address, current, deposed }) =>
  [current, ...deposed.values()]
    .flatMap((object) => object?.dependencies ?? [])
    .map((label) => dependencyName(address, label));

/** A run goes with the single instances that it waited for, and not with their neighbours. */
const supportsOf: Names = (instance) => {
  const { address, current } = instance;
  if (address.mode !== "provisioner" || !current) return dependenciesOf(instance);
  const { afterBlocks, afterInstances } = decodeRun(current, address);
  return [...afterBlocks.map((label) => dependencyName(address, label)), ...afterInstances];
};

/** The addresses of the named instances, and of all that are reached from them: one `gives` a name that another `takes`. */
function spread(all: readonly StoredInstance[], named: readonly Target[], gives: Names, takes: Names): Set<string> {
  const takers = new Map<string, StoredInstance[]>();
  for (const instance of all) for (const name of takes(instance)) append(takers, name, instance);
  const reached = new Set(all.filter(({ address }) => named.some((target) => targetContains(target, address))));
  for (const instance of reached) {
    for (const name of gives(instance)) {
      for (const taker of takers.get(name) ?? []) reached.add(taker);
      takers.delete(name);
    }
  }
  return new Set(Array.from(reached, ({ address }) => formatInstance(address)));
}

/** What a destroy takes: targets with all that depends on them, or everything that nothing excluded depends on. */
export function doomedByDestroy({ draft, options }: Planning): (instance: StoredInstance) => boolean {
  const { targets, excludes } = options;
  const all = [...draft.instances.values()];
  const doomed = targets.length > 0 ? spread(all, targets, namesOf, supportsOf) : undefined;
  const spared = excludes.length > 0 ? spread(all, excludes, dependenciesOf, namesOf) : undefined;
  return ({ address }) => (doomed?.has(formatInstance(address)) ?? true) && !spared?.has(formatInstance(address));
}
