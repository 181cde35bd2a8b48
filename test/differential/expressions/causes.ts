// What a differing part holds and gives, so that a deliberate difference is told by its cause however that is written.
import type { Expression } from "../../../src/syntax/tree.ts";
import { children } from "../../../src/syntax/walk.ts";
import { displayValue } from "../../../src/values/display.ts";
import { unmarkDeep } from "../../../src/values/marks.ts";
import { lengthBounds } from "../../../src/values/refinements.ts";
import type { Type } from "../../../src/values/type.ts";
import { memberTypes } from "../../../src/values/type-relations.ts";
import { unify } from "../../../src/values/unify.ts";
import { isMapping, isSequence, type Value } from "../../../src/values/value.ts";
import { ERROR } from "./oracle.ts";
import { evaluatePart } from "./ours.ts";
import type { Site } from "./sites.ts";

export const UNKNOWN = "(known after apply)";

/** The values that a site works on: what is converted, or else the arguments, branches or items. */
export function operandsOf({ nodes, type }: Site, isWanted: (node: Expression) => boolean = () => true): Value[] {
  if (type !== undefined) return [];
  return nodes.filter(isWanted).flatMap(children).map(evaluatePart);
}

export function argumentsOf(name: string, site: Site): Value[] {
  return operandsOf(site, (node) => node.kind === "call" && node.name === name);
}

/** The value that a site converts to a type with `optional` attributes. */
export function givenToOptional(site: Site): Value[] {
  return site.type?.includes("optional(") ? convertedBy(site) : [];
}

export function convertedBy({ nodes, type }: Site): Value[] {
  return type === undefined ? [] : nodes.map(evaluatePart);
}

/** Whether one of the values, or anything inside one, is as wanted. */
export function holds(values: readonly Value[], isWanted: (value: Value) => boolean): boolean {
  return values.some(
    (value) =>
      isWanted(value) ||
      holds(isSequence(value) ? value.items : isMapping(value) ? [...value.entries.values()] : [], isWanted),
  );
}

export function isSetOfUnknownSize(value: Value): boolean {
  const [min, max] = lengthBounds(value);
  return value.kind === "set" && min !== max;
}

export function isUntyped({ type }: Value): boolean {
  return type.kind === "dynamic";
}

export function isUntypedCollection({ type }: Value): boolean {
  return "element" in type && type.element.kind === "dynamic";
}

export function hasUntypedPart({ type }: Value): boolean {
  const within = (inner: Type): boolean => inner.kind === "dynamic" || memberTypes(inner).some(within);
  return within(type);
}

/** A null or unknown that holds a map, or objects of several shapes, which unify to one. */
export function standsForMap({ kind, type }: Value): boolean {
  const holdsMap = (inner: Type): boolean =>
    inner.kind === "map" || unify(memberTypes(inner))?.kind === "map" || memberTypes(inner).some(holdsMap);
  return (kind === "null" || kind === "unknown") && holdsMap(type);
}

/** An answer is a list of views of the value, the first of which is the value itself, and then its type. */
export const viewsOf = (answer: string) => answer.split("\n]\n")[0];
export const typeOf = (answer: string) => answer.split("\n]\n")[1] ?? "";
export const shownIn = (answer: string) => answer.slice("[\n  ".length).split(/,\n {2}(?=[^\s\]}])/)[0];

/** Whether Stemform's result is unknown. That of a loop need only hold an unknown, and nothing that OpenTofu's lacks. */
export function givesUnknown({ nodes, tofu, stemform }: Site) {
  if (!stemform.includes(UNKNOWN)) return false;
  if (nodes.some(({ kind }) => kind === "for")) return showsOnly(stemform, tofu);
  return [UNKNOWN, "(sensitive value)"].includes(shownIn(stemform));
}

/** The strings, numbers and bools in printed text, whatever type they were converted to. */
function literalsIn(text: string) {
  const found = text.matchAll(/"((?:[^"\\]|\\.)*)"( = )?|(?<![\w"])(true|false|-?\d[\d.e+-]*)/g);
  return new Set(Array.from(found).flatMap(([, quoted, key, bare]) => (key ? [] : [quoted ?? bare])));
}

/** Whether each literal that the answer shows is also in the other answer, or in the values. */
export function showsOnly(answer: string, source: string | Value[]) {
  const text = typeof source === "string" ? shownIn(source) : source.map(unmarkDeep).map(displayValue).join("\n");
  return answer !== ERROR && [...literalsIn(shownIn(answer))].every((literal) => literalsIn(text).has(literal));
}
