import { formatInstance, type InstanceAddress } from "../addresses/address.ts";
import type { ProviderConfigAddress } from "../addresses/provider.ts";
import {
  type CheckResult,
  type InstanceNotes,
  NO_DEPOSED,
  type State,
  type StoredInstance,
  type StoredObject,
  type StoredOutput,
} from "./model.ts";
import { instanceText } from "./resource-codec.ts";
import { checksText, outputsText } from "./results-codec.ts";

export type StateChange =
  | { readonly kind: "put"; readonly instance: StoredInstance }
  | { readonly kind: "remove"; readonly address: InstanceAddress }
  | { readonly kind: "outputs"; readonly outputs: ReadonlyMap<string, StoredOutput> }
  | { readonly kind: "checks"; readonly checks: readonly CheckResult[] };

/** Intents travel with the changes, but are no part of a state. */
type Edit = StateChange | { readonly kind: "begin" } | { readonly kind: "end" };

/** A state that is edited in place. */
export interface StateDraft extends State {
  lineage: string;
  serial: number;
  readonly instances: Map<string, StoredInstance>;
  outputs: ReadonlyMap<string, StoredOutput>;
  checks: readonly CheckResult[];
}

export function draftOf(state: State): StateDraft {
  return { ...state, instances: new Map(state.instances) };
}

/** Whether it made a difference to what would be stored. */
export function applyEdit(draft: StateDraft, edit: Edit): boolean {
  switch (edit.kind) {
    case "put": {
      const { instance } = edit;
      const id = formatInstance(instance.address);
      if (!instance.current && instance.deposed.size === 0) return draft.instances.delete(id);
      const same = sameInstance(draft.instances.get(id), instance);
      draft.instances.set(id, instance);
      return !same;
    }
    case "remove":
      return draft.instances.delete(formatInstance(edit.address));
    case "outputs": {
      const same = outputsText(draft.outputs) === outputsText(edit.outputs);
      draft.outputs = new Map(edit.outputs);
      return !same;
    }
    case "checks": {
      const same = checksText(draft.checks) === checksText(edit.checks);
      draft.checks = edit.checks;
      return !same;
    }
    default:
      return false;
  }
}

function sameInstance(left: StoredInstance | undefined, right: StoredInstance): boolean {
  if (left === right) return true;
  if (!left || left.current?.attributes !== right.current?.attributes) return false;
  const [before = [], after = []] = [left.current?.dependencies, right.current?.dependencies];
  // The dependencies may be most of the text.
  if (before.length === after.length && before.every((label, index) => label === after[index]))
    return instanceText(withoutDependencies(left)) === instanceText(withoutDependencies(right));
  return instanceText(left) === instanceText(right);
}

function withoutDependencies(instance: StoredInstance): StoredInstance {
  return { ...instance, current: instance.current && { ...instance.current, dependencies: [] } };
}

/** Equal but for lineage and serial. */
export function sameContent(left: State, right: State): boolean {
  return (
    left.instances.size === right.instances.size &&
    [...right.instances].every(([id, instance]) => sameInstance(left.instances.get(id), instance)) &&
    outputsText(left.outputs) === outputsText(right.outputs) &&
    checksText(left.checks) === checksText(right.checks)
  );
}

export function isBlank(state: State): boolean {
  return state.instances.size === 0 && state.outputs.size === 0;
}

/** An instance with its current object, or one deposed object, set or taken away. */
export function withObject(
  instance: StoredInstance | undefined,
  address: InstanceAddress,
  provider: ProviderConfigAddress,
  object: StoredObject | undefined,
  deposedKey?: string,
): StoredInstance {
  const base = { current: undefined, deposed: NO_DEPOSED, ...instance, address, provider };
  if (deposedKey === undefined) return { ...base, current: object };
  const deposed = new Map(base.deposed);
  if (object) deposed.set(deposedKey, object);
  else deposed.delete(deposedKey);
  return { ...base, deposed };
}

/** Undefined if no note is left. */
export function withNotes(notes: InstanceNotes | undefined, change: InstanceNotes): InstanceNotes | undefined {
  const changed = { ...notes, ...change };
  return Object.values(changed).some((note) => note !== undefined) ? changed : undefined;
}
