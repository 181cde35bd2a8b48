import { formatStatic, type InstanceAddress, type Target, targetContains } from "../../addresses/address.ts";
import { type BlockNode, isNamed, modulePrefix, type Node, type ReferenceGraph } from "../../config/graph/model.ts";
import { providerKey } from "../../config/graph/nodes.ts";
import { upstreamBlocks } from "../../config/graph/upstream.ts";
import type { StoredInstance } from "../../state/model.ts";
import { rolloutOf } from "../block-config.ts";
import type { PlanOptions } from "./model.ts";

export function namesBlock(target: Target, label: string): boolean {
  if (target.kind === "block") return formatStatic(target) === label;
  return label.startsWith(target.module.map((step) => `module.${step.name}.`).join(""));
}

/** Whether `-target` and `-exclude` let an address in by name, whatever depends on what. */
export function isCovered({ targets, excludes }: PlanOptions, address: InstanceAddress): boolean {
  const names = (target: Target): boolean => targetContains(target, address);
  return (targets.length === 0 || targets.some(names)) && !excludes.some(names);
}

function hasKeys(target: Target): boolean {
  return target.module.some((step) => step.key !== undefined) || (target.kind === "block" && target.key !== undefined);
}

function gateOf(graph: ReferenceGraph, node: BlockNode): BlockNode | undefined {
  const gate = rolloutOf(node)?.gate;
  return gate && graph.blocks.get(`${modulePrefix(node.tree)}verify.${gate.name}`);
}

/** What `-target` and `-exclude` leave of a configuration and its state. */
export class Selection {
  readonly partial: boolean;
  private readonly nodes: Set<Node>;
  /** Blocks of which only the named instances are in. */
  private readonly filtered = new Set<Node>();

  constructor(
    private readonly graph: ReferenceGraph,
    private readonly options: Pick<PlanOptions, "targets" | "excludes" | "mode">,
    stored: Iterable<StoredInstance>,
  ) {
    this.partial = options.targets.length + options.excludes.length > 0;
    this.nodes = new Set(options.targets.length > 0 ? [] : graph.nodes);
    if (options.targets.length > 0) this.keepTargets(stored);
    if (options.excludes.length > 0) this.dropExcluded();
  }

  has(node: Node): boolean {
    return this.nodes.has(node);
  }

  /** `dependencies` are those in state, for an instance whose block is gone. */
  includes(address: InstanceAddress, node: Node | undefined, dependencies: readonly string[] = []): boolean {
    if (!this.partial) return true;
    const { targets, excludes } = this.options;
    if (excludes.some((target) => targetContains(target, address))) return false;
    if (node ? !this.has(node) : dependencies.some((label) => excludes.some((target) => namesBlock(target, label))))
      return false;
    const named = targets.length > 0 && (!node || this.filtered.has(node));
    return !named || targets.some((target) => targetContains(target, address));
  }

  private keepTargets(stored: Iterable<StoredInstance>): void {
    const { graph, nodes } = this;
    const { targets } = this.options;
    const named = [...graph.blocks.values()].filter((node) => targets.some((target) => namesBlock(target, node.label)));
    const needed = new Set<Node>();
    const need = (node: Node): void => {
      for (const edge of [...node.edges, ...node.lowered])
        if (edge.role !== "implied" && edge.to !== node) needed.add(edge.to);
      const gate = node.kind === "block" && gateOf(graph, node);
      if (gate) needed.add(gate);
    };
    for (const node of named) need(node);
    for (const { address, provider } of stored) {
      const node = graph.providers.get(providerKey(provider));
      if (node && targets.some((target) => targetContains(target, address))) needed.add(node);
    }
    for (const node of needed) need(node);
    for (const node of [...named, ...needed]) nodes.add(node);
    // Runs and checks need the objects that they belong to, and those that they read.
    const forNamed = new Set([...nodes].filter(isNamed).flatMap((node) => [...upstreamBlocks(node)]));
    for (const node of named) if (!forNamed.has(node)) this.filtered.add(node);
    this.keepOutputs();
  }

  /** A root output is planned along with the resources that it reads, if all of them are. */
  private keepOutputs(): void {
    const { graph, nodes } = this;
    const outputs = graph.nodes.filter((node) => {
      const blocks = node.kind === "output" && !node.tree.parent ? [...upstreamBlocks(node)] : [];
      return blocks.length > 0 && blocks.every((block) => nodes.has(block));
    });
    const forOutputs = new Set<Node>(outputs);
    for (const node of forOutputs) {
      nodes.add(node);
      if (node.kind !== "block") for (const edge of node.edges) forOutputs.add(edge.to);
    }
  }

  private dropExcluded(): void {
    const { excludes } = this.options;
    const excluded = new Set<Node>();
    for (const node of this.graph.nodes) {
      const naming = node.kind === "block" ? excludes.filter((target) => namesBlock(target, node.label)) : [];
      const follows = node.edges.some((edge) => edge.role !== "implied" && excluded.has(edge.to));
      if (naming.length > 0 || follows) excluded.add(node);
      const isRootOutput = node.kind === "output" && !node.tree.parent;
      if (follows || isRootOutput || naming.some((target) => !hasKeys(target))) this.nodes.delete(node);
    }
    this.keepOutputs();
  }
}
