import {
  MAX_COLLECTION_LENGTH,
  MAX_STORED_VALUE_SIZE,
  MAX_VALUE_DEPTH,
  MAX_VALUE_SIZE,
} from "../diagnostics/limits.ts";
import { isInfinite } from "./number.ts";
import { isMapping, isSequence, type Value } from "./value.ts";

const count = (limit: number): string => limit.toLocaleString("en-US");

export function sizeOf(value: Value): number {
  return isSequence(value) || isMapping(value) ? value.size : 0;
}

export function tooManyValues(limit = MAX_VALUE_SIZE): string {
  return `holds more than the limit of ${count(limit)} values, counted at every depth`;
}

/** The limit that a value is past, to follow "This value". Checking costs the same whatever its size. */
export function excessOf(value: Value): string | undefined {
  if (!isSequence(value) && !isMapping(value)) return undefined;
  if (value.depth > MAX_VALUE_DEPTH) return `is nested more than the limit of ${count(MAX_VALUE_DEPTH)} deep`;
  if (value.size > MAX_VALUE_SIZE) return tooManyValues();
  const length = isSequence(value) ? value.items.length : value.entries.size;
  return length > MAX_COLLECTION_LENGTH
    ? `has more than the limit of ${count(MAX_COLLECTION_LENGTH)} elements`
    : undefined;
}

/** Why the state cannot hold a value, to follow "This value". */
export function whyUnstorable(value: Value): string | undefined {
  if (sizeOf(value) > MAX_STORED_VALUE_SIZE) return `${tooManyValues(MAX_STORED_VALUE_SIZE)}. Split it up`;
  return holdsInfinity(value) ? "holds infinity, which the state cannot store. Look for a division by zero" : undefined;
}

function holdsInfinity(value: Value): boolean {
  if (value.kind === "number") return isInfinite(value.value);
  if (isSequence(value)) return value.items.some(holdsInfinity);
  if (isMapping(value)) for (const item of value.entries.values()) if (holdsInfinity(item)) return true;
  return false;
}
