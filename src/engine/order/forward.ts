import { isNamed } from "../../config/graph/model.ts";
import { concerns, isTerraformOrder, namesOne, siblingsNamed, writtenKey } from "../dependencies/written-keys.ts";
import type { BlockInstance } from "../evaluate/block-instance.ts";
import type { Evaluator } from "../evaluate/evaluator.ts";
import { isPartial, type Plan } from "../model/plan.ts";
import { type NarrowedOrder, waitFor } from "./narrowed.ts";
import type { OperationGraph } from "./operations.ts";
import { narrowingFor } from "./pacing.ts";
import { viewOf, type Waits } from "./waits.ts";
import type { InstanceWork, Work } from "./work.ts";

/** Makes everything that is created, read, run or checked wait for what it refers to. */
export function orderByReferences(graph: OperationGraph, work: Work, waits: Waits, narrowed: NarrowedOrder): void {
  for (const [block, byKey] of [...work.byBlock]) {
    const instances = [...byKey.values()];
    if (waits.leadsToRollout(block.node)) for (const instance of instances) narrowed.connect(instance);
    else if (isNamed(block.node)) orderNamed(graph, waits, block, instances);
    else orderResource(waits, block, instances);
    orderAfterNamedSibling(waits, block, instances);
  }
}

function orderResource(waits: Waits, { node, module }: BlockInstance, instances: readonly InstanceWork[]): void {
  const view = viewOf(node);
  const inputs = waits.inputs(node, module, view);
  const lowered = node.lowered.filter((edge) => edge.to !== node || siblingsNamed(node) === "all");
  for (const { created, ready } of instances) {
    created.after.push(inputs.id);
    if (ready !== created)
      waitFor(
        ready,
        lowered.flatMap((edge) => waits.whole(edge, module, view)),
      );
  }
}

/** For a provisioner inside `aws_instance.node` that reads `aws_instance.node[0]`. */
function orderAfterNamedSibling(waits: Waits, block: BlockInstance, instances: readonly InstanceWork[]): void {
  const sibling = siblingsNamed(block.node);
  if (sibling === undefined || sibling === "all") return;
  const stockOrder = isTerraformOrder(block.node);
  for (const { key, created, ready } of instances) {
    if (ready === created || sibling.key === key) continue;
    const awaited = waits.instance(block, sibling.key, {
      loop: undefined,
      without: created.pacing && narrowingFor(created),
    });
    waitFor(stockOrder ? created : ready, [awaited]);
  }
}

function orderNamed(
  graph: OperationGraph,
  waits: Waits,
  block: BlockInstance,
  instances: readonly InstanceWork[],
): void {
  const { node, module } = block;
  const view = viewOf(node);
  const shared = node.edges.filter((edge) => !namesOne(edge) && edge.role !== "implied" && edge.role !== "connection");
  const individual = node.edges.filter((edge) => !shared.includes(edge));
  const barrier = graph.join(
    `inputs of ${block.id}`,
    new Set(shared.flatMap((edge) => waits.whole(edge, module, view))),
  );
  for (const { key, created } of instances) {
    const member = block.member(key);
    const awaited = individual.flatMap((edge) => {
      if (!concerns(edge, member)) return [];
      const written = writtenKey(edge, member);
      return written ? waits.one(edge, module, written.key, view) : waits.whole(edge, module, view);
    });
    waitFor(created, [barrier, ...awaited]);
  }
}

/** Adds what must be evaluated though no change waits for it: root outputs, conditions and `check` blocks. */
export function addEvaluations(evaluator: Evaluator, plan: Plan, waits: Waits): void {
  const partial = isPartial(plan.options);
  const planned = new Set(plan.outputs.map(({ name }) => `output.${name}`));
  const deferred = new Set(plan.unplanned);
  for (const node of evaluator.graph.nodes) {
    if (deferred.has(node.label)) continue;
    const conditional =
      node.kind === "check" ||
      (node.kind === "variable" && node.config.validations.length > 0) ||
      (node.kind === "output" && node.config.preconditions.length > 0);
    if (!planned.has(node.label) && (partial || !conditional)) continue;
    for (const module of evaluator.instancesOf(node.tree))
      waits.node(node, module, { loop: undefined, without: undefined });
  }
}
