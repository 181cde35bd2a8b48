// An argument that is set twice in one block. Terraform 0.11 joined two lists, merged two maps, and else took the last.
import { type Diagnostics, error } from "../diagnostics/diagnostic.ts";
import { locationOf } from "../diagnostics/range.ts";
import { legacyWarning } from "./legacy.ts";
import type { Attribute, Body, Expression } from "./tree.ts";
import { children } from "./walk.ts";

export interface Repeat {
  readonly earlier: Attribute;
  readonly later: Attribute;
}

/** The one argument that Terraform 0.11 made of the two. */
export function combined({ expression: first }: Attribute, later: Attribute): Attribute {
  const { expression } = later;
  if (first.kind === "tuple" && expression.kind === "tuple") {
    return { ...later, expression: { ...expression, items: [...first.items, ...expression.items] } };
  }
  if (first.kind === "object" && expression.kind === "object") {
    return { ...later, expression: { ...expression, items: [...first.items, ...expression.items] } };
  }
  return later;
}

/** Terraform 0.11 could not combine a list or a map with anything else. */
export function canCombine({ earlier, later }: Repeat): boolean {
  const kinds = [earlier.expression.kind, later.expression.kind];
  return kinds[0] === kinds[1] || !kinds.some((kind) => kind === "tuple" || kind === "object");
}

/** In a file of today a repeat is a mistake, often of a merge, so only a file in the old style is read the old way. */
export function reportRepeats(repeats: readonly Repeat[], file: Body, diagnostics: Diagnostics): void {
  const old = repeats.length > 0 && isOldStyle(file);
  for (const repeat of repeats) {
    const { earlier, later } = repeat;
    const upgrade = canCombine(repeat) ? ' In a module for Terraform 0.11, "stemform fmt -upgrade" does that.' : "";
    const detail = `"${later.name}" was already set at ${locationOf(earlier.nameRange)}. Keep one of the two.${upgrade}`;
    diagnostics.push(
      old && canCombine(repeat)
        ? legacyWarning("an argument that is set twice", later.nameRange)
        : error("Attribute redefined", detail, later.nameRange),
    );
  }
}

/** Whether the file has a `"${ }"` around a whole expression, and no expression outside quotes. */
function isOldStyle(file: Body): boolean {
  const leaves = leavesOf(file);
  const isOld = (leaf: Expression): boolean =>
    ["literal", "template", "templateWrap"].includes(leaf.kind) ||
    (leaf.kind === "unary" && leaf.operand.kind === "literal");
  return leaves.some(({ kind }) => kind === "templateWrap") && leaves.every(isOld);
}

function leavesOf({ attributes, blocks }: Body): Expression[] {
  const within = (expression: Expression): Expression[] =>
    expression.kind === "tuple" || expression.kind === "object" ? children(expression).flatMap(within) : [expression];
  return [
    ...attributes.flatMap(({ expression }) => within(expression)),
    ...blocks.flatMap(({ body }) => leavesOf(body)),
  ];
}
