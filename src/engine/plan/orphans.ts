import { formatInstance, formatStatic, formatStaticModule, type InstanceAddress } from "../../addresses/address.ts";
import type { Node, ReferenceGraph } from "../../config/graph/model.ts";
import { providerKey } from "../../config/graph/nodes.ts";
import type { StoredInstance } from "../../state/model.ts";

/** A resource instance whose block is gone, placed in the graph. As in OpenTofu, its stored dependencies play no part. */
export interface Orphan {
  readonly id: string;
  readonly address: InstanceAddress;
  /** Its provider, and its module's expansion. */
  readonly waitsFor: readonly Node[];
  /** What waits for it: the whole of its module, if that is still called. */
  readonly contents: Node | undefined;
}

export function orphansOf(graph: ReferenceGraph, instances: readonly StoredInstance[]): Orphan[] {
  const gone = instances.filter(
    ({ address }) => address.mode !== "provisioner" && !graph.blocks.has(formatStatic(address)),
  );
  if (gone.length === 0) return [];
  const modules = new Map(
    graph.nodes.filter(({ kind }) => kind === "expand" || kind === "contents").map((node) => [node.label, node]),
  );
  return gone.map(({ address, provider }) => {
    const module = formatStaticModule(address.module);
    const waitsFor = [graph.providers.get(providerKey(provider)), modules.get(`${module} (expand)`)];
    return {
      id: formatInstance(address),
      address,
      waitsFor: waitsFor.filter((node) => node !== undefined),
      contents: modules.get(module),
    };
  });
}

/** The orphans that a node waits for, directly or not. */
export function orphansBehind(node: Node, orphans: readonly Orphan[]): Orphan[] {
  if (!orphans.some(({ contents }) => contents)) return [];
  const reached = new Set([node]);
  for (const { edges } of reached) for (const { to } of edges) reached.add(to);
  return orphans.filter(({ contents }) => contents && reached.has(contents));
}
