import { type Diagnostics, hasErrors } from "../../diagnostics/diagnostic.ts";
import type { Evaluator } from "../evaluate/evaluator.ts";
import { isPartial, type Plan } from "../model/plan.ts";
import { findCycle } from "../order/acyclic.ts";
import { orderChecks } from "../order/checks.ts";
import { DeleteOrder } from "../order/deletes.ts";
import { orderForgets } from "../order/forgets.ts";
import { addEvaluations, orderByReferences } from "../order/forward.ts";
import { type Operation, OperationGraph } from "../order/operations.ts";
import { settlePreferences } from "../order/preferences.ts";
import { spareOldObjects } from "../order/spared.ts";
import { UndoOrder } from "../order/undos.ts";
import { Waits } from "../order/waits.ts";
import { Work } from "../order/work.ts";
import { type Batched, intoBatches, paceSequence } from "../rollouts/batches.ts";
import type { Health } from "../rollouts/model.ts";
import { checkLoneMembers, checkReplacedDependents, describeOperationCycle } from "../rollouts/obstacles.ts";
import { SequenceFinder } from "../rollouts/sequences.ts";

export interface Order {
  /** Without cycles, unless the diagnostics have an error. */
  readonly operations: readonly Operation[];
  readonly rollouts: readonly Batched[];
  readonly notes: readonly string[];
  readonly diagnostics: Diagnostics;
}

/** From changes to operations. The evaluator must still hold the planned values. Nothing is changed. */
export function orderOf(evaluator: Evaluator, plan: Plan, health: Health): Order {
  const diagnostics: Diagnostics = [];
  const normal = plan.options.mode === "normal";
  const graph = new OperationGraph();
  const work = new Work(graph, evaluator, plan);
  const sequences =
    normal && plan.options.rollout
      ? new SequenceFinder(evaluator, work, isPartial(plan.options), diagnostics).find()
      : [];
  const rollouts = sequences.map((sequence) => intoBatches(sequence, health));
  for (const rollout of rollouts) paceSequence(graph, rollout);

  const waits = new Waits(graph, work, normal);
  orderByReferences(graph, work, waits);
  orderChecks(graph, evaluator.graph, work);
  new UndoOrder(graph, plan, work).connect();
  new DeleteOrder(graph, evaluator, plan, work, waits).connect();
  if (normal) orderForgets(graph, evaluator, work, waits);
  if (normal) addEvaluations(evaluator, plan, waits);
  waits.fill();

  const cycle = hasErrors(diagnostics) ? undefined : findCycle(graph);
  if (cycle) diagnostics.push(describeOperationCycle(cycle));
  if (hasErrors(diagnostics)) return { operations: graph.operations, rollouts, notes: [], diagnostics };
  const notes = new Set(settlePreferences(graph).flatMap(({ note }) => note ?? []));
  for (const rollout of rollouts) checkReplacedDependents(graph, work, rollout, diagnostics);
  checkLoneMembers(rollouts, diagnostics);
  for (const note of normal ? spareOldObjects(graph, plan) : []) notes.add(note);
  return { operations: graph.operations, rollouts, notes: [...notes], diagnostics };
}
