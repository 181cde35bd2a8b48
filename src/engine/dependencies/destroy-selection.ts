import {
  formatInstance,
  formatModule,
  formatStatic,
  type ModulePath,
  type Target,
  targetContains,
} from "../../addresses/address.ts";
import type { BlockNode, ReferenceGraph } from "../../config/graph/model.ts";
import { NO_DEPOSED, type StoredInstance } from "../../state/model.ts";
import { decodeRun } from "../../state/run-codec.ts";
import { append, memo } from "../model/maps.ts";
import type { Planning } from "./planning.ts";
import { ownModuleDependencies } from "./run-dependencies.ts";
import { dependencyName, ownNames } from "./stored-names.ts";

type Names = (instance: StoredInstance) => readonly string[];

const namesOf: Names = ({ address }) => [
  formatInstance(address),
  ...ownNames(address),
  ...address.module.map((_, depth) => withinModule(formatStatic(address), address.module.slice(0, depth + 1))),
];

const withinModule = (label: string, module: ModulePath): string => `${label} within ${formatModule(module)}`;

const dependenciesOf: Names = ({ address, current, deposed }) =>
  [current, ...deposed.values()]
    .flatMap((object) => object?.dependencies ?? [])
    .map((label) => dependencyName(address, label));

/** A run goes with the single instances that it waited for, and not with their neighbours. */
function supportsIn(graph: ReferenceGraph): Names {
  const ownModules = new Map<BlockNode, ReadonlySet<string>>();
  return (instance) => {
    const { address, current } = instance;
    // What a deposed object once depended on is no reason to destroy its successor.
    if (address.mode !== "provisioner" || !current)
      return dependenciesOf(current ? { ...instance, deposed: NO_DEPOSED } : instance);
    const { afterBlocks, afterInstances } = decodeRun(current, address);
    const node = graph.blocks.get(formatStatic(address));
    const name = node?.attachment?.kind === "objects" ? node.attachment.call?.name : undefined;
    const nameOf = (label: string): string =>
      node && name && memo(ownModules, node, () => ownModuleDependencies(node, name)).has(label)
        ? withinModule(label, [...address.module, { name, key: address.key }])
        : dependencyName(address, label);
    return [...afterBlocks.map(nameOf), ...afterInstances];
  };
}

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
export function destroySelection({ draft, options, session }: Planning): (instance: StoredInstance) => boolean {
  const { targets, excludes } = options;
  const all = [...draft.instances.values()];
  const destroyed = targets.length > 0 ? spread(all, targets, namesOf, supportsIn(session.graph)) : undefined;
  const spared = excludes.length > 0 ? spread(all, excludes, dependenciesOf, namesOf) : undefined;
  return ({ address }) => (destroyed?.has(formatInstance(address)) ?? true) && !spared?.has(formatInstance(address));
}
