import { formatInstance, formatStatic, formatStaticModule, type InstanceAddress } from "../../addresses/address.ts";
import type { Node, ReferenceGraph } from "../../config/graph/model.ts";
import { providerKey } from "../../config/graph/nodes.ts";
import { storedDependencies } from "../../config/graph/upstream.ts";
import type { StoredInstance } from "../../state/model.ts";
import { append, memo } from "../model/maps.ts";

/** A resource instance whose block is gone, placed in the graph. As in OpenTofu, its stored dependencies play no part. */
export interface Orphan {
  readonly id: string;
  readonly address: InstanceAddress;
  /** Its provider, and its module's expansion. */
  readonly waitsFor: readonly Node[];
}

type Placed = Pick<StoredInstance, "address" | "provider">;

/** Objects that nothing can refer to. Each is still a part of its module as a whole, if that is called. */
export class Orphans {
  readonly all: readonly Orphan[];
  private readonly byContents = new Map<Node, Orphan[]>();
  /** For each node, the `contents` nodes with orphans that it waits for. */
  private readonly holders = new Map<Node, ReadonlySet<Node>>();
  private readonly labels = new Map<Node, readonly string[]>();

  static among(graph: ReferenceGraph, instances: Iterable<Placed>): Orphans {
    const isGone = ({ address }: Placed): boolean =>
      address.mode !== "provisioner" && !graph.blocks.has(formatStatic(address));
    return new Orphans(graph, [...instances].filter(isGone));
  }

  constructor(graph: ReferenceGraph, gone: readonly Placed[]) {
    const calls = gone.length > 0 ? graph.nodes.filter(({ kind }) => kind === "expand" || kind === "contents") : [];
    const modules = new Map(calls.map((node) => [node.label, node]));
    this.all = gone.map(({ address, provider }) => {
      const module = formatStaticModule(address.module);
      const waitsFor = [graph.providers.get(providerKey(provider)), modules.get(`${module} (expand)`)];
      const orphan = { id: formatInstance(address), address, waitsFor: waitsFor.filter((node) => node !== undefined) };
      const contents = modules.get(module);
      if (contents) append(this.byContents, contents, orphan);
      return orphan;
    });
    for (const node of this.byContents.size > 0 ? graph.nodes : []) {
      const found = new Set(node.edges.flatMap(({ to }) => [...(this.holders.get(to) ?? [])]));
      if (this.byContents.has(node)) found.add(node);
      if (found.size > 0) this.holders.set(node, found);
    }
  }

  /** Those of the module that this node is the whole of. */
  within(node: Node): readonly Orphan[] {
    return this.byContents.get(node) ?? [];
  }

  /** Those that a node waits for, directly or not. */
  behind(node: Node): Orphan[] {
    return [...(this.holders.get(node) ?? [])].flatMap((contents) => this.within(contents));
  }

  /** What a state lists as a block's `dependencies` while these orphans exist. */
  dependenciesOf(node: Node): readonly string[] {
    if (!this.holders.has(node)) return storedDependencies(node);
    return memo(this.labels, node, () => {
      const gone = this.behind(node).map(({ address }) => formatStatic(address));
      return [...new Set([...storedDependencies(node), ...gone])].sort();
    });
  }
}
