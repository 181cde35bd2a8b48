// What a generated case holds, so that a deliberate difference is told by its cause however that is written.
import type { Expression } from "../../../src/syntax/tree.ts";
import { children } from "../../../src/syntax/walk.ts";
import { lengthBounds } from "../../../src/values/refinements.ts";
import type { Type } from "../../../src/values/type.ts";
import { memberTypes } from "../../../src/values/type-relations.ts";
import { unify } from "../../../src/values/unify.ts";
import type { Value } from "../../../src/values/value.ts";
import { parse } from "../../language/evaluate-text.ts";
import { evaluatePart } from "./ours.ts";

function partsOf(input: string): Expression[] {
  const within = (expression: Expression): Expression[] => [expression, ...children(expression).flatMap(within)];
  return within(parse(input.replace(/ as (list|set|map|tuple|object|string|number|bool|any)\b.*/, "")));
}

export function valuesIn(input: string): Value[] {
  return partsOf(input).map(evaluatePart);
}

/** The two results of each conditional. */
export function branchesIn(input: string): Value[] {
  return partsOf(input)
    .flatMap((part) => (part.kind === "conditional" ? [part.whenTrue, part.whenFalse] : []))
    .map(evaluatePart);
}

export function argumentsOf(name: string, input: string): Value[] {
  return partsOf(input)
    .flatMap((part) => (part.kind === "call" && part.name === name ? part.args : []))
    .map(evaluatePart);
}

export function isSetOfUnknownSize(value: Value): boolean {
  const [min, max] = lengthBounds(value);
  return value.kind === "set" && min !== max;
}

export function isUntypedCollection({ type }: Value): boolean {
  return "element" in type && type.element.kind === "dynamic";
}

/** A null or unknown that holds a map, or objects of several shapes, which unify to one. */
export function standsForMap({ kind, type }: Value): boolean {
  const holdsMap = (inner: Type): boolean =>
    inner.kind === "map" || unify(memberTypes(inner))?.kind === "map" || memberTypes(inner).some(holdsMap);
  return (kind === "null" || kind === "unknown") && holdsMap(type);
}
