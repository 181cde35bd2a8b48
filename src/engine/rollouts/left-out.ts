import { formatInstance, formatStatic } from "../../addresses/address.ts";
import type { ReferenceGraph } from "../../config/graph/model.ts";
import { type Diagnostics, error } from "../../diagnostics/diagnostic.ts";
import type { Selection } from "../dependencies/selection.ts";
import type { Plan } from "../model/plan.ts";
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
    const isPaced = changing.every(({ action, address, deposed }) =>
      action === "delete" && deposed === undefined ? selection.has(node) : !unguarded.has(formatInstance(address)),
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
