import { textOf } from "../../diagnostics/range.ts";
import { guardedArguments } from "../../language/old-forms.ts";
import type { Edits } from "../../syntax/edits.ts";
import { scan } from "../../syntax/scanner.ts";
import type { Call, Expression, GetAttribute } from "../../syntax/tree.ts";
import { evaluatedChildren } from "../../syntax/walk.ts";
import type { Module } from "../model.ts";
import { joinPair } from "./gaps.ts";
import type { Site, UpgradeContext } from "./sites.ts";

/** `list()`, `map()`, and an attribute of a counted resource without an index. */
export function upgradeExpressions({ place, body }: Site, edits: Edits, { module }: UpgradeContext): void {
  const visit = (expression: Expression, guarded: boolean): void => {
    if (expression.kind === "attribute") upgradeCounted(expression, module, edits);
    else if (expression.kind === "call" && !guarded && upgradeCall(expression, edits)) return;
    const kept = expression.kind === "call" ? guardedArguments(expression) : [];
    for (const child of evaluatedChildren(expression)) visit(child, guarded || kept.includes(child));
  };
  for (const { name, expression } of body.attributes) {
    const isType = name === "type" && (place === "variable" || place === "output");
    if (!isType && name !== "ignore_changes") visit(expression, false);
  }
}

function upgradeCounted({ source, name, range }: GetAttribute, { blocks }: Module, edits: Edits): void {
  if (source.kind !== "attribute" || blocks.get(textOf(source.range))?.repetition?.kind !== "count") return;
  if (name === "count") edits.replace(range, `length(${textOf(source.range)})`);
  else edits.insert(source.range.end, "[0]");
}

/** True if it was rewritten. Its arguments then wait for the next round. */
function upgradeCall({ name, nameRange, args, expandFinal, range }: Call, edits: Edits): boolean {
  if (expandFinal || (name !== "list" && (name !== "map" || args.length % 2 === 1))) return false;
  const opener = scan(textOf(range)).find(({ kind }) => kind === "(");
  edits.replace(nameRange, `to${name}`);
  edits.insert(range.start + (opener?.end ?? 0), name === "list" ? "[" : "{");
  if (name === "map") writePairs(args, edits);
  edits.insert(range.end - 1, name === "list" ? "]" : "}");
  return true;
}

function writePairs(args: readonly Expression[], edits: Edits): void {
  for (const [index, value] of args.entries()) {
    const key = index % 2 === 1 ? args[index - 1] : undefined;
    if (!key) continue;
    joinPair(edits, key.range, value.range.start);
    if (!textOf(key.range).startsWith('"')) edits.wrap(key.range, "(", ")");
    // Between braces a line end would cut an operation short.
    const operation = value.kind === "binary" || value.kind === "conditional";
    if (operation && textOf(value.range).includes("\n")) edits.wrap(value.range, "(", ")");
  }
}
