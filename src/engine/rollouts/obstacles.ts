import { compareInstances, formatInstance, formatStatic, type InstanceAddress } from "../../addresses/address.ts";
import { shortestPath } from "../../config/graph/components.ts";
import type { BlockNode } from "../../config/graph/model.ts";
import { type Diagnostic, type Diagnostics, error, warning } from "../../diagnostics/diagnostic.ts";
import type { Range } from "../../diagnostics/range.ts";
import { append } from "../model/maps.ts";
import { deletesLate, type RunChange } from "../model/plan.ts";
import { describeChain } from "../order/acyclic.ts";
import type { Operation, OperationGraph } from "../order/operations.ts";
import type { Work } from "../order/work.ts";
import type { Batched } from "./batches.ts";
import { type Batch, isLapsed, type Rollout, type RolloutMember, type Visit } from "./model.ts";
import { isFirstRun, isSuccessor, runOf } from "./operation-kinds.ts";
import type { Sequences } from "./sequence.ts";
import { batchSizes } from "./settings.ts";

export const LAST_RESORT = "To change everything at once, use -rollout=false.";

export function describeOperationCycle(chain: readonly Operation[], { starts }: Sequences): Diagnostic {
  const rollout = chain.flatMap((operation) => starts.get(operation) ?? [])[0]?.batched.rollout;
  if (!rollout) {
    const blocks = chain.flatMap(({ task }) => ("block" in task ? [task.block.node.config] : []));
    const run = blocks.find(({ mode }) => mode === "provisioner");
    const way =
      run && blocks.some(({ mode }) => mode === "verify")
        ? "A gate is checked after the runs that it guards, so none of them can wait for it. Use a second verify block for what must hold before the run."
        : "Apply a part of them first with -target.";
    const detail = `These changes wait for one another:\n${describeChain(chain)}\n${way}`;
    return error("Cycle", detail, (run ?? blocks[0])?.range);
  }
  const way = tradesHosts(chain)
    ? "These hosts trade keys, so each would have to be out of service before the other is back. Give each host a key that stays with it (for_each), move the machines along with their hosts (moved), or take one host out in an apply of its own."
    : "Give the machines addresses that are known while planning, move the step that needs every member into a provisioner without a rollout, or make a replaced dependency create_before_destroy.";
  const detail = `An earlier batch needs something that cannot happen until a later one:\n${describeChain(chain)}\n${way} ${LAST_RESORT}`;
  return error(`The rollout of ${rollout.name} cannot be paced`, detail, rollout.range);
}

/** Whether a member waits for the end of what another member had at its own address in the state. */
function tradesHosts(chain: readonly Operation[]): boolean {
  const idOf = (operation: Operation | undefined): string | undefined =>
    operation && "change" in operation.task ? formatInstance(operation.task.change.address) : undefined;
  return chain.some((operation, index) => {
    const next = chain[index + 1];
    const isSameAddress = idOf(operation) !== undefined && idOf(next) === idOf(operation);
    return isSameAddress && next?.pacing && operation.pacing && next.pacing.member !== operation.pacing.member;
  });
}

/** A resource that depends on the group and is replaced too goes before the first batch and is back after the last. */
export function checkReplacedDependents(
  graph: OperationGraph,
  work: Work,
  { rollout, batches }: Batched,
  diagnostics: Diagnostics,
): void {
  const [first, last] = [batches[0], batches.at(-1)];
  if (!first || !last || first === last) return;
  const replaced = new Map<string, Operation[]>();
  for (const operation of [...work.deletes.values()].flat()) {
    const change = operation.task.kind === "delete" ? operation.task.change : undefined;
    if (change?.action === "replace" && !deletesLate(change) && !operation.pacing)
      append(replaced, formatStatic(change.address), operation);
  }
  const path = (from: Operation | undefined, to: Operation | undefined): Operation[] | undefined =>
    from &&
    to &&
    shortestPath(from.id, to.id, (id) => graph.operations[id]?.after ?? [])?.flatMap(
      (id) => graph.operations[id] ?? [],
    );
  const machineChange = ({ visits }: Batch): Operation | undefined =>
    visits.flatMap(({ operations }) => operations).findLast(({ task }) => task.kind === "write");
  for (const [label, deletions] of replaced) {
    const [deletion] = deletions;
    const creation =
      deletion?.task.kind === "delete"
        ? work.byInstance.get(formatInstance(deletion.task.change.address))?.created
        : undefined;
    const down = path(machineChange(first), deletion);
    const up = down && path(creation, machineChange(last));
    if (!down || !up) continue;
    const detail =
      `${label} depends on the group and is replaced too. It is destroyed before the first batch:\n${describeChain(down)}\n` +
      `and is not back until after the last:\n${describeChain(up)}\nGive it create_before_destroy, or make one for each machine, which is redone within each batch. ${LAST_RESORT}`;
    // One shared object is missing for a while. One for each machine would take every machine down at once.
    if (deletions.length > 1)
      diagnostics.push(error(`The rollout of ${rollout.name} cannot be paced`, detail, rollout.range));
    else diagnostics.push(warning(`${label} is not paced by the rollout of ${rollout.name}`, detail, rollout.range));
  }
}

