import { compareInstances, formatInstance, formatStatic, type InstanceAddress } from "../addresses/address.ts";
import { parseJson } from "../values/json.ts";
import type { StoredInstance } from "./model.ts";
import { decodeRun } from "./run-codec.ts";

/** The named runs whose object is one of `objects`, which are given by `formatInstance`. */
export function runsOn(instances: ReadonlyMap<string, StoredInstance>, objects: ReadonlySet<string>): StoredInstance[] {
  if (objects.size === 0) return [];
  return [...instances.values()].filter(
    ({ address, current, deposed }) =>
      address.mode === "provisioner" &&
      (current ? [current] : [...deposed.values()]).some((stored) =>
        objects.has(decodeRun(stored, address).object ?? ""),
      ),
  );
}

/** The block and the `id` of each resource instance, by which a run that got it from a module output knows it. */
function identitiesOf(instances: Iterable<StoredInstance>): Set<string> {
  const found = new Set<string>();
  for (const { address, current } of instances) {
    const attributes = address.mode === "managed" && current?.attributes ? parseJson(current.attributes) : undefined;
    const id = attributes instanceof Map ? attributes.get("id") : undefined;
    if (typeof id === "string") found.add(`${formatStatic(address)} ${id}`);
  }
  return found;
}

/** The runs whose object is one of `gone` by its `id` alone, and is no instance that remains. */
function runsByIdentity(
  instances: ReadonlyMap<string, StoredInstance>,
  gone: readonly StoredInstance[],
): StoredInstance[] {
  const lost = identitiesOf(gone);
  if (lost.size === 0) return [];
  let kept: Set<string> | undefined;
  return [...instances.values()].filter(({ address, current }) => {
    if (address.mode !== "provisioner" || !current) return false;
    const { object, identity } = decodeRun(current, address);
    const names = object === undefined ? current.dependencies.map((block) => `${block} ${identity}`) : [];
    if (!names.some((name) => lost.has(name))) return false;
    kept ??= identitiesOf(instances.values());
    return !names.some((name) => kept?.has(name));
  });
}

/** Drops the instances and the runs on them, and returns all that went, in order. Nothing is undone. */
export function forgetInstances(
  instances: Map<string, StoredInstance>,
  addresses: readonly InstanceAddress[],
): InstanceAddress[] {
  const gone = addresses.flatMap((address) => instances.get(formatInstance(address)) ?? []);
  // The named ones go first, so that a damaged record can be dropped without being read.
  const forgotten = addresses.filter((address) => instances.delete(formatInstance(address)));
  const objects = new Set(forgotten.filter(({ mode }) => mode !== "provisioner").map(formatInstance));
  for (const { address } of [...runsOn(instances, objects), ...runsByIdentity(instances, gone)]) {
    instances.delete(formatInstance(address));
    forgotten.push(address);
  }
  return forgotten.sort(compareInstances);
}
