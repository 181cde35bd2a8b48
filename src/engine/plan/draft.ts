import { formatInstance, formatStatic, type InstanceAddress } from "../../addresses/address.ts";
import type { ProviderConfigAddress } from "../../addresses/provider.ts";
import type { BlockNode } from "../../config/graph/model.ts";
import { NO_DEPOSED, type StoredInstance, type StoredObject } from "../../state/model.ts";
import type { Evaluator } from "../evaluate/evaluator.ts";
import { append } from "../evaluate/memo.ts";
import type { Subjects } from "../providers/subjects.ts";
import type { Session } from "../session.ts";
import type { PlanOptions, ResourceChange, RunChange } from "./model.ts";
import type { Selection } from "./selection.ts";

/** A plan while it is being made. */
export class PlanDraft {
  readonly resources: ResourceChange[] = [];
  readonly runs: RunChange[] = [];
  readonly drift: ResourceChange[] = [];
  readonly verifications: InstanceAddress[] = [];
  /** The changes of current objects, by address. */
  readonly changes = new Map<string, ResourceChange>();
  /** The changes that do something, by block. */
  readonly pending = new Map<string, (ResourceChange | RunChange)[]>();
  /** The addresses that the state had after the moves, by block. */
  readonly storedByBlock = new Map<string, InstanceAddress[]>();
  readonly requested: ReadonlySet<string>;

  constructor(
    /** The prior state, kept up with every refresh. */
    readonly instances: Map<string, StoredInstance>,
    readonly origins: ReadonlyMap<string, InstanceAddress>,
    options: PlanOptions,
  ) {
    for (const { address } of instances.values()) append(this.storedByBlock, formatStatic(address), address);
    this.requested = new Set(options.replace.map(formatInstance));
  }

  addResource(change: ResourceChange): void {
    this.resources.push(change);
    if (change.deposed === undefined) this.changes.set(formatInstance(change.address), change);
    if (change.action !== "no-op" || change.resumeFrom !== undefined)
      append(this.pending, formatStatic(change.address), change);
  }

  addRun(change: RunChange): void {
    this.runs.push(change);
    if (change.action !== "no-op") append(this.pending, formatStatic(change.address), change);
  }

  store(
    address: InstanceAddress,
    provider: ProviderConfigAddress,
    object: StoredObject | undefined,
    deposed?: string,
  ): void {
    const id = formatInstance(address);
    const instance = withObject(this.instances.get(id), address, provider, object, deposed);
    if (instance.current || instance.deposed.size > 0) this.instances.set(id, instance);
    else this.instances.delete(id);
  }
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

/** What every part of planning works with. */
export interface Planning {
  readonly session: Session;
  readonly evaluator: Evaluator;
  readonly subjects: Subjects;
  readonly options: PlanOptions;
  readonly selection: Selection;
  readonly draft: PlanDraft;
  /** Configured so, or waited for by a resource that is. */
  readonly createBeforeDestroy: ReadonlySet<BlockNode>;
}
