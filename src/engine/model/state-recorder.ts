import { formatInstance, type InstanceAddress } from "../../addresses/address.ts";
import type { ProviderConfigAddress } from "../../addresses/provider.ts";
import { withObject } from "../../state/edit.ts";
import type { State, StoredObject } from "../../state/model.ts";
import type { Intent, StateEdit, StateWriter } from "../ports/state-store.ts";

/** The state during an apply. Once a write has failed, `broken` stops further changes. */
export class StateRecorder {
  broken = false;
  private intents = 0;

  constructor(readonly writer: StateWriter) {}

  object(address: InstanceAddress, deposed?: string): StoredObject | undefined {
    const instance = this.writer.state.instances.get(formatInstance(address));
    return deposed === undefined ? instance?.current : instance?.deposed.get(deposed);
  }

  /** Sets or takes away one object. It builds on the present state, so record it before anything else happens. */
  put(
    address: InstanceAddress,
    provider: ProviderConfigAddress,
    object: StoredObject | undefined,
    deposed?: string,
  ): StateEdit {
    const instance = withObject(
      this.writer.state.instances.get(formatInstance(address)),
      address,
      provider,
      object,
      deposed,
    );
    return instance.current || instance.deposed.size > 0 ? { kind: "put", instance } : { kind: "remove", address };
  }

  /** Moves the current object aside under a key, and puts its successor, if any, in its place. */
  depose(
    address: InstanceAddress,
    provider: ProviderConfigAddress,
    key: string,
    successor: StoredObject | undefined,
  ): StateEdit {
    const instance = this.writer.state.instances.get(formatInstance(address));
    return {
      kind: "put",
      instance: { ...withObject(instance, address, provider, instance?.current, key), current: successor },
    };
  }

  /** Resolves, once the intent would survive a crash, to the edit that ends it. */
  async begin(
    action: Intent["action"],
    address: InstanceAddress,
    edits: readonly StateEdit[] = [],
  ): Promise<StateEdit> {
    const id = ++this.intents;
    await this.record([{ kind: "begin", intent: { id, action, address: formatInstance(address) } }, ...edits]);
    return { kind: "end", id };
  }

  async record(edits: readonly StateEdit[]): Promise<void> {
    try {
      await this.writer.record(edits);
    } catch (cause) {
      this.broken = true;
      throw cause;
    }
  }

  /** Takes on what planning learned: moves, upgrades, imports and refreshes. */
  async adopt(prior: State): Promise<void> {
    const { instances } = this.writer.state;
    const edits: StateEdit[] = [];
    for (const [id, { address }] of instances) if (!prior.instances.has(id)) edits.push({ kind: "remove", address });
    for (const [id, instance] of prior.instances)
      if (instances.get(id) !== instance) edits.push({ kind: "put", instance });
    if (edits.length > 0) await this.record(edits);
  }
}
