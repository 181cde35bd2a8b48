import { groupBy } from "../group-by.ts";

/** Indexes into two sequences. One side is undefined for an item that was added or removed. */
export type Pair = readonly [before: number | undefined, after: number | undefined];

/** Above this many cells the table is given up for a greedy match, which is linear and nearly as good. */
const LARGEST_TABLE = 1_000_000;

/** Pairs equal items in order. In each gap, removals come before additions. */
export function align(before: readonly string[], after: readonly string[]): Pair[] {
  const pairs: Pair[] = [];
  let [left, right] = [0, 0];
  const fillTo = (leftEnd: number, rightEnd: number): void => {
    while (left < leftEnd) pairs.push([left++, undefined]);
    while (right < rightEnd) pairs.push([undefined, right++]);
  };
  while (left < before.length && before[left] === after[right]) pairs.push([left++, right++]);
  const start = left;
  let tail = 0;
  while (start + tail < Math.min(before.length, after.length) && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  const [removed, added] = [before.slice(start, before.length - tail), after.slice(start, after.length - tail)];
  const match = removed.length * added.length > LARGEST_TABLE ? greedyMatches : longestMatches;
  for (const [from, to] of match(removed, added)) {
    fillTo(start + from, start + to);
    pairs.push([left++, right++]);
  }
  fillTo(before.length - tail, after.length - tail);
  while (left < before.length) pairs.push([left++, right++]);
  return pairs;
}

function longestMatches(before: readonly string[], after: readonly string[]): [number, number][] {
  const width = after.length + 1;
  const lengths = new Uint32Array((before.length + 1) * width);
  const at = (row: number, column: number): number => lengths[row * width + column] ?? 0;
  for (let row = before.length - 1; row >= 0; row--) {
    for (let column = after.length - 1; column >= 0; column--) {
      lengths[row * width + column] =
        before[row] === after[column]
          ? at(row + 1, column + 1) + 1
          : Math.max(at(row + 1, column), at(row, column + 1));
    }
  }
  const matches: [number, number][] = [];
  for (let row = 0, column = 0; row < before.length && column < after.length; ) {
    if (before[row] === after[column]) matches.push([row++, column++]);
    else if (at(row + 1, column) >= at(row, column + 1)) row++;
    else column++;
  }
  return matches;
}

function greedyMatches(before: readonly string[], after: readonly string[]): [number, number][] {
  const lastBefore = new Map(before.map((item, index) => [item, index]));
  const lastAfter = new Map(after.map((item, index) => [item, index]));
  const matches: [number, number][] = [];
  for (let row = 0, column = 0; row < before.length && column < after.length; ) {
    const aheadInAfter = (lastAfter.get(before[row] ?? "") ?? -1) - column;
    const aheadInBefore = (lastBefore.get(after[column] ?? "") ?? -1) - row;
    if (before[row] === after[column]) matches.push([row++, column++]);
    else if (aheadInAfter < 0 || (aheadInBefore >= 0 && aheadInBefore <= aheadInAfter)) row++;
    else column++;
  }
  return matches;
}

/** Pairs equal items in any order: the old ones in their order, then the new. */
export function alignUnordered(before: readonly string[], after: readonly string[]): Pair[] {
  const unmatched = groupBy(after.keys(), (index) => after[index] ?? "");
  const pairs = before.map((item, index): Pair => [index, unmatched.get(item)?.pop()]);
  const added = [...unmatched.values()].flat().sort((left, right) => left - right);
  return [...pairs, ...added.map((index): Pair => [undefined, index])];
}
