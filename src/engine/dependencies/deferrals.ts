import { formatInstance, formatStatic } from "../../addresses/address.ts";
import type { Node, ReferenceGraph } from "../../config/graph/model.ts";
import type { StoredInstance } from "../../state/model.ts";
import type { DeferralCause, EarlierRounds } from "../model/deferral.ts";
import type { Orphans } from "./orphans.ts";
import type { Selection } from "./selection.ts";

export type Cause = DeferralCause & {
  /** The labels of the blocks that must be applied for the cause to go away. */
  readonly needs: ReadonlySet<string>;
};

/**
 * What one plan has decided to defer. Some of that comes to light only after the block has been planned. The plan is
 * then made again from the start, with these decisions.
 */
export class DeferralDecisions {
  /** By the label of the node that each one defers. */
  readonly causes = new Map<string, Cause>();
  /** The ends that wait, by an object's `objectKey` or a record's salt. */
  readonly postponed = new Map<string, Cause>();
  /** The gates that a rollout needs now, though runs on their machines are deferred. */
  readonly keptGates = new Set<string>();
  /** The plan that is being made goes against a decision. */
  outdated = false;
}

/** What this round leaves to later ones, and what earlier ones have settled. */
export class Deferrals {
  /** A node's own cause comes first. */
  readonly nodes = new Map<Node, readonly Cause[]>();
  private readonly orphans: ReadonlyMap<string, readonly Node[]>;

  constructor(
    readonly decisions: DeferralDecisions,
    private readonly earlier: EarlierRounds | undefined,
    private readonly graph: ReferenceGraph,
    private readonly selection: Selection,
    orphans: Orphans,
  ) {
    this.orphans = new Map(orphans.all.map(({ id, waitsFor }) => [id, waitsFor]));
  }

  has(node: Node | undefined): boolean {
    return node !== undefined && this.nodes.has(node);
  }

  /** Whether an earlier round of this apply has planned and applied the node. */
  isSettled(node: Node): boolean {
    return this.earlier !== undefined && !this.earlier.unplanned.has(node.label);
  }

  /** Defers the node if that was decided, or if it depends on something deferred. Ask in the order of the graph. */
  follow(node: Node): boolean {
    const { causes, keptGates } = this.decisions;
    if (causes.size === 0) return false;
    const edges = keptGates.has(node.label) ? node.edges.filter(({ role }) => role !== "implied") : node.edges;
    const own = causes.get(node.label);
    const all = new Set([...(own ? [own] : []), ...edges.flatMap(({ to }) => this.nodes.get(to) ?? [])]);
    if (all.size === 0) return false;
    this.nodes.set(node, [...all]);
    this.selection.defer(node);
    return true;
  }

  /** For a node of which nothing is in the plan yet. */
  defer(node: Node, cause: Cause): void {
    this.decisions.causes.set(node.label, cause);
    this.follow(node);
  }

  /** For a node that has been planned, or that others have been planned with. */
  retract(node: Node, cause: Cause): void {
    if (this.decisions.causes.has(node.label)) return;
    this.decisions.causes.set(node.label, cause);
    this.decisions.outdated = true;
  }

  /** The deferred node that keeps an instance out of this round: its block or, if that is gone, its provider or module. */
  keeperOf({ address }: Pick<StoredInstance, "address">): Node | undefined {
    if (this.nodes.size === 0) return undefined;
    const block = this.graph.blocks.get(formatStatic(address));
    return (block ? [block] : this.orphans.get(formatInstance(address)))?.find((node) => this.nodes.has(node));
  }

  /** The cause for something that has to go with a deferred node. */
  heldFor(holder: Node): Cause {
    const causes = this.nodes.get(holder) ?? [];
    const needs = new Set(causes.flatMap((cause) => [...cause.needs]));
    for (const label of needs) for (const further of this.decisions.causes.get(label)?.needs ?? []) needs.add(further);
    const waitsFor = [...new Set(causes.flatMap((cause) => cause.waitsFor))];
    return { kind: "held", subject: labelOf(holder), waitsFor, needs };
  }
}

/** As the user writes it. */
export function labelOf(node: Node): string {
  return node.kind === "expand" ? node.label.slice(0, -" (expand)".length) : node.label;
}
