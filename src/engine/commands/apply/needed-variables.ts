import { formatStatic } from "../../../addresses/address.ts";
import { edgesRead, type Node, type ReferenceGraph } from "../../../config/graph/model.ts";
import { providerKey } from "../../../config/graph/nodes.ts";
import { resourceConfig } from "../../model/block-config.ts";
import { isPartial, type Plan, type ResourceChange } from "../../model/plan.ts";

/** The names of the root variables that applying a plan reads, as far as the references tell. */
export function neededVariables(graph: ReferenceGraph, plan: Plan): Set<string> {
  if (plan.options.mode === "refresh-only" && plan.invocations.length === 0) return new Set();
  const reached = new Set([
    ...plan.resources.flatMap((change) => readersFor(graph, change)),
    ...[...plan.runs.filter(({ after }) => after.kind !== "null").map(({ address }) => address), ...plan.verifications]
      .map((address) => graph.blocks.get(formatStatic(address)))
      .filter((node) => node !== undefined),
    ...plan.invocations.flatMap(({ address }) => graph.actions.get(formatStatic(address)) ?? []),
    ...(plan.options.mode === "normal" ? evaluatedAnyway(graph, plan) : []),
  ]);
  const names = new Set<string>();
  for (const node of reached) {
    if (node.kind === "variable" && !node.tree.parent) names.add(node.config.name);
    for (const { to } of edgesRead(node)) {
      const unread = node.kind === "contents" && (to.kind === "variable" || to.kind === "local");
      if (!unread) reached.add(to);
    }
  }
  return names;
}

function readersFor(graph: ReferenceGraph, { action, address, provider, resumeFrom }: ResourceChange): Node[] {
  if (action === "forget") return [];
  if (action === "delete") {
    const node = address.mode === "managed" && graph.providers.get(providerKey(provider));
    return node ? [node] : [];
  }
  const node = graph.blocks.get(formatStatic(address));
  const config = resourceConfig(node);
  const checked = config !== undefined && config.preconditions.length + config.postconditions.length > 0;
  return node && (action !== "no-op" || resumeFrom !== undefined || checked) ? [node] : [];
}

function evaluatedAnyway({ nodes }: ReferenceGraph, { options, outputs }: Plan): Node[] {
  const planned = new Set(outputs.map(({ name }) => `output.${name}`));
  const hasConditions = (node: Node): boolean =>
    node.kind === "check" ||
    (node.kind === "variable" && node.config.validations.length > 0) ||
    (node.kind === "output" && node.config.preconditions.length > 0);
  return nodes.filter((node) => planned.has(node.label) || (!isPartial(options) && hasConditions(node)));
}
