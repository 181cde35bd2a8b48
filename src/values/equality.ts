import { boolValue, NOT_NULL, unknownValue } from "./construct.ts";
import { identical } from "./identical.ts";
import { withMarks } from "./marks.ts";
import { mayBecome } from "./refinements.ts";
import { BOOL } from "./type.ts";
import { conforms, hasDynamicTypes, typesEqual } from "./type-relations.ts";
import { isMapping, isSequence, type SequenceValue, type Value } from "./value.ts";

export { identical };

/** The `==` operator. The result has the marks of everything in both operands. */
export function equals(a: Value, b: Value): Value {
  const verdict = compare(a, b);
  const result = verdict === undefined ? unknownValue(BOOL, NOT_NULL) : boolValue(verdict);
  return withMarks(result, a.deepMarks | b.deepMarks);
}

/** Undefined when it depends on an unknown. */
function compare(a: Value, b: Value): boolean | undefined {
  if (a.kind === "unknown") return b.kind === "unknown" ? undefined : compareToUnknown(b, a);
  if (b.kind === "unknown") return compareToUnknown(a, b);
  if (a.kind === "null" || b.kind === "null") return a.kind === b.kind;
  if (a.whollyKnown && b.whollyKnown) return identical(a, b);
  if (hasUnknownType(a) || hasUnknownType(b)) {
    return conforms(a.type, b.type) || conforms(b.type, a.type) ? undefined : false;
  }
  if (!typesEqual(a.type, b.type)) return false;
  if (isSequence(a) && isSequence(b)) {
    if (a.kind === "set") return compareSets(a, b);
    return a.items.length === b.items.length && comparePairs(a.items.entries(), (index) => b.items[index]);
  }
  return (
    isMapping(a) &&
    isMapping(b) &&
    a.entries.size === b.entries.size &&
    comparePairs(a.entries, (key) => b.entries.get(key))
  );
}

function compareToUnknown(known: Value, unknown: Value): false | undefined {
  if (!mayBecome(unknown, known)) return false;
  return known.kind === "null" || hasDynamicTypes(unknown.type) || typesEqual(known.type, unknown.type)
    ? undefined
    : false;
}

function comparePairs<Key>(
  items: Iterable<[Key, Value]>,
  partner: (key: Key) => Value | undefined,
): boolean | undefined {
  for (const [key, item] of items) {
    const other = partner(key);
    const verdict = other ? compare(item, other) : false;
    if (verdict !== true) return verdict;
  }
  return true;
}

/** At least one of the sets holds an unknown. Terraform finds no match for an item that is only partly known. */
function compareSets(a: SequenceValue, b: SequenceValue): false | undefined {
  return [...a.items, ...b.items].some((item) => item.kind === "unknown") ? undefined : false;
}

function hasUnknownType(value: Value): boolean {
  if (value.whollyKnown) return false;
  if (isSequence(value)) return value.items.some(hasUnknownType);
  return isMapping(value) ? [...value.entries.values()].some(hasUnknownType) : hasDynamicTypes(value.type);
}
