import { quote } from "../../addresses/address.ts";
import { type Diagnostics, hasErrors } from "../../diagnostics/diagnostic.ts";
import { evaluate } from "../../language/evaluate.ts";
import { constantScope } from "../../language/scopes.ts";
import { isSingle } from "../../schema/containers.ts";
import { type BlocksMember, layoutOf } from "../../schema/layout.ts";
import type { BlockSchema } from "../../schema/schema.ts";
import type { Body, Expression } from "../../syntax/tree.ts";
import { children } from "../../syntax/walk.ts";
import type { Json } from "../../values/json.ts";
import { formatNumber } from "../../values/number.ts";
import { sortedMap } from "../../values/type.ts";
import { listOrNothing } from "./collections.ts";
import { knownJson } from "./values.ts";

export function expressionJson(expression: Expression): object {
  const references: string[] = [];
  collectReferences(expression, new Set(), references);
  return { constant_value: constantOf(expression), references: listOrNothing(references) };
}

/** A body's arguments and static blocks. Without a schema, its arguments only. */
export function bodyJson(body: Body, block: BlockSchema | undefined): ReadonlyMap<string, unknown> {
  if (!block)
    return sortedMap(body.attributes.map(({ name, expression }) => [name, expressionJson(expression)] as const));
  const members = new Map<string, unknown>();
  for (const [name, member] of layoutOf(body, block).members) {
    if (member.kind === "argument") members.set(name, expressionJson(member.attribute.expression));
    const blocks = member.kind === "blocks" ? blocksJson(member) : undefined;
    if (blocks) members.set(name, blocks);
  }
  return members;
}

function blocksJson({ nested, sources, forAttribute }: BlocksMember): unknown {
  const blocks = sources.flatMap((source) => (source.kind === "static" ? [source.block] : []));
  if (blocks.length === 0) return undefined;
  if (forAttribute) return asOneExpression(blocks.map(({ body }) => body));
  const bodies = blocks.map(({ labels, body }) => [labels[0] ?? "", bodyJson(body, nested.block)] as const);
  if (isSingle(nested.nesting)) return bodies[0]?.[1];
  return nested.nesting === "map" ? sortedMap(bodies) : bodies.map(([, json]) => json);
}

/** Blocks that stand for a list argument are reported as that argument. */
function asOneExpression(bodies: readonly Body[]): object {
  const references: string[] = [];
  for (const { attributes } of bodies) {
    for (const { expression } of attributes) collectReferences(expression, new Set(), references);
  }
  const constants = bodies.map(({ attributes }) =>
    sortedMap(attributes.map(({ name, expression }) => [name, constantOf(expression)] as const)),
  );
  const constant = constants.every((object) => ![...object.values()].includes(undefined));
  return { constant_value: constant ? constants : undefined, references: listOrNothing(references) };
}

/** In a JSON file Terraform takes strings as they stand here, templates included. */
function constantOf(expression: Expression): Json | undefined {
  if (expression.kind === "jsonString") return expression.text;
  if (expression.range.file.name.endsWith(".json")) {
    if (expression.kind === "tuple") return expression.items.map((item) => constantOf(item) ?? null);
    if (expression.kind === "object") {
      return sortedMap(
        expression.items.map(({ key, value }) => [String(constantOf(key)), constantOf(value) ?? null] as const),
      );
    }
  }
  const diagnostics: Diagnostics = [];
  const value = evaluate(expression, constantScope(), diagnostics);
  return hasErrors(diagnostics) || !value.whollyKnown ? undefined : knownJson(value);
}

function collectReferences(expression: Expression, bound: ReadonlySet<string>, found: string[]): void {
  const steps = traversalOf(expression);
  if (steps) {
    if (!bound.has(steps[0] ?? "")) found.push(...prefixesOf(steps));
    return;
  }
  const inner = expression.kind === "for" ? new Set([...bound, expression.valueName, expression.keyName ?? ""]) : bound;
  for (const child of children(expression)) {
    collectReferences(child, expression.kind === "for" && child === expression.collection ? bound : inner, found);
  }
}

/** `a.b[0]` as "a", ".b", "[0]", if nothing in it needs evaluating. */
function traversalOf(expression: Expression): string[] | undefined {
  if (expression.kind === "variable") return [expression.name];
  if (expression.kind !== "attribute" && expression.kind !== "index") return undefined;
  const step = expression.kind === "attribute" ? `.${expression.name}` : indexText(expression.key);
  const source = step === undefined ? undefined : traversalOf(expression.source);
  return source && step !== undefined ? [...source, step] : undefined;
}

function indexText(key: Expression): string | undefined {
  if (key.kind !== "literal") return undefined;
  if (key.value.kind === "string") return `[${quote(key.value.value)}]`;
  return key.value.kind === "number" ? `[${formatNumber(key.value.value)}]` : undefined;
}

/** The traversal and each shorter one, down to the thing that it names. */
function prefixesOf(written: readonly string[]): string[] {
  const steps = written[0] === "resource" ? [written[1]?.slice(1) ?? "", ...written.slice(2)] : written;
  const [root, , third, fourth] = steps;
  const inModuleInstance = root === "module" && third?.startsWith("[") && fourth?.startsWith(".");
  const shortest = root === "self" ? 1 : root === "data" || root === "ephemeral" || inModuleInstance ? 3 : 2;
  const prefixes: string[] = [];
  for (let length = steps.length; length >= shortest; length--) prefixes.push(steps.slice(0, length).join(""));
  return prefixes;
}
