import { unmarkDeep, withMarks } from "./marks.ts";
import { type Num, numbersEqual } from "./number.ts";
import { distinctInOrder } from "./set-order.ts";
import { BOOL, DYNAMIC, NUMBER, type ObjectType, STRING, sortedMap, type Type } from "./type.ts";
import { typesEqual } from "./type-relations.ts";
import type { BoolValue, MappingValue, NumberValue, Refinements, SequenceValue, StringValue, Value } from "./value.ts";

type Entries = Iterable<readonly [string, Value]>;

const LONGEST_SPELLED_OUT = 1_000_000;

export const TRUE: BoolValue = { kind: "bool", type: BOOL, marks: 0, deepMarks: 0, whollyKnown: true, value: true };
export const FALSE: BoolValue = { kind: "bool", type: BOOL, marks: 0, deepMarks: 0, whollyKnown: true, value: false };
export const NULL: Value = nullValue(DYNAMIC);
export const UNKNOWN: Value = unknownValue(DYNAMIC);
export const NOT_NULL: Refinements = { notNull: true };

/** Nothing below U+0300 changes under NFC, which spares almost every string the cost. */
export function normalise(text: string): string {
  return /[\u0300-\uffff]/.test(text) ? text.normalize("NFC") : text;
}

export function stringValue(text: string): StringValue {
  return { kind: "string", type: STRING, marks: 0, deepMarks: 0, whollyKnown: true, value: normalise(text) };
}

export function numberValue(value: Num): NumberValue {
  return { kind: "number", type: NUMBER, marks: 0, deepMarks: 0, whollyKnown: true, value };
}

export function boolValue(value: boolean): BoolValue {
  return value ? TRUE : FALSE;
}

export function nullValue(type: Type): Value {
  return { kind: "null", type, marks: 0, deepMarks: 0, whollyKnown: true };
}

/** Refinements that leave only one possibility give that value. A value of unknown type has no refinements. */
export function unknownValue(type: Type, given?: Refinements): Value {
  const refinements = type.kind === "dynamic" ? undefined : given;
  const certain = refinements?.notNull ? onlyPossibility(type, refinements) : undefined;
  return certain ?? { kind: "unknown", type, marks: 0, deepMarks: 0, whollyKnown: false, refinements };
}

function onlyPossibility(type: Type, { lower, upper, minLength = 0, maxLength }: Refinements): Value | undefined {
  if (lower?.inclusive && upper?.inclusive && numbersEqual(lower.value, upper.value)) return numberValue(lower.value);
  if (minLength !== maxLength || minLength > LONGEST_SPELLED_OUT) return undefined;
  if (type.kind === "list") return listValue(type.element, new Array(minLength).fill(unknownValue(type.element)));
  if (type.kind === "set" && minLength <= 1)
    return setValue(type.element, minLength ? [unknownValue(type.element)] : []);
  return type.kind === "map" && minLength === 0 ? mapValue(type.element, []) : undefined;
}

/** Whether the items can stand in one collection. An item whose type is not known yet fits any. */
export function haveOneType(items: readonly Value[]): boolean {
  const common = items.find((item) => item.type.kind !== "dynamic")?.type ?? DYNAMIC;
  return items.every((item) => item.type.kind === "dynamic" || typesEqual(item.type, common));
}

export function listValue(elementType: Type, items: readonly Value[]): SequenceValue {
  const element = settledType(elementType, items);
  return sequence("list", { kind: "list", element }, typedItems(element, items));
}

/** Marks move from the items to the set. */
export function setValue(elementType: Type, items: readonly Value[]): SequenceValue {
  const element = settledType(elementType, items);
  let marks = 0;
  for (const item of items) marks |= item.deepMarks;
  const plain = typedItems(element, marks ? items.map(unmarkDeep) : items);
  return withMarks(sequence("set", { kind: "set", element }, distinctInOrder(plain)), marks);
}

export function tupleValue(items: readonly Value[]): SequenceValue {
  return sequence("tuple", { kind: "tuple", elements: items.map((item) => item.type) }, items);
}

