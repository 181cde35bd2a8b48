/** A graph whose nodes are numbered from 0. */
export interface OutlineEdge {
  /** The one that is waited for. */
  readonly from: number;
  readonly to: number;
  /** Whether `to` waits for all the instances of `from`, and not only for its own. */
  readonly barrier: boolean;
}

/** Each node after all that it waits for. An edge that closes a cycle is passed over. */
export function waitingOrder(count: number, waitsFor: (node: number) => readonly number[]): number[] {
  const order: number[] = [];
  const seen = new Uint8Array(count);
  for (let root = 0; root < count; root++) {
    if (seen[root]) continue;
    seen[root] = 1;
    const path = [{ node: root, next: 0 }];
    for (let top = path.at(-1); top; top = path.at(-1)) {
      const other = waitsFor(top.node)[top.next++];
      if (other === undefined) {
        order.push(top.node);
        path.pop();
      } else if (!seen[other]) {
        seen[other] = 1;
        path.push({ node: other, next: 0 });
      }
    }
  }
  return order;
}

export function incomingEdges(count: number, edges: readonly OutlineEdge[]): OutlineEdge[][] {
  const incoming = Array.from({ length: count }, (): OutlineEdge[] => []);
  for (const edge of edges) incoming[edge.to]?.push(edge);
  return incoming;
}

/**
 * Drops each edge that a longer way implies.
 * A barrier goes only if that way has one too, behind nothing but `paired` edges: those that match instances one to one.
 */
export function withoutImpliedEdges(
  count: number,
  edges: readonly OutlineEdge[],
  paired: (edge: OutlineEdge) => boolean = () => false,
): OutlineEdge[] {
  const incoming = incomingEdges(count, edges);
  const sources = incoming.map((own) => own.map(({ from }) => from));
  const ancestors: bigint[] = [];
  const behindBarrier: bigint[] = [];
  const partners: bigint[] = [];
  const kept: OutlineEdge[] = [];
  for (const node of waitingOrder(count, (each) => sources[each] ?? [])) {
    let [all, whole] = [0n, 0n];
    for (const edge of incoming[node] ?? []) {
      const matched = partners[edge.from] ?? 0n;
      all |= ancestors[edge.from] ?? 0n;
      whole |= (behindBarrier[edge.from] ?? 0n) | (edge.barrier ? matched : 0n);
      if (paired(edge)) partners[node] = (partners[node] ?? 0n) | matched | (1n << BigInt(edge.from));
    }
    for (const edge of incoming[node] ?? []) {
      const bit = 1n << BigInt(edge.from);
      if (((edge.barrier ? whole : all) & bit) === 0n) kept.push(edge);
      all |= bit;
      if (edge.barrier) whole |= bit;
    }
    ancestors[node] = all;
    behindBarrier[node] = whole;
  }
  return kept;
}
