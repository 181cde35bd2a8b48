import type { InstanceKey } from "../addresses/address.ts";
import { toSafeInteger } from "../values/number.ts";
import type { Path, PathStep } from "../values/value.ts";
import type { Expression, GetAttribute, Index, Variable } from "./tree.ts";

export type Step = GetAttribute | Index;

/** A name and the steps after it: `a.b[0].c`. Each step's range reaches back to the name. */
export interface Traversal {
  readonly root: Variable;
  readonly steps: readonly Step[];
}

export function traversalOf(expression: Expression): Traversal | undefined {
  const steps: Step[] = [];
  let root = expression;
  for (; root.kind === "attribute" || root.kind === "index"; root = root.source) steps.push(root);
  // A keyword can be a name here: there is a provider called null.
  if (root.kind === "literal" && (root.value.kind === "null" || root.value.kind === "bool")) {
    const name = root.value.kind === "bool" ? String(root.value.value) : "null";
    root = { kind: "variable", name, range: root.range };
  }
  return root.kind === "variable" ? { root, steps: steps.reverse() } : undefined;
}

/** Like `traversalOf`, where every index must be a literal. */
export function staticTraversal(expression: Expression): Traversal | undefined {
  const traversal = traversalOf(expression);
  return traversal?.steps.every((step) => step.kind === "attribute" || step.key.kind === "literal")
    ? traversal
    : undefined;
}

/** The steps of a `staticTraversal`, as a path into a value. */
export function pathOf({ steps }: Traversal): Path {
  return steps.flatMap((step): PathStep[] => {
    if (step.kind === "attribute") return [{ kind: "attribute", name: step.name }];
    return step.key.kind === "literal" ? [{ kind: "index", key: step.key.value }] : [];
  });
}

/** The instance key that a literal string or whole number stands for. */
export function literalKey(expression: Expression): InstanceKey {
  if (expression.kind !== "literal") return undefined;
  const { value } = expression;
  if (value.kind === "string") return value.value;
  return value.kind === "number" ? toSafeInteger(value.value) : undefined;
}

export function nameOf(step: Step | undefined): string | undefined {
  return step?.kind === "attribute" ? step.name : undefined;
}
