import { type BlockNode, type Edge, isNamed, type Node, type ReferenceGraph } from "../../config/graph/model.ts";
import { type OutlineEdge, withoutImpliedEdges } from "./outline.ts";

export interface BlockOutline {
  readonly blocks: readonly BlockNode[];
  readonly edges: readonly OutlineEdge[];
}

/** The blocks alone: what waits through locals, variables, outputs or providers waits directly here. `only` has labels. */
export function outlineBlocks(graph: ReferenceGraph, only?: ReadonlySet<string>): BlockOutline {
  const blocks = graph.nodes.filter(
    (node): node is BlockNode => node.kind === "block" && (only?.has(node.label) ?? true),
  );
  const numbers = new Map<Node, number>(blocks.map((block, index) => [block, index]));
  const behind = new Map<Node, ReadonlySet<number>>();
  const edges: OutlineEdge[] = [];
  for (const node of graph.nodes) {
    const waits = new Map<number, boolean>();
    for (const edge of node.edges) {
      const whole = isNamed(node) && !waitsForOneInstance(edge);
      for (const from of behind.get(edge.to) ?? []) {
        waits.set(from, (waits.get(from) ?? false) || (whole && blocks[from]?.config.repetition !== undefined));
      }
    }
    const to = numbers.get(node);
    behind.set(node, new Set(to === undefined ? waits.keys() : [to]));
    if (to !== undefined) for (const [from, barrier] of waits) edges.push({ from, to, barrier });
  }
  return { blocks, edges: withoutImpliedEdges(blocks.length, edges) };
}

function waitsForOneInstance({ role, reference }: Edge): boolean {
  if (role === "object" || role === "implied") return true;
  return reference !== undefined && "key" in reference && reference.key !== undefined;
}
