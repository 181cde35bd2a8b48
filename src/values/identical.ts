import { numbersEqual } from "./number.ts";
import { typesEqual } from "./type-relations.ts";
import { isMapping, isSequence, type Refinements, type Value } from "./value.ts";

/** The same in type and content, whatever the marks. An unknown is identical to an unknown that is refined alike. */
export function identical(a: Value, b: Value): boolean {
  return a === b || (typesEqual(a.type, b.type) && sameContent(a, b));
}

function sameContent(a: Value, b: Value): boolean {
  if (a === b) return true;
  switch (a.kind) {
    case "null":
      return b.kind === "null";
    case "unknown":
      return b.kind === "unknown" && sameRefinements(a.refinements ?? {}, b.refinements ?? {});
    case "string":
    case "bool":
      return b.kind === a.kind && b.value === a.value;
    case "number":
      return b.kind === "number" && numbersEqual(a.value, b.value);
    case "list":
    case "set":
    case "tuple":
      return (
        isSequence(b) &&
        a.items.length === b.items.length &&
        a.items.every((item, index) => sameContent(item, b.items[index] ?? item))
      );
    case "map":
    case "object":
      if (!isMapping(b) || a.entries.size !== b.entries.size) return false;
      for (const [key, item] of a.entries) {
        const other = b.entries.get(key);
        if (!other || !sameContent(item, other)) return false;
      }
      return true;
  }
}

function sameRefinements(a: Refinements, b: Refinements): boolean {
  return (
    !a.notNull === !b.notNull &&
    (a.prefix ?? "") === (b.prefix ?? "") &&
    (a.minLength ?? 0) === (b.minLength ?? 0) &&
    a.maxLength === b.maxLength &&
    sameBound(a.lower, b.lower) &&
    sameBound(a.upper, b.upper)
  );
}

function sameBound(a: Refinements["lower"], b: Refinements["lower"]): boolean {
  return a && b ? a.inclusive === b.inclusive && numbersEqual(a.value, b.value) : a === b;
}
