import type { BlockNode, Edge } from "../../config/graph/model.ts";
import { upstreamBlocks } from "../../config/graph/upstream.ts";
import { isMapping, type Value } from "../../values/value.ts";
import type { Cause } from "../dependencies/deferrals.ts";
import type { Planning } from "../dependencies/planning.ts";

export type Awaited = Pick<Cause, "waitsFor" | "needs">;

export function isDeferring({ options }: Planning): boolean {
  return options.defer && options.mode === "normal";
}

/** Whether the block has a value that is unknown now, and that this round's apply can make known. */
function becomesKnown(planning: Planning, node: BlockNode, attribute: string | undefined): boolean {
  const read = (value: Value): Value => (attribute && isMapping(value) && value.entries.get(attribute)) || value;
  if (node.config.mode !== "ephemeral")
    return planning.draft.pending.get(node.label)?.some(({ after }) => !read(after).whollyKnown) ?? false;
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
    const attribute = reference?.kind === "block" ? reference.attribute : undefined;
    if (to.kind === "block" && becomesKnown(planning, to, attribute)) {
      values.add(attribute ? `${to.label}.${attribute}` : to.label);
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
