import { attachedResources } from "../../config/graph/attachment.ts";
import type { ActionNode, BlockNode, ExpandNode } from "../../config/graph/model.ts";
import type { Repetition } from "../../config/model.ts";
import { error } from "../../diagnostics/diagnostic.ts";
import { textOf } from "../../diagnostics/range.ts";
import { labelOf } from "../dependencies/deferrals.ts";
import type { Planning } from "../dependencies/planning.ts";
import { reportUnknownExpansion } from "../evaluate/expansion.ts";
import { type Awaited, awaitedValues, isDeferring } from "./awaited.ts";
import { keySources } from "./key-sources.ts";

/** Defers a block or a module call whose instances are unknown. False, with an error, if no apply would help. */
export async function deferForKeys(
  planning: Planning,
  node: ActionNode | BlockNode | ExpandNode,
  repetition: Repetition,
): Promise<boolean> {
  const { deferrals, evaluator, session } = planning;
  const attachment = node.kind === "block" ? node.attachment : undefined;
  const deciding = [
    attachment?.kind === "objects" ? attachment.expression : repetition.expression,
    ...attachedResources(attachment).flatMap(({ key }) => key ?? []),
  ];
  const edges = node.edges.filter(({ expression }) => expression && deciding.includes(expression));
  const deferring = isDeferring(planning);
  const sources = deciding.flatMap((expression) => keySources(node, expression));
  // A function or a conversion may make the keys unknown for an unknown element.
  const find = (): Awaited | undefined => awaitedValues(planning, sources) ?? awaitedValues(planning, edges);
  const awaited = deferring ? await evaluator.attempt(find) : undefined;
  const { kind: argument, expression } = repetition;
  if (awaited) deferrals.defer(node, { kind: "keys", subject: labelOf(node), argument, ...awaited });
  else if (!deferring || planning.selection.partial) reportUnknownExpansion(repetition, session.diagnostics);
  else {
    const detail =
      `${textOf(expression.range)} is still unknown, and no change that is left would make it known, so the instances of ${labelOf(node)} cannot be planned. ` +
      "Functions such as timestamp() and uuid() are unknown in every plan. Keep such a result in a terraform_data, and read it from there.";
    session.diagnostics.push(error(`Invalid ${argument} argument`, detail, expression.range));
  }
  return awaited !== undefined;
}
