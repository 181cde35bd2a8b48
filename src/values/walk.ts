import { listValue, mapValue, nullValue, objectValue, setValue, tupleValue } from "./construct.ts";
import { attributeStep, indexStep, withMarks } from "./marks.ts";
import { isMapping, isSequence, type Path, type PathStep, type Value } from "./value.ts";

/** Rebuilds a value from the leaves up. What `change` leaves alone is shared, and containers keep their marks. */
export function transform(value: Value, change: (value: Value, path: Path) => Value): Value {
  const visit = (inner: Value, path: Path): Value =>
    change(
      mapChildren(inner, (item, key) => visit(item, [...path, stepTo(inner, item, key)])),
      path,
    );
  return visit(value, []);
}

function stepTo(parent: Value, item: Value, key: string | number): PathStep {
  if (parent.kind === "set") return { kind: "index", key: item };
  return parent.kind === "object" ? attributeStep(String(key)) : indexStep(key);
}

export function unknownAsNull(value: Value): Value {
  if (value.whollyKnown) return value;
  return value.kind === "unknown" ? withMarks(nullValue(value.type), value.marks) : mapChildren(value, unknownAsNull);
}

/** The same container around changed children. */
export function mapChildren(value: Value, change: (item: Value, key: string | number) => Value): Value {
  if (isSequence(value)) {
    const items = value.items.map((item, index) => change(item, index));
    if (items.every((item, index) => item === value.items[index])) return value;
    if (value.type.kind === "tuple") return withMarks(tupleValue(items), value.marks);
    return withMarks((value.kind === "set" ? setValue : listValue)(value.type.element, items), value.marks);
  }
  if (!isMapping(value)) return value;
  const entries = [...value.entries].map(([key, item]) => [key, change(item, key)] as const);
  if (entries.every(([key, item]) => item === value.entries.get(key))) return value;
  return withMarks(
    value.type.kind === "object" ? objectValue(entries) : mapValue(value.type.element, entries),
    value.marks,
  );
}
