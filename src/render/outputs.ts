import { compareText } from "../addresses/text-order.ts";
import type { StoredOutput } from "../state/model.ts";
import { displayValue } from "../values/display.ts";

export function renderOutputs(outputs: ReadonlyMap<string, StoredOutput>, showSensitive: boolean): string {
  return [...outputs]
    .sort(([left], [right]) => compareText(left, right))
    .map(
      ([name, { value, sensitive }]) =>
        `${name} = ${sensitive && !showSensitive ? "<sensitive>" : displayValue(value)}\n`,
    )
    .join("");
}
