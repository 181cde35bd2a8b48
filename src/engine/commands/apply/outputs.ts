import { isNamed, type ReferenceGraph } from "../../../config/graph/model.ts";
import { upstreamBlocks } from "../../../config/graph/upstream.ts";
import type { StoredOutput } from "../../../state/model.ts";
import { unmarkDeep } from "../../../values/marks.ts";
import { SENSITIVE, type Value } from "../../../values/value.ts";
import type { StateRecorder } from "../../model/state-recorder.ts";

/** A null output is not stored. One that is still unknown, as after a partial apply, keeps what it had. */
export async function storeOutputs(
  recorder: StateRecorder,
  values: readonly (readonly [string, Value])[],
): Promise<void> {
  if (values.length === 0) return;
  const outputs = new Map<string, StoredOutput>(recorder.writer.state.outputs);
  for (const [name, value] of values) {
    if (value.kind === "null") outputs.delete(name);
    else if (value.whollyKnown)
      outputs.set(name, { value: unmarkDeep(value), sensitive: (value.marks & SENSITIVE) !== 0 });
  }
  await recorder.record([{ kind: "outputs", outputs }]);
}

/** The labels of the root outputs that wait for a named provisioner or a check. */
export function outputsBehindRuns({ nodes }: ReferenceGraph): Set<string> {
  const outputs = nodes.filter((node) => node.kind === "output" && !node.tree.parent);
  return new Set(outputs.filter((node) => [...upstreamBlocks(node)].some(isNamed)).map(({ label }) => label));
}
