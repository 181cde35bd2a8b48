import { formatInstance, type InstanceAddress, type Target, targetContains } from "../../addresses/address.ts";
import { type BlockNode, isNamed, modulePrefix, type Node, type ReferenceGraph } from "../../config/graph/model.ts";
import type { ModuleInstance } from "../evaluate/module-instance.ts";
import { type Origin, type Origins, summarising } from "../evaluate/origins/origins.ts";
import { hasRollouts } from "../model/block-config.ts";
import { memo } from "../model/maps.ts";
import {
  blocksMatching,
  EVERY_INSTANCE,
  type InstancePattern,
  isGone,
  matchesAll,
  patternOf,
} from "./instance-pattern.ts";
import type { Orphan, Orphans } from "./orphans.ts";
import type { Prerequisites } from "./prerequisites.ts";
import { namesBlock } from "./targets.ts";

/**
 * What `-exclude` leaves out. As in OpenTofu, a resource is left out as a whole if it depends on any instance that is.
 * Runs and checks are left out one by one, by origin, and so are resources in a configuration with a rollout.
 */
export class Exclusions {
  /** Nodes of which nothing is planned. */
  readonly whole = new Set<Node>();
  /** Blocks that are decided instance by instance. */
  readonly byOrigin = new Set<Node>();
  /** Nodes of which something is left out. */
  private readonly touched = new Set<Node>();
  private readonly verdicts = new Map<string, boolean>();
  private readonly modules = new Map<ModuleInstance, boolean>();
  private readonly needsExcluded: (origins: Origins) => boolean = summarising(
    (origin, parts) => parts.includes(true) || (origin !== undefined && this.isOriginLeftOut(origin)),
  );

  constructor(
    private readonly graph: ReferenceGraph,
    private readonly excludes: readonly Target[],
    orphans: Orphans,
    private readonly prerequisites: () => Prerequisites,
  ) {
    const narrowsResources = hasRollouts(graph);
    for (const node of graph.nodes) {
      const named = node.kind === "block" ? excludes.filter((target) => namesBlock(target, node.label)) : [];
      const follows =
        node.edges.some(({ role, to }) => role !== "implied" && this.touched.has(to)) ||
        orphans.within(node).some((orphan) => this.leavesOutOrphan(orphan));
      if (named.length > 0) this.touched.add(node);
      const narrows = follows && node.kind === "block" && (isNamed(node) || narrowsResources) && this.canNarrow(node);
      if (named.map(patternOf).some(matchesAll) || (follows && !narrows)) {
        this.whole.add(node);
        this.touched.add(node);
      } else if (narrows) {
        this.byOrigin.add(node);
        if (this.leavesOutAny(node, EVERY_INSTANCE)) this.touched.add(node);
      }
    }
  }

  leavesOut(address: InstanceAddress, node: Node): boolean {
    if (this.whole.has(node) || this.names(address)) return true;
    if (!this.byOrigin.has(node)) return false;
    return memo(this.verdicts, formatInstance(address), () => {
      const block = this.prerequisites().evaluator.blockAt(address);
      const { shape, members } = block?.expansion() ?? {};
      const exists = shape === "unknown" || (members?.has(address.key) && !isGone(block?.module));
      // The record of a run that is going away says what it needed. Nothing says so of a resource.
      if (!block || !exists) return address.mode !== "provisioner";
      return this.needsExcluded(this.prerequisites().of({ block, key: address.key }));
    });
  }

  leavesOutOrphan({ address, waitsFor }: Orphan): boolean {
    return this.names(address) || waitsFor.some((node) => this.touched.has(node));
  }

  private names(address: InstanceAddress): boolean {
    return this.excludes.some((target) => targetContains(target, address));
  }

  /** False if the block's provider, its module's instances or its own keys may hang on what is left out. */
  private canNarrow(node: BlockNode): boolean {
    if (node.provider && this.touched.has(node.provider.node)) return false;
    const { attachment, edges } = node;
    const blocks = blocksMatching(this.prerequisites().evaluator, node, EVERY_INSTANCE);
    if (!blocks && edges.some(({ role, to }) => role === "structure" && this.touched.has(to))) return false;
    if (blocks?.every((block) => block.expansion().shape !== "unknown")) return true;
    const deciding = edges.filter(({ role, expression }) =>
      attachment?.kind === "objects" && !attachment.call
        ? expression === attachment.expression
        : role === "object" || expression === node.config.repetition?.expression,
    );
    return !deciding.some(({ role, to }) =>
      role === "object" && to.kind !== "expand" ? to.kind === "block" && this.whole.has(to) : this.touched.has(to),
    );
  }

  private leavesOutAny(node: BlockNode, pattern: InstancePattern): boolean {
    const blocks = blocksMatching(this.prerequisites().evaluator, node, pattern);
    if (!blocks || blocks.some((block) => block.expansion().shape === "unknown")) return true;
    return blocks.some((block) =>
      [...block.expansion().members.keys()].some((key) => this.leavesOut(block.instance(key), node)),
    );
  }

  private isOriginLeftOut(origin: Origin): boolean {
    if (origin.kind === "instance") return this.leavesOut(origin.block.instance(origin.key), origin.block.node);
    if (origin.kind === "unexpanded") {
      const { owner } = origin;
      return "node" in owner ? this.touched.has(owner.node) : this.touchedIn(modulePrefix(owner.tree)).length > 0;
    }
    const { module, output } = origin;
    const pattern = { module: module.path, key: undefined };
    const isTouched = (): boolean =>
      this.touchedIn(modulePrefix(module.tree)).some((node) => this.leavesOutAny(node, pattern));
    return (
      this.needsExcluded(this.prerequisites().behind(origin)) || (!output && memo(this.modules, module, isTouched))
    );
  }

  private touchedIn(prefix: string): BlockNode[] {
    return [...this.graph.blocks.values()].filter((node) => node.label.startsWith(prefix) && this.touched.has(node));
  }
}
