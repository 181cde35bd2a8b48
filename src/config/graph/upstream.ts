import type { BlockNode, Edge, Node } from "./model.ts";

const cache = new WeakMap<Node, ReadonlySet<BlockNode>>();

/** Every block that a node waits for, directly or not. */
export function upstreamBlocks(node: Node): ReadonlySet<BlockNode> {
  // A work list, because a chain of references can be longer than the call stack.
  const pending = [node];
  for (let at = pending.at(-1); at; at = pending.at(-1)) {
    const missing = cache.has(at) ? [] : at.edges.filter((edge) => !cache.has(edge.to));
    for (const edge of missing) pending.push(edge.to);
    if (missing.length > 0) continue;
    if (!cache.has(at)) cache.set(at, blocksBehind(at.edges));
    pending.pop();
  }
  return cache.get(node) ?? new Set();
}

/** The blocks at the ends of these edges, and all that those wait for. */
export function blocksBehind(edges: readonly Edge[]): Set<BlockNode> {
  const found = new Set<BlockNode>();
  for (const to of new Set(edges.map((edge) => edge.to))) {
    if (to.kind === "block") found.add(to);
    for (const block of cache.get(to) ?? upstreamBlocks(to)) found.add(block);
  }
  return found;
}

/** The blocks that these edges reach without passing through another block. */
export function nearestBlocks(edges: readonly Edge[]): Set<BlockNode> {
  const found = new Set<BlockNode>();
  const reached = new Set(edges.map((edge) => edge.to));
  for (const node of reached) {
    if (node.kind === "block") found.add(node);
    else for (const edge of node.edges) reached.add(edge.to);
  }
  return found;
}

/** As a state's `dependencies` lists them. A check has no place in state. */
export function storedLabels(blocks: Iterable<BlockNode>): string[] {
  return [...blocks]
    .filter((block) => block.config.mode !== "verify")
    .map((block) => block.label)
    .sort();
}

const labelCache = new WeakMap<Node, readonly string[]>();

export function storedDependencies(node: Node): readonly string[] {
  const labels = labelCache.get(node) ?? storedLabels(upstreamBlocks(node));
  labelCache.set(node, labels);
  return labels;
}

const awaitedCache = new WeakMap<Node, ReadonlySet<BlockNode>>();

/** Like `upstreamBlocks`, without the runs that are there only because a check would rather see their result. */
export function referredBlocks(node: Node): ReadonlySet<BlockNode> {
  let blocks = awaitedCache.get(node);
  if (!blocks) {
    const reached = new Set([node]);
    for (const { edges } of reached) for (const { to, role } of edges) if (role !== "implied") reached.add(to);
    reached.delete(node);
    blocks = new Set([...reached].filter((found) => found.kind === "block"));
    awaitedCache.set(node, blocks);
  }
  return blocks;
}
