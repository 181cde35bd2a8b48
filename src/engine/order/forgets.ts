import { modulePrefix } from "../../config/graph/model.ts";
import type { Evaluator } from "../evaluate/evaluator.ts";
import type { OperationGraph } from "./operations.ts";
import { viewOf, type Waits } from "./waits.ts";
import type { Work } from "./work.ts";

/** As in Terraform, forgetting is part of a module's work, so it waits for what the module's call waits for. */
export function orderForgets(graph: OperationGraph, evaluator: Evaluator, work: Work, waits: Waits): void {
  if (work.forgets.size === 0) return;
  for (const node of evaluator.graph.nodes) {
    if (node.kind !== "expand") continue;
    const prefix = `${modulePrefix(node.tree)}module.${node.call.name}.`;
    const forgets = [...work.forgets].flatMap(([within, operations]) => (within.startsWith(prefix) ? operations : []));
    if (forgets.length === 0) continue;
    const calls = evaluator.instancesOf(node.tree).map((module) => waits.node(node, module, viewOf(node)));
    const called = graph.join(node.label, calls);
    for (const forget of forgets) graph.prefer(forget, called);
  }
}
