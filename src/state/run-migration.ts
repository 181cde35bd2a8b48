import { formatInstance, formatModule, formatStatic, type InstanceAddress } from "../addresses/address.ts";
import { parseJson } from "../values/json.ts";
import type { StoredInstance, StoredObject } from "./model.ts";
import { decodeRun, reencodeRun } from "./run-codec.ts";
import { hostAddress, nameOfHost, type RecordedMember, type RunRecord } from "./run-record.ts";

/**
 * Brings run records of format 1 to format 2, which says what each run is for. Nothing that decides whether a run is
 * due changes. The result is marked as guessed, until an apply writes what the configuration says.
 */
export function migrateRuns(instances: Map<string, StoredInstance>): void {
  const old = [...instances.values()].filter(
    ({ address, current, deposed }) =>
      address.mode === "provisioner" &&
      [current, ...deposed.values()].some((object) => object && isOld(address, object)),
  );
  if (old.length === 0) return;
  const resources = new Resources(instances);
  for (const instance of old) {
    const migrate = (object: StoredObject): StoredObject =>
      isOld(instance.address, object) ? reencodeRun(object, migrated(instance.address, object, resources)) : object;
    instances.set(formatInstance(instance.address), {
      ...instance,
      current: instance.current && migrate(instance.current),
      deposed: new Map(Array.from(instance.deposed, ([key, object]) => [key, migrate(object)])),
    });
  }
}

/** A record that cannot be read is left for whoever needs it to report. */
function isOld(address: InstanceAddress, object: StoredObject): boolean {
  try {
    return decodeRun(object, address).member === undefined;
  } catch {
    return false;
  }
}

function migrated(address: InstanceAddress, object: StoredObject, resources: Resources): RunRecord {
  const record = decodeRun(object, address);
  const byId = record.object === undefined ? resources.withId(record.identity, object.dependencies) : undefined;
  const machine = record.object ?? (byId && formatInstance(byId));
  const host = record.host && hostAddress(record.host);
  const named = record.afterInstances.filter((id) => resources.has(id));
  const member: RecordedMember = {
    name: machine ?? (host ? nameOfHost(host) : `${formatModule(address.module)} ${String(address.key)}`),
    machine,
    followsMachine: machine !== undefined,
    host,
    hostMachine: machine ?? (named.length === 1 ? named[0] : undefined),
    guessed: true,
  };
  if (record.object !== undefined) return { ...record, member, neededBlocks: record.afterBlocks };
  // Format 1 listed every block of the machine's module, as if the run needed them in all instances of that module.
  const own = record.afterBlocks.flatMap((label) => resources.inModule(label, byId?.module.at(-1)?.key ?? address.key));
  const narrowed = new Set(own.map(formatStatic));
  return {
    ...record,
    member,
    afterInstances: [...record.afterInstances, ...own.map(formatInstance)],
    neededBlocks: record.afterBlocks.filter((label) => !narrowed.has(label)),
  };
}

class Resources {
  private readonly byId = new Map<string, InstanceAddress>();
  private readonly byModuleKey = new Map<string, InstanceAddress[]>();

  constructor(private readonly instances: ReadonlyMap<string, StoredInstance>) {
    for (const { address, current, deposed } of instances.values()) {
      const label = formatStatic(address);
      const moduleKey = address.module.findLast(({ key }) => key !== undefined)?.key;
      const place = `${label} ${moduleKey}`;
      if (moduleKey !== undefined) this.byModuleKey.set(place, [...(this.byModuleKey.get(place) ?? []), address]);
      for (const object of address.mode === "managed" ? [current, ...deposed.values()] : []) {
        const attributes = object?.attributes ? parseJson(object.attributes) : undefined;
        const id = attributes instanceof Map ? attributes.get("id") : undefined;
        if (typeof id === "string") this.byId.set(`${label} ${id}`, address);
      }
    }
  }

  has(id: string): boolean {
    return this.instances.get(id)?.address.mode === "managed";
  }

  withId(id: string | undefined, blocks: readonly string[]): InstanceAddress | undefined {
    return blocks.map((label) => this.byId.get(`${label} ${id}`)).find((found) => found !== undefined);
  }

  inModule(label: string, moduleKey: InstanceAddress["key"]): InstanceAddress[] {
    return this.byModuleKey.get(`${label} ${moduleKey}`) ?? [];
  }
}