export function mapValue(elementType: Type, entries: Entries): MappingValue {
  const sorted = normalisedEntries(entries);
  const element = settledType(elementType, sorted.values());
  for (const [key, item] of sorted) if (lacksType(item, element)) sorted.set(key, typed(item, element));
  return mapping("map", { kind: "map", element }, sorted);
}

export function objectValue(entries: Entries): MappingValue {
  const sorted = normalisedEntries(entries);
  const attributes = new Map<string, Type>();
  for (const [name, item] of sorted) attributes.set(name, item.type);
  return mapping("object", { kind: "object", attributes, optional: undefined }, sorted);
}

/**
 * Builds each attribute of `type`. The result shares that type when it can, so that thousands of objects of one
 * schema hold one type between them and compare it by identity.
 */
export function objectOfType(type: ObjectType, attribute: (name: string, type: Type) => Value): MappingValue {
  const entries = new Map<string, Value>();
  let shared = type.optional === undefined;
  // Until V8 has optimised it, a `for` loop over a map's entries takes several times as long as `forEach`.
  type.attributes.forEach((attributeType, name) => {
    const value = attribute(name, attributeType);
    shared &&= value.type === attributeType || sameElement(value.type, attributeType);
    entries.set(name, value);
  });
  return mapping("object", shared ? type : concreteType(type, entries), entries);
}

const lastConcrete = new WeakMap<ObjectType, ObjectType>();

/** A schema with `any` in it has objects of many types, but those that follow one another mostly have the same. */
function concreteType(declared: ObjectType, entries: ReadonlyMap<string, Value>): ObjectType {
  const last = lastConcrete.get(declared);
  let same = last !== undefined;
  entries.forEach((value, name) => {
    same &&= last?.attributes.get(name) === value.type;
  });
  if (last && same) return last;
  const attributes = new Map<string, Type>();
  for (const [name, value] of entries) attributes.set(name, value.type);
  const type: ObjectType = { kind: "object", attributes, optional: undefined };
  lastConcrete.set(declared, type);
  return type;
}

function sameElement(a: Type, b: Type): boolean {
  return (
    a.kind === b.kind &&
    "element" in a &&
    "element" in b &&
    (a.element === b.element || sameElement(a.element, b.element))
  );
}

function normalisedEntries(entries: Entries): Map<string, Value> {
  const sorted = sortedMap(entries);
  for (const key of sorted.keys()) {
    if (normalise(key) !== key) return sortedMap([...sorted].map(([name, item]) => [normalise(name), item]));
  }
  return sorted;
}

/** The items know their type better than a declared type that may hold `any`. */
function settledType(declared: Type, items: Iterable<Value>): Type {
  for (const item of items) if (item.type.kind !== "dynamic") return item.type;
  return declared;
}

function lacksType(item: Value, element: Type): boolean {
  return item.type.kind === "dynamic" && element.kind !== "dynamic";
}

function typed(item: Value, element: Type): Value {
  return lacksType(item, element) ? ({ ...item, type: element } as Value) : item;
}

function typedItems(element: Type, items: readonly Value[]): readonly Value[] {
  return items.some((item) => lacksType(item, element)) ? items.map((item) => typed(item, element)) : items;
}

function sequence(kind: SequenceValue["kind"], type: SequenceValue["type"], items: readonly Value[]): SequenceValue {
  let deepMarks = 0;
  let whollyKnown = true;
  let size = items.length;
  let depth = 1;
  for (const item of items) {
    deepMarks |= item.deepMarks;
    whollyKnown &&= item.whollyKnown;
    if (!("size" in item)) continue;
    size += item.size;
    depth = Math.max(depth, item.depth + 1);
  }
  return { kind, type, marks: 0, deepMarks, whollyKnown, items, size, depth };
}

function mapping(kind: MappingValue["kind"], type: MappingValue["type"], entries: Map<string, Value>): MappingValue {
  let deepMarks = 0;
  let whollyKnown = true;
  let size = entries.size;
  let depth = 1;
  for (const item of entries.values()) {
    deepMarks |= item.deepMarks;
    whollyKnown &&= item.whollyKnown;
    if (!("size" in item)) continue;
    size += item.size;
    depth = Math.max(depth, item.depth + 1);
  }
  return { kind, type, marks: 0, deepMarks, whollyKnown, entries, size, depth };
}
