import { pathsIn, type WrittenPath } from "../../config/traversals.ts";
import { type Diagnostics, hasErrors } from "../../diagnostics/diagnostic.ts";
import { evaluate } from "../../language/evaluate.ts";
import { constantScope } from "../../language/scopes.ts";
import { isSingle } from "../../schema/containers.ts";
import { type BlocksMember, layoutOf } from "../../schema/layout.ts";
import type { BlockSchema } from "../../schema/schema.ts";
import type { Body, Expression } from "../../syntax/tree.ts";
import { children } from "../../syntax/walk.ts";
import type { Json } from "../../values/json.ts";
import { formatPath } from "../../values/path.ts";
import { sortedMap } from "../../values/type.ts";
import { listOrNothing } from "./collections.ts";
import { knownJson } from "./values.ts";

export function expressionJson(expression: Expression): object {
  const references = referencesOf(expression);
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

/** As `bodyJson`, or nothing for an empty body. */
export function expressionsOf(body: Body, block: BlockSchema | undefined): object | undefined {
  const expressions = bodyJson(body, block);
  return expressions.size > 0 ? expressions : undefined;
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
  const references = bodies.flatMap(({ attributes }) =>
    attributes.flatMap(({ expression }) => referencesOf(expression)),
  );
  const constants = bodies.map(({ attributes }) =>
    sortedMap(attributes.map(({ name, expression }) => [name, constantOf(expression)] as const)),
  );
  const constant = constants.every((object) => ![...object.values()].includes(undefined));
  return { constant_value: constant ? constants : undefined, references: listOrNothing(references) };
}

/** In a JSON file Terraform takes strings as they stand here, templates included. */
export function constantOf(expression: Expression): Json | undefined {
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

function referencesOf(expression: Expression): string[] {
  return [...pathsIn(expression).flatMap(prefixesOf), ...providerCalls(expression)];
}

function providerCalls(expression: Expression): string[] {
  const own = expression.kind === "call" && expression.name.startsWith("provider::") ? [expression.name] : [];
  return [...own, ...children(expression).flatMap(providerCalls)];
}

/** The path and each shorter one, down to the thing that it names. */
function prefixesOf({ root, steps }: WrittenPath): string[] {
  const inModuleInstance = root === "module" && steps[1]?.kind === "index" && steps[2]?.kind === "attribute";
  const shortest = root === "self" ? 0 : root === "data" || root === "ephemeral" || inModuleInstance ? 2 : 1;
  const prefixes: string[] = [];
  for (let length = steps.length; length >= shortest; length--)
    prefixes.push(root + formatPath(steps.slice(0, length)));
  return prefixes;
}
