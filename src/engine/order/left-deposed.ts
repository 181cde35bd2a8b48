import { formatInstance, formatStatic, targetContains } from "../../addresses/address.ts";
import { namesBlock } from "../dependencies/targets.ts";
import { append } from "../model/maps.ts";
import { deletesLate, type Plan, type ResourceChange } from "../model/plan.ts";
import { waitsOf } from "./acyclic.ts";
import type { Operation } from "./operations.ts";

/**
 * As in the stock tools, a partial plan leaves an old object deposed where a dependent that was left out may still
 * use it. It does go if something else waits for that, or if the plan has runs on its machine. Gives those that stay.
 */
export function objectsLeftDeposed(operations: readonly Operation[], { options, runs }: Plan): ResourceChange[] {
  const { targets, excludes } = options;
  if (targets.length + excludes.length === 0) return [];
  const machines = new Set(runs.flatMap(({ object, previousObject }) => [object, previousObject]));
  const held = heldByExcluded(operations, options);
  const isUnnamed = ({ address }: ResourceChange): boolean =>
    targets.length > 0 && !targets.some((target) => targetContains(target, address));
  const spared = new Map<Operation, ResourceChange>();
  for (const operation of operations) {
    if (operation.task.kind !== "delete") continue;
    const { change } = operation.task;
    const id = formatInstance(change.address);
    const superseded = change.action === "replace" || (change.action === "delete" && change.deposed !== undefined);
    if (superseded && deletesLate(change) && (isUnnamed(change) || held.has(operation)) && !machines.has(id))
      spared.set(operation, change);
  }
  const awaited = new Set(operations.filter((operation) => operation.task.kind !== "join" && !spared.has(operation)));
  for (const operation of awaited) {
    spared.delete(operation);
    for (const before of waitsOf(operation).flatMap((id) => operations[id] ?? [])) awaited.add(before);
  }
  return [...spared.values()];
}

/**
 * An operation that follows the writing or reading of a block that is partly excluded would also have to follow the excluded part. OpenTofu
 * sees that only outside modules with keys.
 */
function heldByExcluded(operations: readonly Operation[], { excludes }: Plan["options"]): Set<Operation> {
  const followers = new Map<number, Operation[]>();
  for (const operation of excludes.length > 0 ? operations : []) {
    for (const id of waitsOf(operation)) append(followers, id, operation);
  }
  const blockOf = ({ task }: Operation): string | undefined =>
    task.kind === "write" || task.kind === "delete" ? formatStatic(task.change.address) : undefined;
  const writes = new Map<string, Operation[]>();
  for (const operation of operations) {
    const { task } = operation;
    const address = task.kind === "write" || task.kind === "read" ? task.change.address : undefined;
    const label = address?.module.every(({ key }) => key === undefined) && formatStatic(address);
    if (label && excludes.some((target) => namesBlock(target, label))) append(writes, label, operation);
  }
  const held = new Set<Operation>();
  for (const [label, own] of writes) {
    const reached = new Set(own);
    for (const { id } of reached) for (const follower of followers.get(id) ?? []) reached.add(follower);
    for (const operation of reached) if (blockOf(operation) !== label) held.add(operation);
  }
  return held;
}
