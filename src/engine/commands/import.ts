import { formatInstance, type InstanceAddress } from "../../addresses/address.ts";
import { type Diagnostic, fail } from "../../diagnostics/diagnostic.ts";
import type { EngineContext } from "../model/context.ts";
import type { PlanOptions } from "../model/plan.ts";
import { StateRecorder } from "../model/state-recorder.ts";
import type { StateWriter } from "../ports/state-store.ts";
import { storeOutputs } from "./apply/outputs.ts";
import { plan } from "./plan.ts";

const READING: PlanOptions = {
  mode: "refresh-only",
  refresh: false,
  targets: [],
  excludes: [],
  replace: [],
  resume: false,
  rollout: true,
  defer: false,
};

/**
 * The `import` command: puts an existing object into the state under a declared address. It walks the configuration
 * as a plan does, since the provider's settings or the address's key may come from a data source.
 */
export async function importInstance(
  context: EngineContext,
  writer: StateWriter,
  address: InstanceAddress,
  id: string,
): Promise<Diagnostic[]> {
  const name = formatInstance(address);
  if (address.mode !== "managed") fail("Invalid import address", "Only a managed resource can be imported.");
  if (writer.state.instances.get(name)?.current) {
    fail(
      "Resource already managed",
      `The state has an object at ${name}. To import another, first run: stemform state rm '${name}'`,
    );
  }
  const { plan: walked, diagnostics } = await plan(context, writer.state, { ...READING, importing: { name, id } });
  if (walked.errored) return diagnostics;
  const origin = walked.drift.find((change) => formatInstance(change.address) === name)?.previousAddress;
  if (origin) fail("Resource already managed", `A moved block brings ${formatInstance(origin)} to ${name}.`);
  const { instances } = walked.priorState;
  const imported = instances.get(name);
  if (!imported?.current) {
    fail(
      "Configuration for import target does not exist",
      `${name} is not in the configuration, or its key depends on something that does not exist yet. Declare it first.`,
    );
  }
  const recorder = new StateRecorder(writer);
  const read = [...instances.values()].filter((instance) => instance.address.mode === "data");
  // As in Terraform, dependencies are left to the next apply.
  const bare = { ...imported, current: { ...imported.current, dependencies: [] } };
  await recorder.record([...read, bare].map((instance) => ({ kind: "put", instance })));
  await storeOutputs(
    recorder,
    walked.outputs.flatMap(({ name, action, after }) => (action === "delete" ? [] : [[name, after] as const])),
  );
  return diagnostics;
}
