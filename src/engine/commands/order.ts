import { type Diagnostics, hasErrors } from "../../diagnostics/diagnostic.ts";
import type { Evaluator } from "../evaluate/evaluator.ts";
import { hasRollouts } from "../model/block-config.ts";
import type { Plan } from "../model/plan.ts";
import { ActionOrder } from "../order/actions.ts";
import { findCycle } from "../order/acyclic.ts";
import { orderChecks } from "../order/checks.ts";
import { orderDelegated } from "../order/delegates.ts";
import { DeleteOrder } from "../order/deletes.ts";
import { orderForgets } from "../order/forgets.ts";
import { addEvaluations, orderByReferences } from "../order/forward.ts";
import { orderOnHosts, orderUnknownAddresses, orderUnknownMembers } from "../order/hosts.ts";
import { NarrowedOrder } from "../order/narrowed.ts";
import { type Operation, OperationGraph } from "../order/operations.ts";
import { OriginWaits } from "../order/origin-waits.ts";
import { settlePreferences } from "../order/preferences.ts";
import { orderShiftCheck } from "../order/shift-check.ts";
import { UndoOrder } from "../order/undos.ts";
import { Waits } from "../order/waits.ts";
import { Work } from "../order/work.ts";
import { type Batched, intoBatches } from "../rollouts/batches.ts";
import { orderGroupLists } from "../rollouts/group-lists.ts";
import { type Findings, Health, type LastOnes } from "../rollouts/health.ts";
import { orderHostCheck } from "../rollouts/late-shifts.ts";
import type { Rollout } from "../rollouts/model.ts";
import {
  checkDownFirst,
  checkLateRuns,
  checkLoneMembers,
  checkReplacedDependents,
  describeOperationCycle,
} from "../rollouts/obstacles.ts";
import { orderOldMachines } from "../rollouts/old-machines.ts";
import { findPeerLists } from "../rollouts/peer-lists.ts";
import { orderRenamedBlocks } from "../rollouts/renamed-blocks.ts";
import { Repeats } from "../rollouts/repeats.ts";
import { findRollouts, hasChanges } from "../rollouts/rollouts.ts";
import { Sequences } from "../rollouts/sequence.ts";
import { urgentOperations } from "../rollouts/urgent.ts";

export interface Order {
  /** Without cycles, unless the diagnostics have an error. */
  readonly operations: readonly Operation[];
  readonly rollouts: readonly Rollout[];
  /** For the rollouts that have changes. */
  readonly batched: readonly Batched[];
  readonly sequences: Sequences;
  readonly actions: Pick<ActionOrder, "hosts" | "following">;
  readonly notes: readonly string[];
  readonly diagnostics: Diagnostics;
}

/** From changes to operations. The evaluator must still hold the planned values. Nothing is changed. */
export function orderOf(evaluator: Evaluator, plan: Plan, findings: Findings, lastOnes: LastOnes = new Set()): Order {
  const diagnostics: Diagnostics = [];
  const normal = plan.options.mode === "normal";
  const graph = new OperationGraph();
  const work = new Work(graph, evaluator, plan);
  const isPaced = normal && plan.options.rollout && hasRollouts(evaluator.graph);
  const rollouts = isPaced ? findRollouts(evaluator, plan, work, diagnostics) : [];
  const healths = new Map(
    rollouts.filter(hasChanges).map((rollout) => [rollout, new Health(rollout, findings, lastOnes)]),
  );
  const changing = [...healths.keys()];

  const waits = new Waits(graph, work, normal);
  const origins = new OriginWaits(graph, plan.origins, evaluator, work, waits);
  const repeats = new Map(
    Array.from(healths, ([rollout, health]) => [
      rollout,
      new Repeats(graph, findPeerLists(plan, work, rollout, health), rollout),
    ]),
  );
  const urgent = new Set([...urgentOperations(healths), ...[...repeats.values()].flatMap((each) => each.hurried)]);
  const momentary = new Set([...repeats.values()].flatMap((each) => [...each.momentary]));
  const narrowed = new NarrowedOrder(
    graph,
    plan,
    work,
    waits,
    origins,
    (each) => urgent.has(each),
    (each) => momentary.has(each),
  );
  orderByReferences(graph, work, waits, narrowed);
  const undos = new UndoOrder(graph, plan, work);
  orderUnknownMembers(graph, work, origins);
  undos.orderAroundMachines();
  orderUnknownAddresses(graph, plan, work);
  orderOnHosts(graph, plan, work);
  orderChecks(graph, evaluator.graph, plan, work);
  undos.orderByRecords();
  new DeleteOrder(graph, evaluator, plan, work, waits).connect();
  orderDelegated(graph, plan, work);
  if (normal) orderForgets(graph, evaluator, work, waits);
  if (normal) addEvaluations(evaluator, plan, waits);
  const actions = new ActionOrder(graph);
  actions.connect(evaluator, plan, work, waits);
  waits.fill();

  if (normal) orderShiftCheck(graph, plan, work, origins);
  const hostChecks = new Map(changing.map((rollout) => [rollout, orderHostCheck(graph, plan, origins, rollout)]));
  orderOldMachines(graph, plan, changing);
  orderRenamedBlocks(changing);
  for (const [rollout, health] of healths) orderGroupLists(graph, work, rollout, health, momentary);
  const batched = intoBatches(graph, healths).map((each) => repeats.get(each.rollout)?.withRepeats(each) ?? each);
  const sequences = new Sequences(graph, repeats);
  for (const each of batched) sequences.add(each, hostChecks.get(each.rollout));

  const notes = [...narrowed.notes, ...batched.flatMap((each) => repeats.get(each.rollout)?.notes(each) ?? [])];
  const order = { operations: graph.operations, rollouts, batched, sequences, actions, notes, diagnostics };
  const cycle = hasErrors(diagnostics) ? undefined : findCycle(graph);
  if (cycle) diagnostics.push(describeOperationCycle(cycle, sequences));
  if (hasErrors(diagnostics)) return order;
  for (const each of batched) checkDownFirst(graph, each, diagnostics);
  settlePreferences(graph);
  for (const each of batched) checkReplacedDependents(graph, work, each, diagnostics);
  for (const each of batched) checkLateRuns(each, diagnostics);
  checkLoneMembers(batched, diagnostics);
  actions.insert();
  return order;
}
