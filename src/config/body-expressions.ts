import { bodyContent } from "../syntax/content.ts";
import { isJsonFile, jsonBlocks } from "../syntax/json-body.ts";
import { keywordOf } from "../syntax/static.ts";
import type { Attribute, Block, Body, Expression } from "../syntax/tree.ts";

/** The iterator of a `dynamic` block. */
export interface BlockIterator {
  readonly name: string;
  readonly forEach: Expression | undefined;
  readonly outer: BlockIterator | undefined;
}

interface Enclosure {
  /** The names of the iterators of the `dynamic` blocks around it. */
  readonly bound: ReadonlySet<string>;
  /** The innermost of them. */
  readonly iterator: BlockIterator | undefined;
}

export interface BoundExpression extends Enclosure {
  readonly expression: Expression;
}

export const NOTHING_BOUND: ReadonlySet<string> = new Set();

const DYNAMIC = { attributes: new Set(["for_each", "iterator", "labels"]), blocks: new Map([["content", 0]]) };
const cache = new WeakMap<Body, readonly BoundExpression[]>();

/** Every expression in a body and its blocks, found without a schema. */
export function expressionsInBody(body: Body): readonly BoundExpression[] {
  const cached = cache.get(body);
  if (cached) return cached;
  const found: BoundExpression[] = [];
  collectBody(body, { bound: NOTHING_BOUND, iterator: undefined }, found);
  cache.set(body, found);
  return found;
}

function collectBody(body: Body, around: Enclosure, found: BoundExpression[]): void {
  for (const attribute of body.attributes) {
    if (attribute.key) found.push({ expression: attribute.key, ...around });
    const blocks = isJsonFile(attribute.range.file) ? blocksAroundDynamic(attribute) : undefined;
    if (!blocks) found.push({ expression: attribute.expression, ...around });
    for (const block of blocks ?? []) collectBlock(block, around, found);
  }
  for (const block of body.blocks) collectBlock(block, around, found);
}

function collectBlock({ type, labels, body }: Block, around: Enclosure, found: BoundExpression[]): void {
  const [label] = labels;
  if (type !== "dynamic" || label === undefined) {
    collectBody(body, around, found);
    return;
  }
  const { attributes, blocks } = bodyContent(body, DYNAMIC, []);
  const iterator = attributes.get("iterator");
  const own = (iterator && keywordOf(iterator.expression)) ?? label;
  const inner: Enclosure = {
    bound: new Set([...around.bound, own]),
    iterator: { name: own, forEach: attributes.get("for_each")?.expression, outer: around.iterator },
  };
  for (const { name, expression } of attributes.values()) {
    if (name !== "iterator") found.push({ expression, ...(name === "labels" ? inner : around) });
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
