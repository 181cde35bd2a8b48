import { numberValue, unknownValue } from "../../values/construct.ts";
import { fromBigInt } from "../../values/number.ts";
import { NUMBER } from "../../values/type.ts";
import { isMapping, isSequence, type Value } from "../../values/value.ts";
import { countGraphemes } from "./graphemes.ts";

export interface LengthRange {
  readonly min: number;
  readonly max: number | undefined;
}

/** What is certain about the length of a string, collection, tuple or object, known or not. */
export function lengthRange(value: Value): LengthRange {
  if (value.kind === "unknown") {
    const { type, refinements } = value;
    if (type.kind === "tuple") return exactly(type.elements.length);
    if (type.kind === "object") return exactly(type.attributes.size);
    if (type.kind === "string") return { min: countGraphemes(refinements?.prefix ?? ""), max: undefined };
    return { min: refinements?.minLength ?? 0, max: refinements?.maxLength };
  }
  // The unknown elements of a set may turn out to be equal.
  if (value.kind === "set" && !value.whollyKnown) return { min: 1, max: value.items.length };
  if (isSequence(value)) return exactly(value.items.length);
  if (isMapping(value)) return exactly(value.entries.size);
  return exactly(value.kind === "string" ? countGraphemes(value.value) : 0);
}

export function hasKnownLength(value: Value): boolean {
  const { min, max } = lengthRange(value);
  return min === max;
}

export function lengthValue(value: Value): Value {
  if (value.type.kind === "dynamic") return unknownValue(NUMBER);
  const { min, max } = lengthRange(value);
  if (min === max) return numberValue(min);
  const upper = max ?? (value.type.kind === "string" ? undefined : fromBigInt(2n ** 63n - 1n));
  return unknownValue(NUMBER, {
    notNull: true,
    lower: { value: min, inclusive: true },
    upper: upper === undefined ? undefined : { value: upper, inclusive: true },
  });
}

function exactly(length: number): LengthRange {
  return { min: length, max: length };
}
