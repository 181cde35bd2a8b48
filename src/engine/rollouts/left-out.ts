import { formatInstance, formatStatic } from "../../addresses/address.ts";
import type { ReferenceGraph } from "../../config/graph/model.ts";
import { type Diagnostics, error } from "../../diagnostics/diagnostic.ts";
import type { Selection } from "../dependencies/selection.ts";
import type { Plan, ResourceChange } from "../model/plan.ts";
import type { Batched } from "./batches.ts";
import { LAST_RESORT } from "./obstacles.ts";

/** Targeting the machines alone must not slip past the rollout that protects them. */
export function checkLeftOutRollouts(
  graph: ReferenceGraph,
  plan: Plan,
  selection: Selection,
  diagnostics: Diagnostics,
): void {
  for (const node of selection.partial ? graph.blocks.values() : []) {
    const rollout = node.config.mode === "provisioner" ? node.config.rollout : undefined;
    if (!rollout) continue;
    const members = [...plan.members.values()].filter(({ address }) => formatStatic(address) === node.label);
    const undos = plan.runs.filter(({ address }) => formatStatic(address) === node.label);
    const machines = new Set([...members.map(({ machine }) => machine), ...undos.map((run) => run.previousObject)]);
    const unguarded = new Set(
      members.filter(({ address }) => !selection.includes(address, node)).map(({ machine }) => machine),
    );
    const changing = plan.resources.filter(
      ({ action, address }) =>
        (action === "update" || action === "replace" || action === "delete") && machines.has(formatInstance(address)),
    );
    const isHalfMade = ({ action, address }: ResourceChange): boolean =>
      action === "create" && unguarded.has(formatInstance(address));
    const mayLeave = selection.has(node) && !plan.resources.some(isHalfMade);
    const isPaced = changing.every(({ action, address, deposed }) =>
      action === "delete" && deposed === undefined ? mayLeave : !unguarded.has(formatInstance(address)),
    );
    if (changing.length < 2 || isPaced) continue;
    const way =
      plan.options.targets.length > 0
        ? `Include it with -target=${node.label}.`
        : "A run is left out if it needs what is excluded, as each does that reads a peer list. Exclude the machines of those runs too, or take the member out of the configuration.";
    const detail = `${changing.length} of its machines would change, and not all in its batches. ${way} ${LAST_RESORT}`;
    diagnostics.push(error(`The rollout of ${node.label} is left out of this plan`, detail, rollout.range));
  }
}

/** A member that loses a run for the rest of the apply is not back when the next batch starts. */
export function checkLeftOutRuns(
  graph: ReferenceGraph,
  { resources, runs }: Plan,
  selection: Selection,
  batched: readonly Batched[],
  diagnostics: Diagnostics,
): void {
  const made = new Set(
    resources.flatMap(({ action, address }) =>
      action === "create" || action === "replace" ? formatInstance(address) : [],
    ),
  );
  const lost = runs.filter(({ action, address, previousObject = "" }) => {
    const node = graph.blocks.get(formatStatic(address));
    return action === "undo" && node && !selection.includes(address, node) && made.has(previousObject);
  });
  for (const { rollout, batches } of lost.length > 0 ? batched : []) {
    const operations = batches.slice(0, -1).flatMap(({ visits }) => visits.flatMap((visit) => visit.operations));
    const [first] = operations.flatMap(({ task }) =>
      task.kind === "undo" && lost.includes(task.change) ? task.change : [],
    );
    if (!first) continue;
    const detail =
      `${first.previousObject} is made anew without ${formatInstance(first.address)}, and the next batch would start all the same. ` +
      `Include that run, or take one machine at a time. ${LAST_RESORT}`;
    diagnostics.push(
      error(`A run under the rollout of ${rollout.name} is left out of this plan`, detail, rollout.range),
    );
  }
}