/** A member that is down may need a change on a healthy one first, which would leave more down than a batch allows. */
export function checkDownFirst(
  graph: OperationGraph,
  { rollout, health, batches }: Batched,
  diagnostics: Diagnostics,
): void {
  const isDown = ({ kind, member, operations }: Visit): boolean =>
    (kind === "broken" || kind === "down") &&
    !member.swapped &&
    (member.lost ||
      health.fails(member) ||
      (!health.isNew(member) && operations.some((operation) => mends(member, operation))));
  const sizeOf = batchSizes(rollout);
  let waiting = batches.flatMap(({ visits }) => visits).filter(isDown);
  for (const [index, { visits }] of batches.entries()) {
    waiting = waiting.filter((visit) => !visits.includes(visit));
    const healthy = visits.filter((visit) => visit.kind === "staying" && interrupts(visit));
    const limit = sizeOf(index, false) + rollout.maxFailures;
    const [[down], [first]] = [waiting, healthy];
    if (!down || !first || healthy.length + new Set(waiting.map(({ member }) => member)).size <= limit) continue;
    const needs = (id: number): readonly number[] =>
      graph.operations[id]?.task.kind === "batch" ? [] : (graph.operations[id]?.after ?? []);
    const chain = down.operations
      .flatMap((from) => first.operations.map((to) => shortestPath(from.id, to.id, needs) ?? []))
      .find(({ length }) => length > 0)
      ?.flatMap((id) => graph.operations[id] ?? []);
    if (!chain) continue;
    const detail =
      `${down.member.name} is down, and cannot be mended before ${first.member.name} is taken down too` +
      `:\n${describeChain(chain)}\nMend it with the configuration as it was, or raise max_failures. ${LAST_RESORT}`;
    diagnostics.push(error(`The rollout of ${rollout.name} cannot be paced`, detail, rollout.range));
    return;
  }
}

/** It repeats a run that did not finish, or is the rollout's own run that had to wait for such a one. */
function mends({ memberships, records }: RolloutMember, operation: Operation): boolean {
  const run = runOf(operation);
  const isRun = ({ address }: { readonly address: InstanceAddress }): boolean =>
    run !== undefined && compareInstances(address, run.address) === 0;
  const unfinished = records.filter(isLapsed);
  return unfinished.some(isRun) || (unfinished.length > 0 && isFirstRun(operation) && memberships.some(isRun));
}

/** An old machine that waits for its successor goes on serving, unless something that it uses is deleted. */
export function interrupts({ member: { late }, operations }: Visit): boolean {
  return (
    (late.size === 0 && !operations.some(isSuccessor)) ||
    operations.some((operation) => operation.task.kind === "delete" && !deletesLate(operation.task.change))
  );
}

/** A step that needs all the new machines can only follow the last replacement. */
export function checkLateRuns({ rollout, batches }: Batched, diagnostics: Diagnostics): void {
  const undone = new Set<RunChange>();
  const late = new Set<BlockNode>();
  for (const { visits } of batches) {
    const tasks = visits.flatMap(({ operations }) => operations.map(({ task }) => task));
    for (const task of tasks) if (task.kind === "run" && undone.has(task.change)) late.add(task.block.node);
    for (const task of tasks) if (task.kind === "undo" && task.change.undoes) undone.add(task.change);
  }
  for (const { label, range } of late) {
    const detail = `It needs what later batches make, so a machine that is replaced is without it until they are done. To avoid that, give the machines create_before_destroy, or addresses that are known while planning.`;
    diagnostics.push(warning(`${label} runs after the replacements of ${rollout.name}`, detail, range));
  }
}

/** Each instance of a module has a rollout of its own, which paces nothing when the module holds one machine. */
export function checkLoneMembers(rollouts: readonly Batched[], diagnostics: Diagnostics): void {
  const lone = new Map<Range, Rollout[]>();
  for (const { rollout, batches } of rollouts) {
    if (rollout.members.length === 1 && rollout.members[0]?.role === "staying" && batches.length > 0)
      append(lone, rollout.range, rollout);
  }
  for (const [range, alike] of lone) {
    if (alike.length < 2) continue;
    const detail =
      `Each instance of the module has a rollout of its own, with one member, so ${alike.length} members change at once. ` +
      'To pace them, put the rollout in the lifecycle of the module call, or move the provisioner and its gate to the calling module, with "resource = module.NAME".';
    diagnostics.push(warning(`The rollout of ${alike[0]?.name} does not span its module's instances`, detail, range));
  }
}
