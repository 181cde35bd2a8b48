import { isDeepStrictEqual } from "node:util";
import type { StoredInstance, StoredObject } from "./model.ts";
import { decodedRun } from "./run-codec.ts";

/**
 * Whether two versions of an instance differ only in what a rollout keeps of its hooks for the next apply: their text,
 * and whether `after` is owed.
 */
export function differInHooksOnly(left: StoredInstance | undefined, right: StoredInstance): boolean {
  if (!left?.current || !right.current || !(hasHooks(left.current) || hasHooks(right.current))) return false;
  return isDeepStrictEqual(
    { ...left, current: withoutHooks(left.current) },
    { ...right, current: withoutHooks(right.current) },
  );
}

function hasHooks(object: StoredObject): boolean {
  return (object.notes?.hooks ?? decodedRun(object)?.hooks) !== undefined;
}

function withoutHooks(object: StoredObject): unknown {
  const notes = { progress: undefined, triggers: undefined, ...object.notes, hooks: undefined };
  const record = decodedRun(object);
  if (!record) return { ...object, notes };
  // The attributes and sensitive paths of a run follow from its record.
  return { ...object, notes, attributes: { ...record, hooks: undefined }, sensitivePaths: [] };
}
