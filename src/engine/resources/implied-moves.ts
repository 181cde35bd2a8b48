import {
  formatInstance,
  formatStatic,
  formatStaticModule,
  type InstanceAddress,
  type InstanceKey,
  instanceOf,
  type Target,
} from "../../addresses/address.ts";
import type { ReferenceGraph } from "../../config/graph/model.ts";
import type { ModuleTree, Repetition } from "../../config/model.ts";
import type { StoredInstance } from "../../state/model.ts";
import { labelOf } from "../dependencies/targets.ts";
import { allModules, staticPath } from "../model/module-paths.ts";

export interface MoveSetting {
  readonly root: ModuleTree;
  readonly graph: ReferenceGraph;
  readonly instances: ReadonlyMap<string, StoredInstance>;
  readonly origins: ReadonlyMap<string, InstanceAddress>;
  /** By `labelOf`: the blocks whose keys a `moved` block decides, and the modules that one names or moves within. */
  readonly explicit: ReadonlySet<string>;
}

/**
 * The moves between no key and key 0 that adding or dropping `count` implies, for a resource and, as in OpenTofu, for
 * a module. Each must be made before the next is asked for. What a `moved` block has renamed is left as it is.
 */
export function* impliedMoves({ root, graph, instances, origins, explicit }: MoveSetting): Generator<[Target, Target]> {
  const originOf = (address: InstanceAddress): InstanceAddress => origins.get(formatInstance(address)) ?? address;
  const trees = allModules(root);
  const calls = new Map(trees.map((tree) => [formatStaticModule(staticPath(tree)), tree.call]));
  const deepest = trees.reduce((most, { path }) => Math.max(most, path.length), 0);
  for (let depth = 0; depth < deepest; depth++) {
    for (const { address } of [...instances.values()]) {
      const step = address.module[depth];
      if (!step || (step.key !== undefined && step.key !== 0)) continue;
      const from: Target = { kind: "module", module: address.module.slice(0, depth + 1) };
      const label = labelOf(from);
      const call = calls.get(label);
      const to = call && impliedKey(step.key, call.repetition);
      if (!to || explicit.has(label) || !instances.has(formatInstance(address))) continue;
      if (formatStaticModule(originOf(address).module.slice(0, depth + 1)) !== label) continue;
      yield [from, { kind: "module", module: [...address.module.slice(0, depth), { name: step.name, ...to }] }];
    }
  }
  for (const { address } of [...instances.values()]) {
    if (address.key !== undefined && address.key !== 0) continue;
    const label = formatStatic(address);
    const config = graph.blocks.get(label)?.config;
    const to = config && impliedKey(address.key, config.repetition);
    if (!to || explicit.has(label) || formatStatic(originOf(address)) !== label) continue;
    yield [
      { kind: "block", ...address },
      { kind: "block", ...instanceOf(address, to.key) },
    ];
  }
}

function impliedKey(key: 0 | undefined, repetition: Repetition | undefined): { readonly key: InstanceKey } | undefined {
  const kind = repetition?.kind;
  if (kind === "for_each" || kind === "resource" || (kind === "count") === (key === 0)) return undefined;
  return { key: kind === "count" ? 0 : undefined };
}
