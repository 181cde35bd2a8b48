import { compareText } from "../../../addresses/text-order.ts";
import type { State, StoredOutput } from "../../../state/model.ts";
import { NULL } from "../../../values/construct.ts";
import { unmarkDeep, withMarks } from "../../../values/marks.ts";
import { SENSITIVE, type Value } from "../../../values/value.ts";
import type { Planning } from "../../dependencies/planning.ts";
import type { OutputChange } from "../../model/plan.ts";
import { isEqual } from "../../resources/calls/plan.ts";

function shown(output: StoredOutput | undefined): Value {
  return output ? withMarks(output.value, output.sensitive ? SENSITIVE : 0) : NULL;
}

/** `values` holds the root outputs that the walk reached. */
export function planOutputs(planning: Planning, state: State, values: ReadonlyMap<string, Value>): OutputChange[] {
  const { options, selection, session } = planning;
  const declared = session.context.configuration.root.module.outputs;
  const changes: OutputChange[] = [];
  const destroying = options.mode === "destroy";
  for (const [name, value] of destroying ? [] : values) {
    const stored = state.outputs.get(name);
    const { sensitive = false, ephemeral = false } = declared.get(name) ?? {};
    if (options.mode === "refresh-only" && !value.whollyKnown) continue;
    const after = unmarkDeep(value);
    const same = stored ? stored.sensitive === sensitive && isEqual(stored.value, after) : after.kind === "null";
    const action = same ? "no-op" : stored ? "update" : "create";
    const before = stored && { value: stored.value, sensitive: stored.sensitive || sensitive || ephemeral };
    changes.push({ name, action, before: shown(before), after: shown({ value: after, sensitive }) });
  }
  for (const [name, stored] of state.outputs) {
    const goes = !selection.partial && (destroying || !declared.has(name));
    if (goes) changes.push({ name, action: "delete", before: shown(stored), after: NULL });
  }
  return changes.sort((left, right) => compareText(left.name, right.name));
}
