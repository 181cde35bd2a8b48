import { normalise, unknownValue } from "./construct.ts";
import { withMarks } from "./marks.ts";
import { compareNumbers, INFINITY, NEGATIVE_INFINITY, type Num, numbersEqual } from "./number.ts";
import { conforms } from "./type-relations.ts";
import { isMapping, isSequence, type Refinements, type Value } from "./value.ts";

export interface Bound {
  readonly value: Num;
  readonly inclusive: boolean;
}

export function isNeverNull(value: Value): boolean {
  return value.kind === "unknown" ? value.refinements?.notNull === true : value.kind !== "null";
}

/** Adds to what is certain about an unknown. Any other value is returned as it is. */
export function refine(value: Value, more: Refinements): Value {
  if (value.kind !== "unknown") return value;
  return withMarks(unknownValue(value.type, { ...value.refinements, ...more }), value.marks);
}

/** The least and greatest length of a collection. The greatest may be Infinity. */
export function lengthBounds(value: Value): readonly [number, number] {
  if (isMapping(value)) return [value.entries.size, value.entries.size];
  if (isSequence(value)) {
    const { length } = value.items;
    return [value.kind === "set" && !value.whollyKnown ? Math.min(length, 1) : length, length];
  }
  const refinements = value.kind === "unknown" ? value.refinements : undefined;
  return [refinements?.minLength ?? 0, refinements?.maxLength ?? Number.POSITIVE_INFINITY];
}

export function lengthRefinements(min: number, max: number): Refinements {
  return { minLength: min, maxLength: Number.isFinite(max) ? max : undefined };
}

export function numberBounds(value: Value): readonly [Bound, Bound] {
  if (value.kind === "number") {
    const exact = { value: value.value, inclusive: true };
    return [exact, exact];
  }
  const refinements = value.kind === "unknown" ? value.refinements : undefined;
  return [
    refinements?.lower ?? { value: NEGATIVE_INFINITY, inclusive: true },
    refinements?.upper ?? { value: INFINITY, inclusive: true },
  ];
}

/** False if the unknown is certain not to become the known value. */
export function mayBecome(unknown: Value, known: Value): boolean {
  if (known.kind === "null") return !isNeverNull(unknown);
  if (!conforms(known.type, unknown.type)) return false;
  if (unknown.kind !== "unknown" || !unknown.refinements) return true;
  if (known.kind === "string") return known.value.startsWith(unknown.refinements.prefix ?? "");
  if (known.kind === "number") {
    const [lower, upper] = numberBounds(unknown);
    return within(known.value, lower, 1) && within(known.value, upper, -1);
  }
  if (!("element" in known.type)) return true;
  const [min, max] = lengthBounds(unknown);
  const [least, most] = lengthBounds(known);
  return most >= min && least <= max;
}

function within(number: Num, bound: Bound, side: number): boolean {
  return compareNumbers(number, bound.value) === side || (bound.inclusive && numbersEqual(number, bound.value));
}

/** The part of a prefix that no following text can change, as a combining accent would change its last letter. */
export function safePrefix(given: string): string {
  const prefix = normalise(given);
  if (/[-_:;/\\,.(){}[\]|?!~ \t@#$%^&*+"']$/.test(prefix)) return prefix;
  if (!/[^ -~]/.test(prefix.slice(-2))) return prefix.slice(0, -1);
  return prefix.slice(0, new Intl.Segmenter().segment(prefix).containing(prefix.length - 1)?.index ?? 0);
}
