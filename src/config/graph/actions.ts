import { type Diagnostics, error, withCode } from "../../diagnostics/diagnostic.ts";
import { didYouMean } from "../../diagnostics/suggestion.ts";
import { freeNames } from "../../language/invariance.ts";
import { expressionsInBody } from "../body-expressions.ts";
import type { ActionConfig, ActionReference, ModuleTree } from "../model.ts";
import { type ActionNode, type BlockNode, modulePrefix, type ReferenceGraph } from "./model.ts";

/** Inside an action's `config`, the object that triggers it. Elsewhere it is a resource type like any other. */
export const CALLER = "caller";

export function readsCaller({ body }: ActionConfig): boolean {
  return expressionsInBody(body).some(
    ({ expression, bound }) => !bound.has(CALLER) && freeNames(expression).variables.has(CALLER),
  );
}

/** The action that an entry of a trigger names. A wrong name is reported, and so is a key that is missing or has no use. */
export function actionNamed(
  { actions }: Pick<ReferenceGraph, "actions">,
  tree: ModuleTree,
  { name, key, range }: ActionReference,
  diagnostics: Diagnostics = [],
): ActionNode | undefined {
  const node = actions.get(modulePrefix(tree) + name);
  const repetition = node?.config.repetition?.kind;
  if (!node) {
    const detail = `This module has no ${name}.${didYouMean(name, tree.module.actions.keys())}`;
    diagnostics.push(withCode("unresolved-reference", error("Reference to undeclared action", detail, range)));
  } else if (repetition && !key) {
    diagnostics.push(error("Missing index", `${name} has ${repetition}, so name one instance: ${name}[KEY].`, range));
  } else if (key && !repetition) {
    diagnostics.push(error("Invalid index", `${name} has neither count nor for_each. Leave the key off.`, range));
  }
  return node;
}

/** A resource cannot wait for an action that reads it. It still waits for all else that the action reads. */
export function keepActionInputs(blocks: Iterable<BlockNode>): void {
  for (const node of blocks) {
    const inputs = node.lowered.flatMap(({ to }) => (to.kind === "action" ? to.edges : []));
    for (const edge of inputs) if (edge.to.loop !== node.loop) node.edges.push(edge);
  }
}

/** The resources that have a trigger for the action. */
export function callersOf({ blocks }: ReferenceGraph, action: ActionNode): BlockNode[] {
  return [...blocks.values()].filter((node) => [...node.edges, ...node.lowered].some(({ to }) => to === action));
}
