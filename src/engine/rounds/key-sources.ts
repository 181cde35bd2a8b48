import { unwrapped } from "../../config/graph/attachment.ts";
import type { Edge, Node } from "../../config/graph/model.ts";
import { freeNames } from "../../language/invariance.ts";
import type { Expression } from "../../syntax/tree.ts";

/** The size or the keys of their results follow from those of their arguments. */
const KEEPING_KEYS = new Set(["concat", "length", "merge", "tolist", "tomap", "values"]);

/**
 * The references that decide which keys an argument gives, without those that only fill in its elements. Here the
 * machines may change in the same round as the block:
 *
 *   for_each = { for name in local.discovered : name => aws_instance.node[name].id }
 */
export function keySources(node: Node, argument: Expression): Edge[] {
  const found = new Set<Edge>();
  const reached = new Map([[argument, node]]);
  for (const [expression, owner] of reached) {
    const within = ({ range }: Expression): Edge[] =>
      owner.edges.filter(
        ({ reference }) =>
          reference?.range.file === range.file &&
          reference.range.start >= range.start &&
          reference.range.end <= range.end,
      );
    const bare = unwrapped(expression);
    const named = bare.kind === "attribute" ? definitionOf(bare, within(bare)) : undefined;
    if (named) {
      for (const [definition, definer] of named) reached.set(definition, definer);
      continue;
    }
    const { whole, keys } = partsOf(bare);
    for (const edge of whole.flatMap(within)) found.add(edge);
    for (const part of keys) reached.set(part, owner);
  }
  return [...found];
}

/** The parts whose whole value matters, and those of which only the keys do. */
function partsOf(expression: Expression): { readonly whole: Expression[]; readonly keys: readonly Expression[] } {
  switch (expression.kind) {
    case "for": {
      const { collection, condition, key, valueName } = expression;
      const whole = [key, condition].filter((part) => part !== undefined);
      const readsElements = whole.some((part) => freeNames(part).variables.has(valueName));
      return readsElements ? { whole: [...whole, collection], keys: [] } : { whole, keys: [collection] };
    }
    case "object":
      return { whole: expression.items.map(({ key }) => key), keys: [] };
    case "tuple":
      return { whole: [], keys: [] };
    case "conditional":
      return { whole: [expression.condition], keys: [expression.whenTrue, expression.whenFalse] };
    case "call":
      if (KEEPING_KEYS.has(expression.name) && !expression.expandFinal) return { whole: [], keys: expression.args };
  }
  return { whole: [expression], keys: [] };
}

/** Where a value that is named as a whole is written. A block or a module has its keys before anything reads it. */
function definitionOf({ source }: Expression & { kind: "attribute" }, edges: Edge[]): [Expression, Node][] | undefined {
  const to = edges.at(-1)?.to;
  if (to?.kind === "output")
    return source.kind === "attribute" && source.source.kind === "variable" ? [[to.config.expression, to]] : undefined;
  if (!to || source.kind !== "variable") return undefined;
  if (to.kind === "local") return [[to.config.expression, to]];
  if (to.kind !== "variable") return [];
  const input = to.tree.call?.inputs.get(to.config.name);
  // A set's elements are its keys.
  return input && to.config.constraint.type.kind !== "set" ? [[input, to]] : undefined;
}
