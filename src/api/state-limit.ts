import { formatInstance } from "../addresses/address.ts";
import { type Diagnostic, error } from "../diagnostics/diagnostic.ts";
import type { Plan, ResourceChange } from "../engine/model/plan.ts";
import type { State } from "../state/model.ts";
import { estimatedBytes, MAX_STATE_BYTES, MEBIBYTE, stateBytes } from "../state/size.ts";
import { isMapping } from "../values/value.ts";

const ATTRIBUTES_DEPTH = 5;
const OUTPUT_DEPTH = 3;

/** A state with less than this in attributes is not laid out just to be measured. */
const SMALL_STATE_BYTES = 16 * MEBIBYTE;

/** Refuses a plan that would take the state past its limit. One that shrinks it is always allowed. */
export function checkStateLimit(plan: Plan): Diagnostic[] {
  const changes = plan.resources.filter(({ action }) => action !== "no-op");
  const outputs = plan.outputs.filter(({ action }) => action !== "no-op");
  const growths: [name: string, bytes: number][] = [
    ...changes.map((change): [string, number] => [formatInstance(change.address), plannedGrowth(change)]),
    ...outputs.map(({ name, before, after }): [string, number] => [
      `output.${name}`,
      estimatedBytes(after, OUTPUT_DEPTH) - estimatedBytes(before, OUTPUT_DEPTH),
    ]),
  ];
  const bytes = growths.reduce((sum, [, growth]) => sum + growth, sizeOf(plan.priorState));
  if (bytes <= MAX_STATE_BYTES || bytes <= sizeOf(plan.previousState)) return [];
  const inMebibytes = (size: number): string => `${Math.round(size / MEBIBYTE).toLocaleString("en-US")} MiB`;
  const [largest] = growths.toSorted(([, left], [, right]) => right - left);
  const blame = largest && largest[1] >= MEBIBYTE ? ` ${largest[0]} adds the most, ${inMebibytes(largest[1])}.` : "";
  return [
    error(
      "State too large",
      `The state would grow to about ${inMebibytes(bytes)}, and the limit is ${inMebibytes(MAX_STATE_BYTES)}.${blame} Refer to large content by its path or hash, or split the configuration.`,
    ),
  ];
}

function plannedGrowth({ address, before, after }: ResourceChange): number {
  const growth = estimatedBytes(after, ATTRIBUTES_DEPTH) - estimatedBytes(before, ATTRIBUTES_DEPTH);
  // Its output is a second copy of its input, which the plan does not show yet.
  const copies =
    address.type === "terraform_data" && isMapping(after) && after.entries.get("output")?.kind === "unknown";
  const input = copies ? after.entries.get("input") : undefined;
  return growth + (input ? estimatedBytes(input, ATTRIBUTES_DEPTH) : 0);
}

function sizeOf(state: State): number {
  let compact = 0;
  for (const { current } of state.instances.values()) compact += current?.attributes.length ?? 0;
  return compact < SMALL_STATE_BYTES ? compact : stateBytes(state);
}
