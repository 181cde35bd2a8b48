import { formatInstance } from "../../addresses/address.ts";
import type { Plan } from "../../engine/model/plan.ts";
import { quote } from "../../values/quote.ts";

/** The sentences that go below a plan. */
export function notesOf({ notes, probedOutputs = [] }: Plan): string[] {
  const probed = probedOutputs.map(({ address, names }) => {
    const outputs = `${names.length === 1 ? "output" : "outputs"} ${names.map((name) => quote(name)).join(", ")}`;
    return `The expect block of ${formatInstance(address)} has found a new value for the ${outputs}. An apply records it.`;
  });
  return [...probed, ...notes];
}
