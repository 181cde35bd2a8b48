import { formatName } from "../../addresses/address.ts";
import { type BlockNode, type Edge, modulePrefix } from "../../config/graph/model.ts";
import { upstreamBlocks } from "../../config/graph/upstream.ts";
import type { Cause } from "../dependencies/deferrals.ts";
import type { Planning } from "../dependencies/planning.ts";

export type Awaited = Pick<Cause, "waitsFor" | "needs">;

export function isDeferring({ options }: Planning): boolean {
  return options.defer && options.mode === "normal";
}

/** Whether the block has a value that is unknown now, and that this round's apply can make known. */
export function becomesKnown(planning: Planning, node: BlockNode): boolean {
  if (node.config.mode !== "ephemeral")
    return planning.draft.pending.get(node.label)?.some(({ after }) => !after.whollyKnown) ?? false;
  return isUnopened(planning, node) && [...upstreamBlocks(node)].some(({ label }) => planning.draft.pending.has(label));
}

/** An ephemeral resource that could not be opened has a value that is not wholly known. */
export function isUnopened({ evaluator }: Planning, node: BlockNode): boolean {
  return evaluator.blocksOf(node).some((block) => !block.whole().whollyKnown);
}

/** The values behind these references that this round makes known. Undefined if there is none. */
export function awaitedValues(planning: Planning, edges: readonly Edge[]): Awaited | undefined {
  const values = new Set<string>();
  const blocks = new Set<BlockNode>();
  const reached = new Set(edges);
  for (const { to, role, reference } of reached) {
    if (role === "order") continue;
    if (to.kind === "block" && becomesKnown(planning, to)) {
      const attribute = reference?.kind === "block" && reference.attribute ? `.${reference.attribute}` : "";
      values.add(modulePrefix(to.tree) + formatName(to.config) + attribute);
      blocks.add(to);
    }
    // A module as a value is its outputs.
    const further = to.edges.filter((edge) => to.kind !== "contents" || edge.to.kind === "output");
    if (to.kind !== "block") for (const edge of further) reached.add(edge);
  }
  return blocks.size > 0 ? { waitsFor: [...values].sort(), needs: withUpstream(blocks) } : undefined;
}

export function withUpstream(blocks: Iterable<BlockNode>): Set<string> {
  return new Set([...blocks].flatMap((block) => [block, ...upstreamBlocks(block)]).map(({ label }) => label));
}
