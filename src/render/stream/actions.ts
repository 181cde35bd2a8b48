import { formatInstance, formatKey, formatModule, formatName, type InstanceAddress } from "../../addresses/address.ts";
import type { Invocation } from "../../engine/model/invocation.ts";
import { eventName, onFailureName } from "../json/actions.ts";
import type { StepEvent, TrackedStep } from "../progress/steps.ts";
import { type Message, resourceJson } from "./message.ts";

function actionJson(address: InstanceAddress): object {
  return {
    addr: formatInstance(address),
    module: formatModule(address.module),
    action: formatName(address) + formatKey(address.key),
    implied_provider: address.type.split("_", 1)[0],
    action_type: address.type,
    action_name: address.name,
    action_key: address.key ?? null,
  };
}

export function plannedInvocationMessage({ address, caller, trigger }: Invocation): Message {
  const invocation = {
    action_addr: actionJson(address),
    lifecycle_trigger: caller &&
      trigger && {
        triggering_resource: resourceJson(caller),
        triggering_event: eventName(trigger),
        action_trigger_block_index: trigger.triggerIndex,
        actions_list_index: trigger.actionIndex,
      },
    action_trigger: trigger ? undefined : {},
  };
  const text = `planned action invocation: ${formatName(address)}${formatKey(address.key)}`;
  return { type: "planned_action_invocation", text, fields: { invocation } };
}

/** Terraform's messages, in its words. It has none for an action that is not invoked after all. */
export function actionMessages(event: StepEvent, { step }: TrackedStep): Message[] {
  const { caller, trigger } = step.cause ?? {};
  const name = formatInstance(step.address);
  const lifecycle = caller &&
    trigger && {
      resource: resourceJson(caller),
      trigger_index: trigger.triggerIndex,
      actions_index: trigger.actionIndex,
      trigger_event: eventName(trigger),
      on_failure: onFailureName(trigger),
    };
  const message = (type: string, text: string, extra: object = {}): Message[] => {
    const index = type === "start" ? `.trigger[${trigger?.triggerIndex}]` : ` (${trigger?.triggerIndex})`;
    const hook = { action: actionJson(step.address), ...extra, lifecycle, invoke: trigger ? undefined : {} };
    const source = caller && trigger ? `${formatInstance(caller)}${index}: ` : "";
    return [{ type: `action_${type}`, text: source + text, fields: { hook } }];
  };
  if (event.kind === "start") return message("start", `Action started: ${name}`);
  if (event.kind === "output") {
    const text = event.lines.join("\n");
    return message("progress", `${name} - ${text}`, { message: text });
  }
  if (event.kind !== "finish" || event.result === "skipped" || event.result === "unchanged") return [];
  if (event.result === "done") return message("complete", `Action complete: ${name}`);
  return message("errored", `Action errored: ${name} - ${event.problem ?? ""}`, { error: event.problem ?? "" });
}
