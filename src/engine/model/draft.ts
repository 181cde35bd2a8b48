import { formatInstance, formatStatic, type InstanceAddress } from "../../addresses/address.ts";
import type { ProviderConfigAddress } from "../../addresses/provider.ts";
import { withObject } from "../../state/edit.ts";
import type { StoredInstance, StoredObject } from "../../state/model.ts";
import { append } from "./maps.ts";
import type { PlannedMember } from "./member.ts";
import type { GeneratedConfig, PlanOptions, ProbedOutputs, ResourceChange, RunChange } from "./plan.ts";

/** A plan while it is being made. */
export class PlanDraft {
  readonly resources: ResourceChange[] = [];
  readonly runs: RunChange[] = [];
  readonly generated: GeneratedConfig[] = [];
  readonly drift: ResourceChange[] = [];
  readonly probedOutputs: ProbedOutputs[] = [];
  readonly verifications: InstanceAddress[] = [];
  /** By the address of each run and check. */
  readonly members = new Map<string, PlannedMember>();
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
