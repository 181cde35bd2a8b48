import { formatInstance, targetContains } from "../../addresses/address.ts";
import type { Plan } from "../plan/model.ts";
import { waitsOf } from "./acyclic.ts";
import { deletesLate } from "./deletes.ts";
import type { Operation, OperationGraph } from "./operations.ts";

/**
 * As in Terraform, an old object that `-target` reaches only as a dependency stays deposed, since a dependent that
 * was left out may still use it. It does go if something else waits for that, or if the plan has runs on its machine.
 * Gives a note for each that stays.
 */
export function spareOldObjects({ operations }: OperationGraph, { options, runs }: Plan): string[] {
  if (options.targets.length === 0) return [];
  const machines = new Set(runs.flatMap(({ object, previousObject }) => [object, previousObject]));
  const spared = new Map<Operation, string>();
  for (const operation of operations) {
    if (operation.task.kind !== "delete") continue;
    const { change } = operation.task;
    const id = formatInstance(change.address);
    const superseded = change.action === "replace" || (change.action === "delete" && change.deposed !== undefined);
    const named = options.targets.some((target) => targetContains(target, change.address));
    if (superseded && deletesLate(change) && !named && !machines.has(id)) spared.set(operation, id);
  }
  const awaited = new Set(operations.filter((operation) => operation.task.kind !== "join" && !spared.has(operation)));
  for (const operation of awaited) {
    spared.delete(operation);
    for (const before of waitsOf(operation).flatMap((id) => operations[id] ?? [])) awaited.add(before);
  }
  for (const operation of spared.keys()) operations[operation.id] = { ...operation, task: { kind: "join" } };
  return Array.from(
    spared.values(),
    (id) => `The old object of ${id} stays deposed, because -target does not name it. A full apply destroys it.`,
  );
}
