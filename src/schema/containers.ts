import { listValue, mapValue, NULL, objectOfType, objectValue, setValue, tupleValue } from "../values/construct.ts";
import { withMarks } from "../values/marks.ts";
import type { Type } from "../values/type.ts";
import { typesEqual } from "../values/type-relations.ts";
import { isMapping, isSequence, type MappingValue, type SequenceValue, type Value } from "../values/value.ts";
import type { Nesting } from "./schema.ts";

/** An object's attribute or a map's element. Undefined for anything null, unknown or of another shape. */
export function entryOf(value: Value | undefined, name: string): Value | undefined {
  return value && isMapping(value) ? value.entries.get(name) : undefined;
}

export function elementOf(value: Value | undefined, key: string | number): Value | undefined {
  if (typeof key === "string") return entryOf(value, key);
  return value && isSequence(value) ? value.items[key] : undefined;
}

export function elementsOf(value: Value): Iterable<readonly [string | number, Value]> {
  if (isMapping(value)) return value.entries;
  return isSequence(value) ? value.items.entries() : [];
}

export function isSingle(nesting: Nesting): boolean {
  return nesting === "single" || nesting === "group";
}

/** A sequence of the same kind and marks. A list whose items no longer share a type becomes a tuple. */
function withItems(like: SequenceValue, items: readonly Value[]): Value {
  if (like.type.kind === "tuple") return withMarks(tupleValue(items), like.marks);
  const element = sharedType(items, like.type.element);
  if (like.kind === "set") return withMarks(setValue(element ?? like.type.element, items), like.marks);
  return withMarks(element ? listValue(element, items) : tupleValue(items), like.marks);
}

/** A mapping of the same kind and marks. A map whose elements no longer share a type becomes an object. */
export function withEntries(like: MappingValue, entries: ReadonlyMap<string, Value>): Value {
  if (like.type.kind === "object") {
    const sameNames = entries.size === like.entries.size && [...entries.keys()].every((name) => like.entries.has(name));
    const object = sameNames ? objectOfType(like.type, (name) => entries.get(name) ?? NULL) : objectValue(entries);
    return withMarks(object, like.marks);
  }
  const element = sharedType([...entries.values()], like.type.element);
  return withMarks(element ? mapValue(element, entries) : objectValue(entries), like.marks);
}

/** Rebuilds one level, and gives the value itself when nothing changed. */
export function mapElements(value: Value, change: (element: Value, key: string | number) => Value): Value {
  if (isSequence(value)) {
    const items = value.items.map((item, index) => change(item, index));
    return items.every((item, index) => item === value.items[index]) ? value : withItems(value, items);
  }
  if (!isMapping(value)) return value;
  let entries: Map<string, Value> | undefined;
  value.entries.forEach((element, key) => {
    const changed = change(element, key);
    if (changed === element) return;
    entries ??= new Map(value.entries);
    entries.set(key, changed);
  });
  return entries ? withEntries(value, entries) : value;
}

function sharedType(values: readonly Value[], whenEmpty: Type): Type | undefined {
  const type = values[0]?.type ?? whenEmpty;
  return values.every((value) => typesEqual(value.type, type)) ? type : undefined;
}
