import {
  formatInstance,
  formatStatic,
  formatStaticModule,
  type InstanceAddress,
  staticPrefix,
  type Target,
  targetContains,
} from "../../addresses/address.ts";
import { type Edge, isNamed, modulePrefix, type Node, type ReferenceGraph } from "../../config/graph/model.ts";
import { providerKey } from "../../config/graph/nodes.ts";
import { upstreamBlocks } from "../../config/graph/upstream.ts";
import type { StoredInstance } from "../../state/model.ts";
import { rolloutOf } from "../model/block-config.ts";
import { memo } from "../model/maps.ts";
import { isPartial, type PlanOptions } from "../model/plan.ts";
import {
  EVERYWHERE,
  formatReach,
  isEverywhere,
  type Reach,
  reachBefore,
  reachBehind,
  reaches,
  reachOf,
  sharesKeys,
} from "./instance-pattern.ts";
import { type Orphan, Orphans } from "./orphans.ts";

export function namesBlock(target: Target, label: string): boolean {
  if (target.kind === "block") return formatStatic(target) === label;
  return label.startsWith(staticPrefix(target.module));
}

/** Whether `-target` and `-exclude` let an address in by name, whatever depends on what. */
export function isCovered(
  { targets, excludes }: Pick<PlanOptions, "targets" | "excludes">,
  address: InstanceAddress,
): boolean {
  const names = (target: Target): boolean => targetContains(target, address);
  return (targets.length === 0 || targets.some(names)) && !excludes.some(names);
}

type Need = readonly [Node, Reach];

function dependenciesOf(node: Node): Edge[] {
  return [...node.edges, ...node.lowered].filter((edge) => edge.role !== "implied" && edge.to !== node);
}

/** What `-target` and `-exclude` leave of a configuration and its state. */
export class Selection {
  readonly partial: boolean;
  private readonly nodes: Set<Node>;
  /** Blocks of which only the named and the needed instances are in. */
  private readonly filtered = new Set<Node>();
  /** The instances that the chosen runs and checks need, and those that wait for something excluded. */
  private readonly needed = new Map<Node, Map<string, Reach>>();
  private readonly dropped = new Map<Node, Reach[]>();
  private readonly orphans: Orphans;
  /** The instances with deposed objects. */
  private readonly deposing: readonly StoredInstance[];
  /** The addresses of the orphans that are in. */
  private readonly chosenOrphans = new Set<string>();

  constructor(
    private readonly graph: ReferenceGraph,
    private readonly options: Pick<PlanOptions, "targets" | "excludes" | "mode">,
    stored: Iterable<StoredInstance>,
  ) {
    this.partial = isPartial(options);
    this.nodes = new Set(options.targets.length > 0 ? [] : graph.nodes);
    const instances = this.partial ? [...stored] : [];
    this.orphans = Orphans.among(graph, instances);
    this.deposing = instances.filter(({ address, deposed }) => address.mode === "managed" && deposed.size > 0);
    if (options.targets.length > 0) this.keepTargets(instances);
    if (options.excludes.length > 0) this.dropExcluded();
  }

  has(node: Node): boolean {
    return this.nodes.has(node);
  }

  /** `node` is undefined for an instance whose block is gone. */
  includes(address: InstanceAddress, node: Node | undefined): boolean {
    if (!this.partial) return true;
    const { targets, excludes } = this.options;
    if (excludes.some((target) => targetContains(target, address))) return false;
    if (!node)
      return address.mode === "provisioner"
        ? isCovered(this.options, address)
        : this.chosenOrphans.has(formatInstance(address));
    if (!this.has(node) || this.dropped.get(node)?.some((reach) => reaches(reach, address))) return false;
    if (targets.length === 0 || !this.filtered.has(node)) return true;
    const needed = [...(this.needed.get(node)?.values() ?? [])];
    return targets.some((target) => targetContains(target, address)) || needed.some((reach) => reaches(reach, address));
  }

  /** As in Terraform, nothing depends on a deposed object, so `-target` takes it only by name or with its whole module. */
  takesDeposed(address: InstanceAddress): boolean {
    const { targets, mode } = this.options;
    if (isCovered(this.options, address)) return true;
    if (targets.length === 0 || mode === "destroy") return false;
    const module = formatStaticModule(address.module);
    return this.graph.nodes.some((node) => node.kind === "contents" && node.label === module && this.has(node));
  }

