import { formatInstance, formatStatic } from "../../addresses/address.ts";
import { attachedResources } from "../../config/graph/attachment.ts";
import { shortestPath } from "../../config/graph/components.ts";
import type { ReferenceGraph } from "../../config/graph/model.ts";
import { type Diagnostic, type Diagnostics, error, warning } from "../../diagnostics/diagnostic.ts";
import type { Range } from "../../diagnostics/range.ts";
import type { Selection } from "../dependencies/selection.ts";
import { append } from "../model/maps.ts";
import type { Plan, ResourceChange } from "../model/plan.ts";
import { describeChain } from "../order/acyclic.ts";
import { deletesLate } from "../order/deletes.ts";
import type { Operation, OperationGraph } from "../order/operations.ts";
import type { Work } from "../order/work.ts";
import type { Batched } from "./batches.ts";
import type { Sequence } from "./model.ts";

const LAST_RESORT = "To change everything at once, use -rollout=false.";

export function describeOperationCycle(chain: readonly Operation[]): Diagnostic {
  const batch = chain.map(({ task }) => task).find((task) => task.kind === "batch");
  if (!batch) {
    const blocks = chain.flatMap(({ task }) => ("block" in task ? [task.block.node.config] : []));
    const run = blocks.find(({ mode }) => mode === "provisioner");
    const way =
      run && blocks.some(({ mode }) => mode === "verify")
        ? "A gate is checked after the runs that it guards, so none of them can wait for it. Use a second verify block for what must hold before the run."
        : "Apply a part of them first with -target.";
    const detail = `These changes wait for one another:\n${describeChain(chain)}\n${way}`;
    return error("Cycle", detail, (run ?? blocks[0])?.range);
  }
  const detail =
    `An earlier batch needs something that cannot happen until a later one:\n${describeChain(chain)}\n` +
    "Refer to single instances (x[count.index]) or to values that are known while planning, make a replaced " +
    `dependency create_before_destroy, or turn a dependent resource into a named provisioner. ${LAST_RESORT}`;
  return error(`The rollout of ${batch.sequence.name} cannot be paced`, detail, batch.sequence.range);
}

/** A resource that depends on the group and is replaced too goes before the first batch and is back after the last. */
export function checkReplacedDependents(
  graph: OperationGraph,
  work: Work,
  { sequence, batches }: Batched,
  diagnostics: Diagnostics,
): void {
  const [first, last] = [batches[0], batches.at(-1)];
  if (!first || !last || first === last) return;
  const replaced = new Map<string, Operation[]>();
  for (const operation of [...work.deletes.values()].flat()) {
    const change = operation.task.kind === "delete" ? operation.task.change : undefined;
    if (change?.action === "replace" && !deletesLate(change) && !operation.placement)
      append(replaced, formatStatic(change.address), operation);
  }
  const path = (from: Operation | undefined, to: Operation | undefined): Operation[] | undefined =>
    from &&
    to &&
    shortestPath(from.id, to.id, (id) => graph.operations[id]?.after ?? [])?.flatMap(
      (id) => graph.operations[id] ?? [],
    );
  const machineChange = (units: typeof first): Operation | undefined =>
    units.flatMap((unit) => unit.paced).findLast(({ task }) => task.kind === "write");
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
      `and is not back until after the last:\n${describeChain(up)}\nMake it a named provisioner, which is redone within each batch. ${LAST_RESORT}`;
    // One shared object is missing for a while. One for each machine would take every machine down at once.
    if (deletions.length > 1)
      diagnostics.push(error(`The rollout of ${sequence.name} cannot be paced`, detail, sequence.range));
    else diagnostics.push(warning(`${label} is not paced by the rollout of ${sequence.name}`, detail, sequence.range));
  }
}

/** Targeting the machines alone must not slip past the rollout that protects them. */
export function checkLeftOutRollouts(
  references: ReferenceGraph,
  plan: Plan,
  selection: Selection,
  diagnostics: Diagnostics,
): void {
  for (const node of selection.partial ? references.blocks.values() : []) {
    const rollout = node.config.mode === "provisioner" ? node.config.rollout : undefined;
    if (!rollout) continue;
    const machines = attachedResources(node.attachment).map((part) => part.config);
    const runs = plan.runs.filter(({ address }) => formatStatic(address) === node.label);
    // A machine behind a module or a derived value shows only in the run that is undone on it.
    const traced = new Set(runs.map(({ previousObject }) => previousObject));
    const changing = plan.resources.filter(
      ({ action, address }) =>
        (action === "update" || action === "replace" || action === "delete") &&
        (traced.has(formatInstance(address)) ||
          machines.some((config) => config === references.blocks.get(formatStatic(address))?.config)),
    );
    const withRun = new Set(
      runs
        .filter(({ address }) => selection.includes(address, node))
        .flatMap(({ object, previousObject }) => [object, previousObject]),
    );
    const isPaced = ({ action, address }: ResourceChange): boolean =>
      action === "delete" ? selection.has(node) : withRun.has(formatInstance(address));
    if (changing.length < 2 || changing.every(isPaced)) continue;
    const way =
      plan.options.targets.length > 0
        ? `Include it with -target=${node.label}.`
        : "Exclude its machines along with it.";
    const detail = `${changing.length} of its machines would change, and not all in its batches. ${way} ${LAST_RESORT}`;
    diagnostics.push(error(`The rollout of ${node.label} is left out of this plan`, detail, rollout.range));
  }
}

/** Each instance of a module has a rollout of its own, which paces nothing when the module holds one machine. */
export function checkLoneMembers(rollouts: readonly Batched[], diagnostics: Diagnostics): void {
  const lone = new Map<Range, Sequence[]>();
  for (const { sequence, batches } of rollouts) {
    if (sequence.units.length === 1 && sequence.units[0]?.presence === "existing" && batches.length > 0)
      append(lone, sequence.range, sequence);
  }
  for (const [range, sequences] of lone) {
    if (sequences.length < 2) continue;
    const detail =
      `Each instance of the module has a rollout of its own, with one member, so ${sequences.length} members change at once. ` +
      'To pace them, move the provisioner and its gate to the calling module, with "resource = module.NAME".';
    diagnostics.push(
      warning(`The rollout of ${sequences[0]?.name} does not span its module's instances`, detail, range),
    );
  }
}
