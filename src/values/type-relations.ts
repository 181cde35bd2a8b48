import { DYNAMIC, type Type } from "./type.ts";

export function isPrimitiveType(type: Type): boolean {
  return type.kind === "string" || type.kind === "number" || type.kind === "bool";
}

export function isSequenceType(type: Type): boolean {
  return type.kind === "list" || type.kind === "set" || type.kind === "tuple";
}

export function isMappingType(type: Type): boolean {
  return type.kind === "map" || type.kind === "object";
}

export function typesEqual(a: Type, b: Type): boolean {
  return matches(a, b, false);
}

/** Whether `given` is `wanted` but for what `any` leaves open. Optional attributes count as required. */
export function conforms(given: Type, wanted: Type): boolean {
  return matches(given, wanted, true);
}

function matches(a: Type, b: Type, loose: boolean): boolean {
  if (a === b || (loose && b.kind === "dynamic")) return true;
  if (a.kind !== b.kind) return false;
  if ("element" in a && "element" in b) return matches(a.element, b.element, loose);
  if (a.kind === "tuple" && b.kind === "tuple") {
    return (
      a.elements.length === b.elements.length &&
      a.elements.every((element, index) => matches(element, b.elements[index] ?? element, loose))
    );
  }
  if (a.kind === "object" && b.kind === "object") {
    if (a.attributes.size !== b.attributes.size) return false;
    for (const [name, type] of a.attributes) {
      const other = b.attributes.get(name);
      if (!other || !matches(type, other, loose)) return false;
      if (!loose && !a.optional?.has(name) !== !b.optional?.has(name)) return false;
    }
  }
  return true;
}

const dynamicInside = new WeakMap<Type, boolean>();

export function hasDynamicTypes(type: Type): boolean {
  if ("element" in type) return hasDynamicTypes(type.element);
  if (type.kind !== "tuple" && type.kind !== "object") return type.kind === "dynamic";
  let found = dynamicInside.get(type);
  if (found === undefined) {
    found = memberTypes(type).some(hasDynamicTypes);
    dynamicInside.set(type, found);
  }
  return found;
}

const plainTypes = new WeakMap<Type, Type>();

/** The type that a value of this constraint has. The same object when there is nothing to remove. */
export function withoutOptional(type: Type): Type {
  if (type.kind === "dynamic" || isPrimitiveType(type)) return type;
  let plain = plainTypes.get(type);
  if (!plain) {
    plain = stripped(type);
    plainTypes.set(type, plain);
  }
  return plain;
}

function stripped(type: Type): Type {
  const changes = (inner: Type): boolean => withoutOptional(inner) !== inner;
  if ("element" in type && changes(type.element)) return { kind: type.kind, element: withoutOptional(type.element) };
  if (type.kind === "tuple" && type.elements.some(changes)) {
    return { kind: "tuple", elements: type.elements.map(withoutOptional) };
  }
  if (type.kind === "object" && (type.optional || [...type.attributes.values()].some(changes))) {
    const attributes = new Map([...type.attributes].map(([name, inner]) => [name, withoutOptional(inner)]));
    return { kind: "object", attributes, optional: undefined };
  }
  return type;
}

/** The types directly inside a type. */
export function memberTypes(type: Type): readonly Type[] {
  if ("element" in type) return [type.element];
  if (type.kind === "tuple") return type.elements;
  return type.kind === "object" ? [...type.attributes.values()] : [];
}

/** The type at one key or index; `any` where the type does not say. */
export function memberType(type: Type, key: string | number): Type {
  if ("element" in type) return type.element;
  if (type.kind === "tuple") return type.elements[Number(key)] ?? DYNAMIC;
  return (type.kind === "object" ? type.attributes.get(String(key)) : undefined) ?? DYNAMIC;
}