  private keepTargets(stored: Iterable<StoredInstance>): void {
    const { graph, nodes } = this;
    const { targets } = this.options;
    const named = [...graph.blocks.values()].filter((node) => targets.some((target) => namesBlock(target, node.label)));
    // As in Terraform, a resource takes the whole of every block that it depends on.
    const whole = new Set<Node>();
    const takeDependencies = (node: Node): void => {
      for (const edge of isNamed(node) ? [] : dependenciesOf(node)) whole.add(edge.to);
    };
    for (const node of named) takeDependencies(node);
    for (const { address, provider } of stored) {
      const node = graph.providers.get(providerKey(provider));
      if (node && targets.some((target) => targetContains(target, address))) whole.add(node);
    }
    const takeOrphan = ({ id, waitsFor }: Orphan): void => {
      this.chosenOrphans.add(id);
      for (const node of waitsFor) whole.add(node);
    };
    for (const orphan of this.orphans.all) if (isCovered(this.options, orphan.address)) takeOrphan(orphan);
    for (const node of whole) {
      takeDependencies(node);
      for (const orphan of this.orphans.within(node)) takeOrphan(orphan);
    }
    for (const node of named) this.filtered.add(node);
    this.keepNeeded([
      ...named.flatMap((node) =>
        targets.filter((target) => namesBlock(target, node.label)).map((target): Need => [node, reachOf(target)]),
      ),
      ...[...whole].filter((node) => isNamed(node) || !this.filtered.has(node)).map((node): Need => [node, EVERYWHERE]),
    ]);
    for (const node of [...named, ...whole, ...this.needed.keys()]) nodes.add(node);
    for (const node of this.needed.keys()) if (!whole.has(node)) this.filtered.add(node);
    this.keepOutputs();
  }

  /** A run or a check takes just the instances that it waits for, and a member of a rollout takes its own gate. */
  private keepNeeded(chosen: readonly Need[]): void {
    const pending = chosen.flatMap(([node, reach]) =>
      isNamed(node) ? [[node, reach] as const] : this.gateFor(node, reach),
    );
    for (const [node, reach] of pending) {
      const known = memo(this.needed, node, () => new Map<string, Reach>());
      if (known.has(formatReach(reach))) continue;
      known.set(formatReach(reach), reach);
      for (const edge of dependenciesOf(node)) {
        for (const behind of reachBehind(node, edge, reach)) pending.push([edge.to, behind]);
      }
      pending.push(...this.gateFor(node, reach));
    }
  }

  private gateFor(node: Node, { module, key }: Reach): Need[] {
    const name = node.kind === "block" ? rolloutOf(node)?.gate?.name : undefined;
    const gate = name === undefined ? undefined : this.graph.blocks.get(`${modulePrefix(node.tree)}verify.${name}`);
    if (!gate) return [];
    const sameKeys = node.kind === "block" && sharesKeys(gate, node);
    return [[gate, { module, key: sameKeys ? key : undefined }]];
  }

  /** A root output is planned along with the resources that it reads, if all of them are. */
  private keepOutputs(): void {
    const { graph, nodes } = this;
    const leftDeposed = new Orphans(
      graph,
      this.deposing.filter(({ address }) => !this.takesDeposed(address)),
    );
    const outputs = graph.nodes.filter((node) => {
      if (node.kind !== "output" || node.tree.parent) return false;
      const taken = [
        ...Array.from(upstreamBlocks(node), (block) => nodes.has(block)),
        ...this.orphans.behind(node).map(({ id }) => this.chosenOrphans.has(id)),
      ];
      return taken.length > 0 && taken.every(Boolean) && leftDeposed.behind(node).length === 0;
    });
    const forOutputs = new Set<Node>(outputs);
    for (const node of forOutputs) {
      nodes.add(node);
      if (node.kind !== "block") for (const edge of node.edges) forOutputs.add(edge.to);
    }
  }

  private dropExcluded(): void {
    const { excludes } = this.options;
    const excluded = new Map<Node, Reach[]>();
    const isLeftOut = ({ address, waitsFor }: Orphan): boolean =>
      !isCovered(this.options, address) || waitsFor.some((node) => excluded.get(node)?.length);
    for (const node of this.graph.nodes) {
      const naming = excludes.filter((target) => node.kind === "block" && namesBlock(target, node.label)).map(reachOf);
      // As in OpenTofu, a resource is left out as a whole if it depends on any instance that is.
      const following = node.edges.flatMap((edge) =>
        (edge.role === "implied" ? [] : (excluded.get(edge.to) ?? [])).flatMap((reach) =>
          node.kind === "block" && !isNamed(node) ? EVERYWHERE : reachBefore(node, edge, reach),
        ),
      );
      for (const { address } of this.orphans.within(node).filter(isLeftOut))
        following.push({ module: address.module, key: undefined });
      const all = [...new Map([...naming, ...following].map((reach) => [formatReach(reach), reach])).values()];
      const whole = all.some(isEverywhere);
      excluded.set(node, whole ? [EVERYWHERE] : all);
      this.dropped.set(node, following);
      const isRootOutput = node.kind === "output" && !node.tree.parent;
      if (whole || isRootOutput || (node.kind !== "block" && all.length > 0)) this.nodes.delete(node);
    }
    for (const orphan of this.orphans.all) if (!isLeftOut(orphan)) this.chosenOrphans.add(orphan.id);
    this.keepOutputs();
  }
}
