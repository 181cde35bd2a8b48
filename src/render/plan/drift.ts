import { formatInstance } from "../../addresses/address.ts";
import type { Plan, ResourceChange } from "../../engine/model/plan.ts";
import { objectValue } from "../../values/construct.ts";
import type { Path } from "../../values/value.ts";
import { groupBy } from "../group-by.ts";

/** A normal plan shows only the outside changes that may have led to it. */
export function driftToShow(plan: Plan): readonly ResourceChange[] {
  if (plan.options.mode === "refresh-only" || plan.drift.length === 0) return plan.drift;
  const relevant = groupBy(plan.relevantAttributes, ({ address }) => formatInstance(address));
  return plan.drift.flatMap((change) => {
    const paths = relevant.get(formatInstance(change.address))?.map(({ path }) => path) ?? [];
    return paths.length === 0 || change.action === "no-op" ? [] : [narrowed(change, paths)];
  });
}

function narrowed(change: ResourceChange, paths: readonly Path[]): ResourceChange {
  const { before, after } = change;
  const names = new Set(paths.map(([step]) => (step?.kind === "attribute" ? step.name : undefined)));
  if (names.has(undefined) || before.kind !== "object" || after.kind !== "object" || after.marks) return change;
  const kept = [...before.entries].filter(([name]) => !names.has(name));
  return { ...change, after: objectValue([...after.entries, ...kept]) };
}
