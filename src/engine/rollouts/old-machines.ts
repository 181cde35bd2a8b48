import { formatStatic } from "../../addresses/address.ts";
import type { BlockNode } from "../../config/graph/model.ts";
import { referredBlocks } from "../../config/graph/upstream.ts";
import { dependencyName, ownNames } from "../dependencies/stored-names.ts";
import { memo } from "../model/maps.ts";
import { deletesLate, type Plan } from "../model/plan.ts";
import { Barriers } from "../order/barriers.ts";
import type { Operation, OperationGraph } from "../order/operations.ts";
import type { Work } from "../order/work.ts";
import { needsBatch, type Rollout, type RolloutMember } from "./model.ts";

/** Under `create_before_destroy`, an old machine and its runs stay until the successor's runs and gates have passed. */
export function orderOldMachines(graph: OperationGraph, plan: Plan, rollouts: readonly Rollout[]): void {
  const members = rollouts.flatMap((rollout) => rollout.members);
  const byName = new Map(members.map((member) => [member.name, member]));
  const trials = new Map<RolloutMember, Operation>();
  for (const member of members) {
    for (const [operation, machine] of member.late) {
      const successor = byName.get(plan.ownership.present.get(machine) ?? "") ?? member;
      const trial = memo(trials, successor, () =>
        graph.join(`${successor.name} passed`, [...newWork(successor), ...successor.gates]),
      );
      operation.after.push(trial.id);
    }
  }
}

/**
 * A resource that lists the machines, and that no member needs, is updated once all the new ones have passed. The old
 * ones wait for that update, and so leave in a pass of their own:
 *
 *   resource "aws_lb_target_group" "web" { targets = aws_instance.web[*].id }
 */
export function orderGroupLists(graph: OperationGraph, work: Work, rollouts: readonly Rollout[]): void {
  const barriers = new Barriers("new machines in service");
  const needed = new Map<string, Set<BlockNode>>();
  for (const { name, members } of rollouts) {
    const old = members
      .flatMap(({ paced }) => paced)
      .flatMap(({ task }) => (task.kind === "delete" && deletesLate(task.change) ? task.change.address : []));
    const changes = members
      .filter(({ role }) => role !== "leaving")
      .flatMap((member) => [
        ...newWork(member),
        ...(needsBatch(member) && member.ahead.length === 0 ? member.gates : []),
      ]);
    if (old.length === 0 || changes.length === 0) continue;
    const passed = graph.join(`new machines of ${name} passed`, changes);
    for (const found of new Set(old.flatMap(ownNames))) barriers.first(found, passed);
    const nodes = new Set(
      [...changes, ...members.flatMap(({ gates }) => gates)].flatMap(({ task }) =>
        "block" in task ? task.block.node : [],
      ),
    );
    for (const label of new Set(old.map(formatStatic))) {
      const blocks = memo(needed, label, () => new Set());
      for (const node of nodes) for (const block of [node, ...referredBlocks(node)]) blocks.add(block);
    }
  }
  for (const { block, created } of needed.size > 0 ? work.byInstance.values() : []) {
    if (created.task.kind !== "write" || created.pacing) continue;
    for (const { label } of referredBlocks(block.node)) {
      if (needed.get(label)?.has(block.node) === false)
        barriers.following(dependencyName(block.address, label), created);
    }
  }
  barriers.connect(graph, { strength: "required" });
}

function newWork({ paced, late, ahead }: RolloutMember): Operation[] {
  return [...paced.filter((operation) => !late.has(operation)), ...ahead];
}
