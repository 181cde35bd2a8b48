import {
  formatInstance,
  formatStatic,
  formatStaticModule,
  type InstanceAddress,
  targetContains,
} from "../../addresses/address.ts";
import { callersOf, readsCaller } from "../../config/graph/actions.ts";
import { type ActionNode, isNamed, type Node, type ReferenceGraph } from "../../config/graph/model.ts";
import { providerKey } from "../../config/graph/nodes.ts";
import { upstreamBlocks } from "../../config/graph/upstream.ts";
import type { StoredInstance } from "../../state/model.ts";
import type { EvaluationSetting } from "../evaluate/evaluator.ts";
import { lazy } from "../model/maps.ts";
import { isPartial, type PlanOptions } from "../model/plan.ts";
import { Exclusions } from "./exclusions.ts";
import { EVERY_INSTANCE, patternOf } from "./instance-pattern.ts";
import { dependenciesOf, Needed } from "./needed.ts";
import { type Orphan, Orphans } from "./orphans.ts";
import { Prerequisites } from "./prerequisites.ts";
import { isCovered, namesBlock } from "./targets.ts";

/** What `-target` and `-exclude` leave of a configuration and its state. */
export class Selection {
  readonly partial: boolean;
  private readonly nodes: Set<Node>;
  /** Blocks of which only the named and the needed instances are in. */
  private readonly filtered = new Set<Node>();
  private readonly needed: Needed;
  private readonly exclusions: Exclusions | undefined;
  /** The blocks that some chosen instance reads a part of. */
  private readonly readByOrigin = new Set<Node>();
  private readonly graph: ReferenceGraph;
  private readonly orphans: Orphans;
  /** The instances with deposed objects. */
  private readonly deposing: readonly StoredInstance[];
  /** The addresses of the orphans that are in. */
  private readonly chosenOrphans = new Set<string>();

  constructor(
    setting: EvaluationSetting,
    private readonly options: Pick<PlanOptions, "targets" | "excludes" | "mode" | "invoke">,
    stored: Iterable<StoredInstance>,
  ) {
    const { graph } = setting;
    const prerequisites = lazy(() => new Prerequisites(setting));
    this.graph = graph;
    this.needed = new Needed(prerequisites);
    this.partial = isPartial(options) || options.invoke !== undefined;
    this.nodes = new Set(options.targets.length > 0 || options.invoke ? [] : graph.nodes);
    const instances = this.partial ? [...stored] : [];
    this.orphans = Orphans.among(graph, instances);
    this.deposing = instances.filter(({ address, deposed }) => address.mode === "managed" && deposed.size > 0);
    if (options.targets.length > 0) this.keepTargets(instances);
    if (options.invoke) this.keepAction(graph.actions.get(formatStatic(options.invoke.action)));
    if (options.excludes.length > 0) {
      this.exclusions = new Exclusions(graph, options.excludes, this.orphans, prerequisites);
      this.dropExcluded(this.exclusions);
    }
    for (const node of this.partial ? this.nodes : []) {
      if (!isNamed(node) && !this.exclusions?.byOrigin.has(node)) continue;
      for (const block of upstreamBlocks(node)) this.readByOrigin.add(block);
    }
  }

  has(node: Node): boolean {
    return this.nodes.has(node);
  }

  /** Takes out a node that is left to a later round. */
  defer(node: Node): void {
    this.nodes.delete(node);
  }

  /** Whether every instance must keep its place in the block's value, so that an index leads where its origin says. */
  keepsAllKeys(node: Node): boolean {
    return this.readByOrigin.has(node);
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
    if (!this.has(node) || this.exclusions?.leavesOut(address, node)) return false;
    if (targets.length === 0 || !this.filtered.has(node)) return true;
    return targets.some((target) => targetContains(target, address)) || this.needed.has(address, node);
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
    const aimedAt = [...stored].filter(({ address }) => targets.some((target) => targetContains(target, address)));
    for (const { provider } of aimedAt) {
      const node = graph.providers.get(providerKey(provider));
      if (node) whole.add(node);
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
    this.needed.takeRecorded(aimedAt);
    this.needed.take([
      ...named.flatMap((node) =>
        targets.filter((target) => namesBlock(target, node.label)).map((target) => [node, patternOf(target)] as const),
      ),
      ...[...whole]
        .filter((node) => isNamed(node) || !this.filtered.has(node))
        .map((node) => [node, EVERY_INSTANCE] as const),
    ]);
    for (const node of [...named, ...whole, ...this.needed.nodes]) nodes.add(node);
    for (const node of this.needed.nodes) if (!whole.has(node)) this.filtered.add(node);
    this.keepOutputs();
  }

  private keepAction(action: ActionNode | undefined): void {
    if (!action) return;
    const callers = readsCaller(action.config) ? callersOf(this.graph, action) : [];
    for (const node of [action, ...callers]) this.nodes.add(node);
    for (const node of this.nodes) for (const { to } of dependenciesOf(node)) this.nodes.add(to);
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

  private dropExcluded(exclusions: Exclusions): void {
    for (const node of this.graph.nodes) {
      if (exclusions.whole.has(node) || (node.kind === "output" && !node.tree.parent)) this.nodes.delete(node);
    }
    for (const orphan of this.orphans.all) if (!exclusions.leavesOutOrphan(orphan)) this.chosenOrphans.add(orphan.id);
    this.keepOutputs();
  }
}
