import type { InstanceAddress, Target } from "../../addresses/address.ts";
import type { ProviderConfigAddress } from "../../addresses/provider.ts";
import type { ActionEvent, ActionTrigger } from "../../config/model.ts";
import type { Value } from "../../values/value.ts";

/** The entry of a resource's `action_trigger` that causes an invocation. Both indexes count from 0. */
export interface InvocationTrigger {
  readonly event: ActionEvent;
  readonly triggerIndex: number;
  readonly actionIndex: number;
  readonly onFailure: ActionTrigger["onFailure"];
}

export interface InvocationCause {
  /** The resource instance that triggers it. Under `-invoke`, it is set only if the action reads `caller`. */
  readonly caller: InstanceAddress | undefined;
  /** Undefined under `-invoke`. */
  readonly trigger: InvocationTrigger | undefined;
}

/** One call of an action. */
export interface Invocation extends InvocationCause {
  readonly address: InstanceAddress;
  readonly provider: ProviderConfigAddress;
  /** With its sensitive marks, and null in place of what is ephemeral. */
  readonly config: Value;
}

/** `-invoke`. An action without a key stands for all of its instances, and no callers for all of them. */
export interface InvokeRequest {
  readonly action: InstanceAddress;
  readonly callers: readonly Target[];
}

export function isDestroyEvent(event: ActionEvent | undefined): boolean {
  return event === "before_destroy" || event === "after_destroy";
}

export function isBeforeEvent(event: ActionEvent | undefined): boolean {
  return event?.startsWith("before_") ?? false;
}
