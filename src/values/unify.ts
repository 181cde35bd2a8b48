import { DYNAMIC, listType, mapType, type ObjectType, type TupleType, type Type } from "./type.ts";
import { isMappingType, isPrimitiveType, memberTypes, typesEqual } from "./type-relations.ts";

/** The one type that values of all these types can be converted to, chosen as Terraform chooses it. */
export function unify(types: readonly Type[]): Type | undefined {
  const [first] = types;
  if (!first || types.every((type) => typesEqual(type, first))) return first;
  const kinds = new Set(types.map((type) => type.kind));
  const open = kinds.delete("dynamic");
  const [kind] = kinds;
  if (kinds.size === 1 && kind !== "string" && kind !== "number" && kind !== "bool") {
    return open ? DYNAMIC : unifyOneKind(types);
  }
  if (kinds.has("object") && kinds.has("tuple")) return undefined;
  const families = [
    ["string", "number", "bool"],
    ["list", "set", "tuple"],
    ["map", "object"],
  ];
  if (!families.some((family) => [...kinds].every((each) => family.includes(each)))) return open ? DYNAMIC : undefined;
  if (kinds.size === 2 && kinds.has("map") && kinds.has("object")) {
    return unifyAsCollection(types, "object", mapType) ?? mostGeneral(types);
  }
  if (kinds.size === 2 && kinds.has("list") && kinds.has("tuple")) {
    return unifyAsCollection(types, "tuple", listType) ?? mostGeneral(types);
  }
  return mostGeneral(types);
}

function unifyOneKind(types: readonly Type[]): Type | undefined {
  const [first = DYNAMIC] = types;
  if ("element" in first) return flattened(types, (element) => ({ kind: first.kind, element }));
  const collection = first.kind === "tuple" ? listType : mapType;
  if (!isStructural(first) || !types.every((type) => sameShape(type, first))) return flattened(types, collection);
  const rows = types.map(memberTypes);
  const members: Type[] = [];
  for (const column of memberTypes(first).keys()) {
    const member = unify(rows.map((row) => row[column] ?? DYNAMIC));
    if (!member) return undefined;
    members.push(member);
  }
  const shape = withMembers(first, members);
  return types.every((type) => canConvert(type, shape)) ? shape : flattened(types, collection);
}

function isStructural(type: Type): type is TupleType | ObjectType {
  return type.kind === "tuple" || type.kind === "object";
}

function sameShape(a: Type, b: Type): boolean {
  if (a.kind === "tuple" && b.kind === "tuple") return a.elements.length === b.elements.length;
  if (a.kind !== "object" || b.kind !== "object" || a.attributes.size !== b.attributes.size) return false;
  return [...a.attributes.keys()].every((name) => b.attributes.has(name));
}

function withMembers(shape: TupleType | ObjectType, members: readonly Type[]): Type {
  if (shape.kind === "tuple") return { kind: "tuple", elements: members };
  const attributes = new Map([...shape.attributes.keys()].map((name, index) => [name, members[index] ?? DYNAMIC]));
  return { kind: "object", attributes, optional: undefined };
}

/** A collection whose element type suits every member of every type. */
function flattened(types: readonly Type[], collection: (element: Type) => Type): Type | undefined {
  const element = unify(types.flatMap(memberTypes));
  const result = element && collection(element);
  return result && types.every((type) => canConvert(type, result)) ? result : undefined;
}

function unifyAsCollection(
  types: readonly Type[],
  kind: Type["kind"],
  collection: (element: Type) => Type,
): Type | undefined {
  const standIn = flattened(
    types.filter((type) => type.kind === kind),
    collection,
  );
  const result = standIn && unify(types.map((type) => (type.kind === kind ? standIn : type)));
  return result?.kind === standIn?.kind ? result : undefined;
}

/** Tries the given types themselves, each before any that it is more general than. */
function mostGeneral(types: readonly Type[]): Type | undefined {
  const distinct: Type[] = [];
  for (const type of types) if (!distinct.some((other) => typesEqual(type, other))) distinct.push(type);
  const ahead = new Map(distinct.map((type) => [type, distinct.filter((other) => generality(other, type) > 0).length]));
  const queue = distinct.filter((type) => ahead.get(type) === 0);
  for (const candidate of queue) {
    if (distinct.every((type) => canConvert(type, candidate))) return candidate;
    for (const [type, count] of ahead) {
      if (generality(candidate, type) <= 0) continue;
      ahead.set(type, count - 1);
      if (count === 1) queue.push(type);
    }
  }
  return undefined;
}

