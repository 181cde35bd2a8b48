import { isNamed } from "../../config/graph/model.ts";
import type { Scope } from "../../language/scope.ts";
import { isTerraformOrder, ownReferences } from "../dependencies/own-instances.ts";
import { concerns, isNarrow, narrowKey } from "../dependencies/written-keys.ts";
import type { BlockInstance } from "../evaluate/block-instance.ts";
import type { Evaluator } from "../evaluate/evaluator.ts";
import { isPartial, type Plan } from "../model/plan.ts";
import type { Operation, OperationGraph } from "./operations.ts";
import { viewOf, type Waits } from "./waits.ts";
import type { InstanceWork, Work } from "./work.ts";

function waitFor(operation: Operation, others: readonly Operation[]): void {
  for (const other of new Set(others)) operation.after.push(other.id);
}

/** Makes everything that is created, read, run or checked wait for what it refers to. */
export function orderByReferences(graph: OperationGraph, work: Work, waits: Waits): void {
  for (const [block, instances] of [...work.byBlock]) {
    if (isNamed(block.node)) orderNamed(graph, waits, block, instances.values());
    else orderResource(waits, block, instances.values());
  }
}

function orderResource(waits: Waits, block: BlockInstance, instances: Iterable<InstanceWork>): void {
  const { node, module } = block;
  const inputs = waits.inputs(node, module, viewOf(node));
  const own = ownReferences(node);
  const stockOrder = isTerraformOrder(node);
  for (const { key, created, ready } of instances) {
    created.after.push(inputs.id);
    if (ready === created || node.lowered.length === 0) continue;
    const view = viewOf(node, ready.placement);
    const scope = (): Scope => block.scope(block.member(key), block.value(key));
    const edges = node.lowered.filter((edge) => edge.to !== node || own.all);
    waitFor(
      ready,
      edges.flatMap((edge) => waits.whole(edge, module, view, scope)),
    );
    if (own.only && own.only.key !== key) {
      waitFor(stockOrder ? created : ready, [waits.instance(block, own.only.key, { ...view, loop: undefined })]);
    }
  }
}

function orderNamed(
  graph: OperationGraph,
  waits: Waits,
  block: BlockInstance,
  instances: Iterable<InstanceWork>,
): void {
  const { node, module } = block;
  const shared = node.edges.filter((edge) => !isNarrow(edge) && edge.role !== "implied" && edge.role !== "connection");
  const individual = node.edges.filter((edge) => !shared.includes(edge));
  let barrier: Operation | undefined;
  for (const { key, created } of instances) {
    const member = block.member(key);
    const { source } = member;
    const view = viewOf(node, created.placement);
    // In a rollout even a whole-block reference waits for something else in each batch.
    if (!view.limit) {
      barrier ??= graph.join(
        `inputs of ${block.id}`,
        new Set(shared.flatMap((edge) => waits.whole(edge, module, view))),
      );
      created.after.push(barrier.id);
    }
    const awaited = (view.limit ? node.edges : individual).flatMap((edge) => {
      if (!concerns(edge, member)) return [];
      const scope = (): Scope =>
        edge.role === "connection" && source
          ? source.block.scope(source.member, source.block.value(source.member.key))
          : block.scope(member);
      return isNarrow(edge)
        ? waits.one(edge, module, narrowKey(edge, member), view, scope)
        : waits.whole(edge, module, view, scope);
    });
    waitFor(created, awaited);
  }
}

/** Adds what must be evaluated though no change waits for it: root outputs, conditions and `check` blocks. */
export function addEvaluations(evaluator: Evaluator, plan: Plan, waits: Waits): void {
  const partial = isPartial(plan.options);
  const planned = new Set(plan.outputs.map(({ name }) => `output.${name}`));
  for (const node of evaluator.graph.nodes) {
    const conditional =
      node.kind === "check" ||
      (node.kind === "variable" && node.config.validations.length > 0) ||
      (node.kind === "output" && node.config.preconditions.length > 0);
    if (!planned.has(node.label) && (partial || !conditional)) continue;
    for (const module of evaluator.instancesOf(node.tree))
      waits.node(node, module, { loop: undefined, limit: undefined, settled: false });
  }
}
