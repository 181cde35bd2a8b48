import { bodyContent } from "../syntax/content.ts";
import { isJsonFile, jsonBlocks } from "../syntax/json-body.ts";
import { keywordOf } from "../syntax/static.ts";
import type { Attribute, Block, Body, Expression } from "../syntax/tree.ts";

export interface BoundExpression {
  readonly expression: Expression;
  /** The iterators of the `dynamic` blocks around it. */
  readonly bound: ReadonlySet<string>;
}

export const NOTHING_BOUND: ReadonlySet<string> = new Set();

const DYNAMIC = { attributes: new Set(["for_each", "iterator", "labels"]), blocks: new Map([["content", 0]]) };
const cache = new WeakMap<Body, readonly BoundExpression[]>();

/** Every expression in a body and its blocks, found without a schema. */
export function expressionsInBody(body: Body): readonly BoundExpression[] {
  const cached = cache.get(body);
  if (cached) return cached;
  const found: BoundExpression[] = [];
  collectBody(body, NOTHING_BOUND, found);
  cache.set(body, found);
  return found;
}

function collectBody(body: Body, bound: ReadonlySet<string>, found: BoundExpression[]): void {
  for (const attribute of body.attributes) {
    if (attribute.key) found.push({ expression: attribute.key, bound });
    const blocks = isJsonFile(attribute.range.file) ? blocksAroundDynamic(attribute) : undefined;
    if (!blocks) found.push({ expression: attribute.expression, bound });
    for (const block of blocks ?? []) collectBlock(block, bound, found);
  }
  for (const block of body.blocks) collectBlock(block, bound, found);
}

function collectBlock({ type, labels, body }: Block, bound: ReadonlySet<string>, found: BoundExpression[]): void {
  const [label] = labels;
  if (type !== "dynamic" || label === undefined) {
    collectBody(body, bound, found);
    return;
  }
  const { attributes, blocks } = bodyContent(body, DYNAMIC, []);
  const iterator = attributes.get("iterator");
  const inner = new Set([...bound, (iterator && keywordOf(iterator.expression)) ?? label]);
  for (const { name, expression } of attributes.values()) {
    if (name !== "iterator") found.push({ expression, bound: name === "labels" ? inner : bound });
  }
  for (const content of blocks) collectBody(content.body, inner, found);
}

/** In JSON a nested block looks like an object, and needs telling apart only if a `dynamic` block is in it. */
function blocksAroundDynamic(attribute: Attribute): Block[] | undefined {
  const isDynamic = attribute.name === "dynamic";
  if (!isDynamic && !holdsDynamic(attribute.expression)) return undefined;
  const blocks = jsonBlocks(attribute, isDynamic ? 1 : 0, []);
  const repeats = ({ body }: Block): boolean => body.attributes.some(({ name }) => name === "for_each");
  return !isDynamic || blocks.some(repeats) ? blocks : undefined;
}

function holdsDynamic(expression: Expression): boolean {
  if (expression.kind === "tuple") return expression.items.some(holdsDynamic);
  if (expression.kind !== "object") return false;
  return expression.items.some(
    ({ key, value }) => (key.kind === "jsonString" && key.text === "dynamic") || holdsDynamic(value),
  );
}
