import { formatInstance, formatModule, type Target, targetContains } from "../../addresses/address.ts";
import { NO_DEPOSED, type StoredInstance } from "../../state/model.ts";
import { decodeRun } from "../../state/run-codec.ts";
import { append } from "../model/maps.ts";
import type { Planning } from "./planning.ts";
import { dependencyName, ownNames } from "./stored-names.ts";

type Names = (instance: StoredInstance) => readonly string[];

const namesOf: Names = ({ address }) => [
  formatInstance(address),
  ...ownNames(address),
  ...address.module.map((_, depth) => formatModule(address.module.slice(0, depth + 1))),
];

const dependenciesOf: Names = ({ address, current, deposed }) =>
  [current, ...deposed.values()]
    .flatMap((object) => object?.dependencies ?? [])
    .map((label) => dependencyName(address, label));

/** A run goes with the instances that it needs, and not with their neighbours. */
const needsOf: Names = (instance) => {
  const { address, current } = instance;
  // What a deposed object once depended on is no reason to destroy its successor.
  if (address.mode !== "provisioner" || !current)
    return dependenciesOf(current ? { ...instance, deposed: NO_DEPOSED } : instance);
  const { afterBlocks, afterInstances, neededBlocks = afterBlocks } = decodeRun(current, address);
  return [...neededBlocks.map((label) => dependencyName(address, label)), ...afterInstances];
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
export function destroySelection({
  draft,
  options,
}: Pick<Planning, "draft" | "options">): (instance: StoredInstance) => boolean {
  const { targets, excludes } = options;
  const all = [...draft.instances.values()];
  const destroyed = targets.length > 0 ? spread(all, targets, namesOf, needsOf) : undefined;
  const spared = excludes.length > 0 ? spread(all, excludes, dependenciesOf, namesOf) : undefined;
  return ({ address }) => (destroyed?.has(formatInstance(address)) ?? true) && !spared?.has(formatInstance(address));
}
