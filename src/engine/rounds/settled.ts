import type { InstanceKey } from "../../addresses/address.ts";
import type { ResourceConfig } from "../../config/model.ts";
import type { Planning } from "../dependencies/planning.ts";
import type { BlockInstance } from "../evaluate/block-instance.ts";
import { checkPostconditions, checkPreconditions } from "../providers/configuration.ts";

/**
 * Takes an instance that an earlier round has applied as the state has it. Planning it again would repeat a change
 * that is due in every plan, as with `triggers_replace = timestamp()`. Undefined if it has to be planned.
 */
export function keepSettled(
  planning: Planning,
  block: BlockInstance,
  config: ResourceConfig,
  key: InstanceKey,
): Promise<boolean> | undefined {
  const { createBeforeDestroy, deferrals, draft, session } = planning;
  if (!deferrals.isSettled(block.node) || config.check !== undefined) return undefined;
  const instance = draft.instances.get(block.instanceId(key));
  const value = session.storedValue(instance);
  if (!instance || !value) return undefined;
  if (config.mode === "managed") {
    draft.addResource({
      address: instance.address,
      provider: instance.provider,
      action: "no-op",
      createBeforeDestroy: createBeforeDestroy.has(block.node),
      before: value,
      after: value,
      replacePaths: [],
    });
  }
  block.set(key, value);
  return checkPreconditions(block, key, session.diagnostics).then(
    (passed) => passed && checkPostconditions(block, key, session.diagnostics),
  );
}
