import { compareInstances, formatInstance, type InstanceAddress } from "../addresses/address.ts";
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

/** Drops the instances and the runs on them, and returns all that went, in order. Nothing is undone. */
export function forgetInstances(
  instances: Map<string, StoredInstance>,
  addresses: readonly InstanceAddress[],
): InstanceAddress[] {
  // The named ones go first, so that a damaged record can be dropped without being read.
  const forgotten = addresses.filter((address) => instances.delete(formatInstance(address)));
  const objects = new Set(forgotten.filter(({ mode }) => mode !== "provisioner").map(formatInstance));
  for (const { address } of runsOn(instances, objects)) {
    instances.delete(formatInstance(address));
    forgotten.push(address);
  }
  return forgotten.sort(compareInstances);
}
