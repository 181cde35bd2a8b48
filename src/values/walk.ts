import { listValue, mapValue, nullValue, objectValue, setValue, tupleValue } from "./construct.ts";
import { withMarks } from "./marks.ts";
import { isMapping, isSequence, type Value } from "./value.ts";

/** Rebuilds a value from the leaves up. What `change` leaves alone is shared, and containers keep their marks. */
export function transform(value: Value, change: (value: Value) => Value): Value {
  return change(mapChildren(value, (item) => transform(item, change)));
}

export function unknownAsNull(value: Value): Value {
  if (value.whollyKnown) return value;
  return value.kind === "unknown" ? withMarks(nullValue(value.type), value.marks) : mapChildren(value, unknownAsNull);
}

/** The same container around changed children. */
function mapChildren(value: Value, change: (item: Value) => Value): Value {
  if (isSequence(value)) {
    const items = value.items.map((item) => change(item));
    if (items.every((item, index) => item === value.items[index])) return value;
    if (value.type.kind === "tuple") return withMarks(tupleValue(items), value.marks);
    return withMarks((value.kind === "set" ? setValue : listValue)(value.type.element, items), value.marks);
  }
  if (!isMapping(value)) return value;
  const entries = [...value.entries].map(([key, item]) => [key, change(item)] as const);
  if (entries.every(([key, item]) => item === value.entries.get(key))) return value;
  return withMarks(
    value.type.kind === "object" ? objectValue(entries) : mapValue(value.type.element, entries),
    value.marks,
  );
}
