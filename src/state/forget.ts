import { compareInstances, formatInstance, type InstanceAddress } from "../addresses/address.ts";
import type { StoredInstance } from "./model.ts";
import { decodeRun } from "./run-codec.ts";
import { migrateRuns } from "./run-migration.ts";
import { memberOf } from "./run-record.ts";

/** The named runs whose member is one of these resource instances, which are given by `formatInstance`. */
export function runsOn(
  instances: ReadonlyMap<string, StoredInstance>,
  machines: ReadonlySet<string>,
): StoredInstance[] {
  if (machines.size === 0) return [];
  return [...instances.values()].filter(
    ({ address, current, deposed }) =>
      address.mode === "provisioner" &&
      (current ? [current] : [...deposed.values()]).some((stored) => {
        const { machine = "", followsMachine } = memberOf(decodeRun(stored, address));
        return followsMachine && machines.has(machine);
      }),
  );
}

/** Drops the instances and the runs on them, and returns all that went, in order. Nothing is undone. */
export function forgetInstances(
  instances: Map<string, StoredInstance>,
  addresses: readonly InstanceAddress[],
): InstanceAddress[] {
  migrateRuns(instances);
  // The named ones go first, so that a damaged record can be dropped without being read.
  const forgotten = addresses.filter((address) => instances.delete(formatInstance(address)));
  const machines = new Set(forgotten.filter(({ mode }) => mode !== "provisioner").map(formatInstance));
  for (const { address } of runsOn(instances, machines)) {
    instances.delete(formatInstance(address));
    forgotten.push(address);
  }
  return forgotten.sort(compareInstances);
}
