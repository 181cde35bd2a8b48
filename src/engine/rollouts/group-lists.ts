import { formatStatic, type InstanceAddress } from "../../addresses/address.ts";
import type { BlockNode } from "../../config/graph/model.ts";
import { referredBlocks } from "../../config/graph/upstream.ts";
import { dependencyName, ownNames } from "../dependencies/stored-names.ts";
import { append } from "../model/maps.ts";
import { deletesLate } from "../model/plan.ts";
import { waitsOf } from "../order/acyclic.ts";
import type { Operation, OperationGraph } from "../order/operations.ts";
import type { Work } from "../order/work.ts";
import type { Health } from "./health.ts";
import { needsBatch, type Rollout } from "./model.ts";
import { newWork } from "./old-machines.ts";
import { isSuccessor } from "./operation-kinds.ts";

/**
 * A resource or a run that lists the machines, and that no member needs, is updated once all the new ones have passed.
 * The old ones wait for that update, and so leave in a pass of their own:
 *
 *   resource "aws_lb_target_group" "web" { targets = aws_instance.web[*].id }
 */
export function orderGroupLists(
  graph: OperationGraph,
  work: Work,
  rollout: Rollout,
  health: Health,
  peerLists: ReadonlySet<Operation>,
): void {
  const { name, members } = rollout;
  const paced = members.flatMap((member) => member.paced);
  const outliving = paced.flatMap((operation) => {
    const { task } = operation;
    const outlives = isSuccessor(operation) || (task.kind === "delete" && deletesLate(task.change));
    return outlives && "change" in task ? task.change.address : [];
  });
  const leaving = members.filter(({ role }) => role === "leaving").flatMap((member) => member.paced);
  const deleted = leaving.flatMap(({ task }) => (task.kind === "delete" ? task.change.address : []));
  if (outliving.length + deleted.length === 0) return;
  const staying = members.filter(({ role }) => role !== "leaving");
  const changes = staying.flatMap((member) => [
    ...newWork(member),
    ...(needsBatch(member) && member.ahead.length === 0 ? member.gates : []),
  ]);
  const needed = blocksNeededBy([...changes, ...members.flatMap(({ gates }) => gates)]);
  const isOutside = (operation: Operation): boolean =>
    !peerLists.has(operation) &&
    operation.pacing?.member.rollout !== rollout &&
    "block" in operation.task &&
    !needed.has(operation.task.block.node);

  const passed = graph.join(`new machines of ${name} passed`, changes);
  for (const list of readersOf(work, outliving).filter(isOutside)) {
    if (isRerun(list) || (list.task.kind === "write" && !list.pacing)) list.after.push(passed.id);
  }
  // A resource's dependents are updated before it is deleted in any case. This does the same for runs.
  const runs = readersOf(work, [...outliving, ...deleted]).filter((list) => isRerun(list) && isOutside(list));
  if (runs.length === 0) return;
  const ends = members.flatMap((member) =>
    member.role !== "leaving" ? [...member.late.keys()] : health.conditionOf(member) === "up" ? member.paced : [],
  );
  const tooLate = followersOf(graph, ends);
  const updated = graph.join(
    `lists of ${name} updated`,
    runs.filter((run) => !tooLate.has(run)),
  );
  for (const end of ends) end.after.push(updated.id);
}

export function isRerun({ task }: Operation): boolean {
  const reason = task.kind === "run" ? task.change.reason?.kind : undefined;
  return reason === "inputs-changed" || reason === "inputs-unknown" || reason === "failed" || reason === "interrupted";
}

export function blocksNeededBy(operations: readonly Operation[]): Set<BlockNode> {
  const nodes = new Set(operations.flatMap(({ task }) => ("block" in task ? task.block.node : [])));
  return new Set([...nodes].flatMap((node) => [node, ...referredBlocks(node)]));
}

/** The operations of the instances that refer to the blocks of these machines. */
function readersOf(work: Work, machines: readonly InstanceAddress[]): Operation[] {
  const names = new Set(machines.flatMap(ownNames));
  const labels = new Set(machines.map(formatStatic));
  return [...work.byBlock].flatMap(([block, instances]) => {
    const reads = ({ label }: BlockNode): boolean =>
      labels.has(label) && names.has(dependencyName(block.address, label));
    return [...referredBlocks(block.node)].some(reads) ? Array.from(instances.values(), ({ created }) => created) : [];
  });
}

function followersOf({ operations }: OperationGraph, first: readonly Operation[]): Set<Operation> {
  const followers = new Map<number, Operation[]>();
  for (const operation of operations) for (const id of waitsOf(operation)) append(followers, id, operation);
  const reached = new Set(first);
  for (const { id } of reached) for (const follower of followers.get(id) ?? []) reached.add(follower);
  return reached;
}
