import { listValue, mapValue, NOT_NULL, objectValue, setValue, tupleValue } from "../values/construct.ts";
import { convert } from "../values/convert.ts";
import { withMarks } from "../values/marks.ts";
import { refine } from "../values/refinements.ts";
import { DYNAMIC } from "../values/type.ts";
import { unify } from "../values/unify.ts";
import { isMapping, isSequence, type MappingValue, type SequenceValue, type Value } from "../values/value.ts";

/** The defaults of a type's optional attributes, in a tree of the same shape as the type. */
export interface Defaults {
  /** For an object's own attributes. */
  readonly values?: ReadonlyMap<string, Value>;
  /** Further down an object or a tuple. */
  readonly members?: ReadonlyMap<string | number, Defaults>;
  /** Further down a collection. */
  readonly element?: Defaults;
}

/** Works on the value as it was given, before conversion, and passes over whatever does not have the right shape. */
export function applyDefaults(value: Value, defaults: Defaults): Value {
  if (isSequence(value)) return withMarks(inSequence(value, defaults), value.marks);
  return isMapping(value) ? withMarks(inMapping(value, defaults), value.marks) : value;
}

function inMember(value: Value, key: string | number, defaults: Defaults): Value {
  const inner = defaults.element ?? defaults.members?.get(key);
  return inner ? applyDefaults(value, inner) : value;
}

function inSequence(value: SequenceValue, defaults: Defaults): Value {
  if (value.items.length === 0) return value;
  const items = value.items.map((item, index) => inMember(item, index, defaults));
  const alike = value.kind === "tuple" ? undefined : unified(items);
  return alike ? (value.kind === "set" ? setValue : listValue)(DYNAMIC, alike) : tupleValue(items);
}

function inMapping(value: MappingValue, defaults: Defaults): Value {
  const entries = new Map([...value.entries].map(([key, item]) => [key, inMember(item, key, defaults)]));
  for (const [name, fallback] of defaults.values ?? []) {
    const given = entries.get(name);
    if (!given || given.kind === "null") entries.set(name, inMember(fallback, name, defaults));
    else if (fallback.kind !== "null") entries.set(name, refine(given, NOT_NULL));
  }
  if (entries.size === 0) return value;
  const alike = value.kind === "map" ? unified([...entries.values()]) : undefined;
  if (!alike) return objectValue(entries);
  const keys = [...entries.keys()];
  return mapValue(
    DYNAMIC,
    alike.map((item, index) => [keys[index] ?? "", item]),
  );
}

function unified(items: readonly Value[]): Value[] | undefined {
  const type = unify(items.map((item) => item.type));
  if (!type || type.kind === "dynamic") return undefined;
  const converted = items
    .map((item) => convert(item, type))
    .flatMap((result) => ("value" in result ? [result.value] : []));
  return converted.length === items.length ? converted : undefined;
}
