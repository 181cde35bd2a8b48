import { compareInstances, type InstanceAddress } from "../../addresses/address.ts";
import type { BlockNode } from "../../config/graph/model.ts";
import { upstreamBlocks } from "../../config/graph/upstream.ts";
import type { PlanOptions, RunChange } from "../model/plan.ts";
import type { Operation } from "../order/operations.ts";

export function runOf({ task }: Operation): RunChange | undefined {
  return task.kind === "run" ? task.change : undefined;
}

export function nodeOf({ task }: Operation): BlockNode | undefined {
  return "block" in task ? task.block.node : undefined;
}

export function isChange({ task }: Operation): boolean {
  if (task.kind === "run") return task.change.action !== "no-op";
  if (task.kind === "undo" || task.kind === "delete") return task.change.action !== "forget";
  return task.kind === "write" || task.kind === "provision";
}

export function executes({ task }: Operation): boolean {
  return task.kind === "undo" && task.change.undo?.executes === true;
}

/** It is a run whose block has a `destroy`. */
export function hasUndo(operation: Operation): boolean {
  const config = nodeOf(operation)?.config;
  return config?.mode === "provisioner" && config.destroy !== undefined;
}

export function isReplacement({ task }: Operation): boolean {
  return task.kind === "undo" && task.change.action === "replace";
}

export function isDeletion({ task }: Operation): boolean {
  return task.kind === "delete";
}

export function isUpdate({ task }: Operation): boolean {
  return task.kind === "write" && task.change.action === "update";
}

/** It makes an object while the one that it replaces is still there. */
export function isSuccessor({ task }: Operation): boolean {
  return task.kind === "write" && task.change.action === "replace" && task.change.createBeforeDestroy;
}

export function isCreation({ task }: Operation): boolean {
  if (task.kind !== "write" && task.kind !== "provision") return false;
  return task.change.action === "create" || task.change.resumeFrom !== undefined;
}

export function isResumed({ task }: Operation): boolean {
  return task.kind === "provision" && task.change.resumeFrom !== undefined;
}

export function isFirstRun(operation: Operation): boolean {
  const run = runOf(operation);
  return run !== undefined && run.action !== "no-op" && run.before.kind === "null";
}

/** The user has named it with `-replace` or `taint`, even if it was due anyway. */
export function isRequested({ task }: Operation, { replace }: PlanOptions): boolean {
  const isNamed = (address: InstanceAddress): boolean => replace.some((each) => compareInstances(each, address) === 0);
  if ((task.kind === "run" || task.kind === "write") && isNamed(task.change.address)) return true;
  if (task.kind === "run") return task.change.reason?.kind === "requested" || task.change.reason?.kind === "tainted";
  return task.kind === "write" && ["replace_by_request", "replace_because_tainted"].includes(task.change.reason ?? "");
}

/** Whether the block of one operation refers to that of the other, directly or not. */
export function refersTo({ task }: Operation, { task: other }: Operation): boolean {
  return "block" in task && "block" in other && upstreamBlocks(task.block.node).has(other.block.node);
}

/** A run whose record has followed its host from another key. */
export function hasMoved(operation: Operation): boolean {
  const run = runOf(operation);
  return run?.previousAddress !== undefined && run.previousAddress.key !== run.address.key;
}
