import { pathOf, staticTraversal } from "../syntax/traversal.ts";
import type { Expression } from "../syntax/tree.ts";
import { children } from "../syntax/walk.ts";
import type { Path } from "../values/value.ts";

/** As much of `a.b[0].c` as needs no evaluating. */
export interface WrittenPath {
  readonly root: string;
  readonly steps: Path;
}

/** Every such path in an expression, in source order and with repeats, but for those from a `bound` name. */
export function pathsIn(expression: Expression, bound: ReadonlySet<string> = new Set()): WrittenPath[] {
  const traversal = staticTraversal(expression);
  if (traversal) {
    const steps = pathOf(traversal);
    const { name } = traversal.root;
    const [first, ...rest] = steps;
    if (bound.has(name)) return [];
    return [
      name === "resource" && first?.kind === "attribute" ? { root: first.name, steps: rest } : { root: name, steps },
    ];
  }
  if (expression.kind !== "for") return children(expression).flatMap((child) => pathsIn(child, bound));
  const inner = new Set([...bound, expression.valueName, expression.keyName ?? ""]);
  return children(expression).flatMap((child) => pathsIn(child, child === expression.collection ? bound : inner));
}
