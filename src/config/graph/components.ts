/**
 * Tarjan's strongly connected components, without recursion. Gives each vertex its component's number;
 * a component's number is higher than that of every component it can reach.
 */
export function components(size: number, successors: (vertex: number) => readonly number[]): Int32Array {
  const component = new Int32Array(size).fill(-1);
  const entered = new Int32Array(size);
  const low = new Int32Array(size);
  const open: number[] = [];
  let clock = 0;
  let found = 0;
  const enter = (vertex: number): { vertex: number; next: readonly number[]; at: number } => {
    entered[vertex] = low[vertex] = ++clock;
    open.push(vertex);
    return { vertex, next: successors(vertex), at: 0 };
  };
  const lower = (vertex: number, to: number | undefined): void => {
    low[vertex] = Math.min(low[vertex] ?? 0, to ?? 0);
  };
  for (let root = 0; root < size; root++) {
    if (entered[root] !== 0) continue;
    const path = [enter(root)];
    for (let frame = path.at(-1); frame; frame = path.at(-1)) {
      const next = frame.next[frame.at++];
      if (next !== undefined) {
        if (entered[next] === 0) path.push(enter(next));
        else if (component[next] === -1) lower(frame.vertex, entered[next]);
        continue;
      }
      path.pop();
      const parent = path.at(-1);
      if (parent) lower(parent.vertex, low[frame.vertex]);
      if (low[frame.vertex] !== entered[frame.vertex]) continue;
      for (const member of open.splice(open.lastIndexOf(frame.vertex))) component[member] = found;
      found++;
    }
  }
  return component;
}

/** The shortest way of at least one step, with both ends, or undefined. */
export function shortestPath<T>(from: T, to: T, successors: (vertex: T) => Iterable<T>): T[] | undefined {
  const cameFrom = new Map<T, T>();
  const queue = [from];
  for (const vertex of queue) {
    for (const next of successors(vertex)) {
      if (next === to) {
        const path = [to];
        for (let at: T | undefined = vertex; at !== undefined; at = cameFrom.get(at)) path.push(at);
        return path.reverse();
      }
      if (next === from || cameFrom.has(next)) continue;
      cameFrom.set(next, vertex);
      queue.push(next);
    }
  }
  return undefined;
}
