import { formatInstance } from "../../addresses/address.ts";
import { formatSource } from "../../addresses/provider.ts";
import type { Invocation, InvocationTrigger } from "../../engine/model/invocation.ts";
import { knownJson, sensitiveMask, unknownMask } from "./values.ts";

function capitalised(name: string): string {
  return name.replace(/(?:^|_)(.)/g, (_, letter: string) => letter.toUpperCase());
}

/** Such as "AfterCreate". */
export function eventName({ event }: InvocationTrigger): string {
  return capitalised(event);
}

/** Left out for the default, as Terraform 1.15 has no such key. */
export function onFailureName({ onFailure }: InvocationTrigger): string | undefined {
  return onFailure === "halt" ? undefined : `ActionOnFailure${capitalised(onFailure)}`;
}

/** An entry of a plan's `action_invocations`. */
export function invocationJson({ address, provider, config, caller, trigger }: Invocation): object {
  const resource = caller && formatInstance(caller);
  return {
    address: formatInstance(address),
    type: address.type,
    name: address.name,
    config_values: knownJson(config),
    config_sensitive: sensitiveMask(config),
    config_unknown: unknownMask(config),
    provider_name: formatSource(provider.source),
    lifecycle_action_trigger: trigger && {
      triggering_resource_address: resource,
      action_trigger_event: eventName(trigger),
      action_trigger_block_index: trigger.triggerIndex,
      actions_list_index: trigger.actionIndex,
      on_failure: onFailureName(trigger),
    },
    invoke_action_trigger: trigger ? undefined : { calling_resource_address: resource },
  };
}
