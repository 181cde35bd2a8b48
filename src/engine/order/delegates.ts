import { formatBlock, formatInstance } from "../../addresses/address.ts";
import { decodeRun } from "../../state/run-codec.ts";
import { append, memo } from "../model/maps.ts";
import type { PlannedOn } from "../model/member.ts";
import type { Plan } from "../model/plan.ts";
import { Barriers } from "./barriers.ts";
import type { Operation, OperationGraph } from "./operations.ts";
import type { Work } from "./work.ts";

/** `on` creates no dependency, so each of these waits gives way to any other. They spare a step a search for a host. */
export function orderDelegated(graph: OperationGraph, plan: Plan, work: Work): void {
  const groups = new Map<string, Operation[]>();
  for (const [id, { block, created }] of work.byInstance) {
    const { task } = created;
    const on = task.kind === "run" ? task.change.on : plan.members.get(id)?.on;
    if (!on || (task.kind === "run" && task.change.action === "no-op")) continue;
    if (!on.group) followMachines(graph, work, created, on);
    else if (task.kind === "run") append(groups, block.id, created);
  }
  for (const runs of groups.values()) foundFirst(graph, plan, runs);
  growThenShrink(graph, work, groups);
  keepHostsForUndos(graph, work);
}

/** Where none of the machines exists yet, or all are replaced. */
function followMachines(graph: OperationGraph, work: Work, step: Operation, { hosts, machines }: PlannedOn): void {
  const isMade = (machine: string): boolean => ["create", "replace"].includes(work.changes.get(machine)?.action ?? "");
  const [first = ""] = machines;
  const made = work.byInstance.get(first)?.ready;
  if (made && machines.length === hosts.length && machines.every(isMade)) graph.prefer(step, made, "afterAny");
}

/** Nobody can join before a member that has tried to found the group has done so, or one that is in it is adopted. */
function foundFirst(graph: OperationGraph, { priorState }: Plan, runs: readonly Operation[]): void {
  const founder = runs.find(({ task }) => {
    if (task.kind !== "run" || task.change.action === "replace") return false;
    const stored = priorState.instances.get(formatInstance(task.change.address))?.current;
    return stored && decodeRun(stored, task.change.address).founding;
  });
  const first = founder ?? runs.find(({ task }) => task.kind === "run" && task.change.adoption?.kind === "holds");
  for (const run of runs) if (first && run !== first) graph.preferFirst(run, first, "afterAny");
}

/** Without a rollout to see to it, the last old member could leave before the first new one has joined. */
function growThenShrink(graph: OperationGraph, work: Work, groups: ReadonlyMap<string, readonly Operation[]>): void {
  const joined = new Map<string, Operation>();
  for (const { operation, change, undo } of work.allUndos) {
    const block = formatBlock(change.address);
    const runs = groups.get(block);
    if (!runs || operation.pacing || change.action !== "undo" || undo.machineGone || undo.precedesRuns) continue;
    graph.preferFirst(
      operation,
      memo(joined, block, () => graph.join(`members of ${block} joined`, runs)),
    );
  }
}

/** A machine, and what runs on it, outlasts the undos that may execute there. */
function keepHostsForUndos(graph: OperationGraph, work: Work): void {
  const barriers = new Barriers("undos on the machine done");
  for (const { operation, undo } of work.allUndos) {
    for (const machine of undo.on?.machines ?? []) barriers.first(machine, operation);
    if (!undo.on && undo.executes && undo.member.machine) barriers.following(undo.member.machine, operation);
  }
  for (const [machine, deletions] of work.deletes)
    for (const deletion of deletions) barriers.following(machine, deletion);
  barriers.connect(graph, { strength: "preferred" });
}
