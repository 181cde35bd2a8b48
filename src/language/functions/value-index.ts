import { equals } from "../../values/equality.ts";
import { formatNumber } from "../../values/number.ts";
import { isMapping, isSequence, isTrue, type Value } from "../../values/value.ts";

/** Below this many items, a scan is cheaper than an index. */
const SCAN_LIMIT = 16;

const indexes = new WeakMap<readonly Value[], Map<string, number[]>>();

/**
 * Where the first item equal to `wanted` is, or -1. All must be wholly known and unmarked. A long list is indexed
 * once, so that a search for each of its elements takes linear time in all.
 */
export function positionOf(items: readonly Value[], wanted: Value): number {
  if (items.length <= SCAN_LIMIT) return items.findIndex((item) => isEqual(item, wanted));
  const candidates = indexOf(items).get(fingerprint(wanted));
  return candidates?.find((position) => isEqual(items[position], wanted)) ?? -1;
}

function indexOf(items: readonly Value[]): Map<string, number[]> {
  const cached = indexes.get(items);
  if (cached) return cached;
  const index = new Map<string, number[]>();
  items.forEach((item, position) => {
    const key = fingerprint(item);
    const positions = index.get(key);
    if (positions) positions.push(position);
    else index.set(key, [position]);
  });
  indexes.set(items, index);
  return index;
}

function isEqual(left: Value | undefined, right: Value): boolean {
  return left !== undefined && isTrue(equals(left, right));
}

/** The same for equal values, and seldom for others. */
function fingerprint(value: Value): string {
  if (value.kind === "string") return value.value;
  if (value.kind === "number") return value.value === 0 ? "0" : formatNumber(value.value);
  if (isSequence(value)) return value.items.map(fingerprint).join();
  return isMapping(value) ? Array.from(value.entries, ([key, item]) => `${key}=${fingerprint(item)}`).join() : "";
}
