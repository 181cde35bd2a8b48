import type { Expression } from "./tree.ts";

/** The expressions directly inside one, in source order. */
export function children(expression: Expression): readonly Expression[] {
  switch (expression.kind) {
    case "literal":
    case "variable":
    case "splatItem":
    case "invalid":
      return [];
    case "template":
      return expression.parts;
    case "templateWrap":
    case "parentheses":
    case "jsonString":
      return [expression.inner];
    case "templateJoin":
      return [expression.loop];
    case "attribute":
      return [expression.source];
    case "index":
      return [expression.source, expression.key];
    case "splat":
      return [expression.source, expression.each];
    case "call":
      return expression.args;
    case "unary":
      return [expression.operand];
    case "binary":
      return [expression.left, expression.right];
    case "conditional":
      return [expression.condition, expression.whenTrue, expression.whenFalse];
    case "tuple":
      return expression.items;
    case "object":
      return expression.items.flatMap(({ key, value }) => [key, value]);
    case "for": {
      const { collection, key, value, condition } = expression;
      return [collection, key, value, condition].filter((part) => part !== undefined);
    }
  }
}

/** Like `children`, but without the second argument of `convert`, which is a type. */
export function evaluatedChildren(expression: Expression): readonly Expression[] {
  const converts = expression.kind === "call" && (expression.name === "convert" || expression.name === "core::convert");
  return converts ? expression.args.slice(0, 1) : children(expression);
}

/** Goes level by level, so that it is safe on a tree too tall for recursion. */
export function heightOf(expression: Expression): number {
  let height = 0;
  for (let level = [expression]; level.length > 0; level = level.flatMap(children)) height++;
  return height;
}
