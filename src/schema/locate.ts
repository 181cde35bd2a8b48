import type { Range } from "../diagnostics/range.ts";
import { literalString } from "../syntax/static.ts";
import type { Block, Body, Expression } from "../syntax/tree.ts";
import { toSafeInteger } from "../values/number.ts";
import type { Path, PathStep } from "../values/value.ts";

/** The narrowest piece of source that is certain to hold what a path into the decoded body names. */
export function rangeAt(body: Body, [step, ...rest]: Path): Range | undefined {
  const name = keyOf(step);
  const attribute = body.attributes.find((each) => each.name === name);
  if (attribute) return rangeWithin(attribute.expression, rest);
  const blocks = body.blocks.filter((each) => (each.type === "dynamic" ? each.labels[0] : each.type) === name);
  const indexed = rest[0]?.kind === "index";
  const block = pickBlock(blocks, indexed ? keyOf(rest[0]) : undefined);
  if (!block) return blocks[0]?.header;
  const inner = block.type === "dynamic" ? block.body.blocks.find((each) => each.type === "content") : block;
  return (inner && rangeAt(inner.body, rest.slice(indexed ? 1 : 0))) ?? block.header;
}

function pickBlock(blocks: readonly Block[], key: string | number | undefined): Block | undefined {
  if (blocks.length === 1) return blocks[0];
  if (key === undefined || blocks.some((block) => block.type === "dynamic")) return undefined;
  return typeof key === "number" ? blocks[key] : blocks.find((block) => block.labels[0] === key);
}

function rangeWithin(expression: Expression, [step, ...rest]: Path): Range {
  const key = keyOf(step);
  let inner: Expression | undefined;
  if (expression.kind === "tuple" && typeof key === "number") inner = expression.items[key];
  if (expression.kind === "object" && typeof key === "string") {
    inner = expression.items.find((item) => literalText(item.key) === key)?.value;
  }
  return inner ? rangeWithin(inner, rest) : expression.range;
}

function literalText(expression: Expression): string | undefined {
  return expression.kind === "jsonString" ? expression.text : literalString(expression);
}

function keyOf(step: PathStep | undefined): string | number | undefined {
  if (step?.kind !== "index") return step?.name;
  if (step.key.kind === "number") return toSafeInteger(step.key.value);
  return step.key.kind === "string" ? step.key.value : undefined;
}
