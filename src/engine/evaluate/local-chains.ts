import type { Node, ReferenceGraph } from "../../config/graph/model.ts";
import type { LocalConfig } from "../../config/model.ts";

/** So many locals that refer to one another fit on the call stack with ease. */
const STRIDE = 40;

interface Link {
  readonly depth: number;
  /** The nearest local below it in its longest chain whose depth is a multiple of the stride. */
  readonly below: LocalConfig | undefined;
}

const chains = new WeakMap<ReferenceGraph, ReadonlyMap<LocalConfig, Link>>();

/** For a local far down a long chain: some earlier ones to work out first, in order, to keep the call stack short. */
export function earlierLocals(graph: ReferenceGraph, local: LocalConfig): LocalConfig[] {
  const links = chains.get(graph) ?? linksOf(graph.nodes);
  chains.set(graph, links);
  const link = links.get(local);
  const earlier: LocalConfig[] = [];
  if (!link || link.depth % STRIDE !== 0) return earlier;
  for (let next = link.below; next; next = links.get(next)?.below) earlier.push(next);
  return earlier.reverse();
}

/** The nodes come after those that they refer to. */
function linksOf(nodes: readonly Node[]): Map<LocalConfig, Link> {
  const links = new Map<LocalConfig, Link>();
  for (const node of nodes) {
    if (node.kind !== "local") continue;
    let longest: Link = { depth: 1, below: undefined };
    for (const { to } of node.edges) {
      const link = to.kind === "local" && to.tree === node.tree ? links.get(to.config) : undefined;
      if (to.kind === "local" && link && link.depth >= longest.depth)
        longest = { depth: link.depth + 1, below: link.depth % STRIDE === 0 ? to.config : link.below };
    }
    links.set(node.config, longest);
  }
  return links;
}