const PREFERRED = new Set(["string>number", "string>bool", "list>tuple", "list>set", "tuple>set", "map>object"]);

/** Positive if `a` is the more general, negative if `b` is, and 0 if neither. */
function generality(a: Type, b: Type): number {
  if (a.kind !== b.kind) {
    if (b.kind === "dynamic" || PREFERRED.has(`${a.kind}>${b.kind}`)) return 1;
    return a.kind === "dynamic" || PREFERRED.has(`${b.kind}>${a.kind}`) ? -1 : 0;
  }
  if (isStructural(a) && !sameShape(a, b)) return 0;
  const others = memberTypes(b);
  const verdicts = memberTypes(a).map((member, index) => generality(member, others[index] ?? member));
  return Number(verdicts.includes(1)) - Number(verdicts.includes(-1));
}

/** Whether a conversion can work for some value. It may still fail for others, as "a" does for a number. */
export function canConvert(from: Type, to: Type): boolean {
  return mismatch(from, to) === undefined;
}

/** Where inside `from` the trouble is, and what it is. */
export interface Mismatch {
  readonly at: readonly { readonly key: string | number; readonly attribute: boolean }[];
  readonly from: Type;
  readonly to: Type;
  readonly missing?: readonly string[];
  readonly mixed?: boolean;
}

export function mismatch(from: Type, to: Type): Mismatch | undefined {
  if (from === to || from.kind === "dynamic" || to.kind === "dynamic") return undefined;
  const here: Mismatch = { at: [], from, to };
  if (isPrimitiveType(from)) {
    return isPrimitiveType(to) && (from.kind === to.kind || from.kind === "string" || to.kind === "string")
      ? undefined
      : here;
  }
  if (to.kind === "object") return objectMismatch(from, to);
  if (to.kind === "tuple") {
    if (from.kind !== "tuple" || from.elements.length !== to.elements.length) return here;
    return firstMismatch(from.elements.entries(), (index) => to.elements[index], false);
  }
  if (!("element" in to) || (to.kind === "map") !== isMappingType(from)) return here;
  if ("element" in from) return canConvert(from.element, to.element) ? undefined : here;
  const element = elementTypeFor(from, to.element);
  if (!element) return { ...here, mixed: true };
  if (from.kind === "object") return firstMismatch(from.attributes, () => element, false);
  return firstMismatch(memberTypes(from).entries(), () => element, false);
}

/** The element type for a tuple or object that becomes a collection: `any` stands for its members' common type. */
export function elementTypeFor(from: Type, wanted: Type): Type | undefined {
  if (wanted.kind !== "dynamic") return wanted;
  const members = memberTypes(from);
  const element = members.length === 0 ? wanted : unify(members);
  const unsettled =
    element?.kind === "dynamic" && from.kind === "tuple" && members.some(({ kind }) => kind !== "dynamic");
  return unsettled ? undefined : element;
}

function objectMismatch(from: Type, to: ObjectType): Mismatch | undefined {
  const required = [...to.attributes].filter(([name]) => !to.optional?.has(name));
  if (from.kind === "map" && required.every(([, type]) => canConvert(from.element, type))) return undefined;
  if (from.kind !== "object") return { at: [], from, to };
  const missing = required.map(([name]) => name).filter((name) => !from.attributes.has(name));
  if (missing.length > 0) return { at: [], from, to, missing };
  return firstMismatch(from.attributes, (name) => to.attributes.get(name), true);
}

function firstMismatch<Key extends string | number>(
  members: Iterable<readonly [Key, Type]>,
  wanted: (key: Key) => Type | undefined,
  attribute: boolean,
): Mismatch | undefined {
  for (const [key, type] of members) {
    const found = mismatch(type, wanted(key) ?? type);
    if (found) return { ...found, at: [{ key, attribute }, ...found.at] };
  }
  return undefined;
}
