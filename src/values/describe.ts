import { quote } from "./quote.ts";
import type { Type } from "./type.ts";

/** For messages: "list of string". */
export function describeType(type: Type, dynamic = "any type"): string {
  if ("element" in type) return `${type.kind} of ${describeType(type.element, dynamic)}`;
  return type.kind === "dynamic" ? dynamic : type.kind;
}

/** As a constraint is written: "list(string)". */
export function typeExpression(type: Type): string {
  if ("element" in type) return `${type.kind}(${typeExpression(type.element)})`;
  if (type.kind === "tuple") return `tuple([${type.elements.map(typeExpression).join(",")}])`;
  if (type.kind !== "object") return type.kind === "dynamic" ? "any" : type.kind;
  const attributes = [...type.attributes].map(([name, inner]) => {
    const text = typeExpression(inner);
    return `${/^[A-Za-z_][\w-]*$/.test(name) ? name : quote(name)}=${type.optional?.has(name) ? `optional(${text})` : text}`;
  });
  return `object({${attributes.join(",")}})`;
}
