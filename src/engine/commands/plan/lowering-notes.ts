import type { BlockNode } from "../../../config/graph/model.ts";
import { nearestBlocks } from "../../../config/graph/upstream.ts";
import type { Planning } from "../../dependencies/planning.ts";
import { isTerraformOrder } from "../../dependencies/written-keys.ts";
import { provisionsOnCreate, resourceConfig } from "../../model/block-config.ts";

/** Says which waits were lowered from ready to created. */
export function loweringNotes({ draft, session }: Planning): string[] {
  const provisions = (node: BlockNode): boolean =>
    provisionsOnCreate(resourceConfig(node)) &&
    (draft.pending.get(node.label) ?? []).some((change) => change.action !== "delete");
  return [...session.graph.blocks.values()]
    .filter((node) => node.lowered.length > 0 && !isTerraformOrder(node) && provisions(node))
    .map((node) => {
      const needed = Array.from(nearestBlocks(node.lowered), (block) =>
        block === node ? "its other instances" : block.label,
      );
      return `The provisioners of ${node.label} need ${needed.join(" and ")}, so those wait only until ${node.label} is created, not until it is ready.`;
    });
}
