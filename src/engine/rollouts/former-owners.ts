import {
  formatBlock,
  formatInstance,
  formatKey,
  formatModule,
  formatStatic,
  type InstanceAddress,
} from "../../addresses/address.ts";
import { decodeRun } from "../../state/run-codec.ts";
import { memberOf } from "../../state/run-record.ts";
import type { Evaluator } from "../evaluate/evaluator.ts";
import { isRolledAt } from "../model/block-config.ts";
import type { PlanDraft } from "../model/draft.ts";
import { append } from "../model/maps.ts";
import { rolledModulesOf } from "./rolled-modules.ts";

/**
 * The member of a rollout that each deleted object belonged to. The configuration no longer says, so the records do.
 * Where there are none, an object goes with a deleted one of the same key that it depended on, or that depended on it.
 */
export function formerOwners(
  draft: PlanDraft,
  evaluator: Evaluator,
  present: ReadonlyMap<string, string>,
): Map<string, string> {
  const deleted = new Map(
    draft.resources
      .filter(({ action }) => action === "delete" || action === "replace")
      .map(({ address }) => [formatInstance(address), address]),
  );
  const owners = new Map<string, string>();
  const own = (id: string | undefined, name: string | undefined): void => {
    if (id !== undefined && name !== undefined && deleted.has(id) && !owners.has(id)) owners.set(id, name);
  };
  const isRolled = (address: InstanceAddress): boolean => isRolledAt(evaluator.graph, address);
  const members = [...draft.instances.values()].flatMap(({ address, current, deposed }) =>
    (address.mode === "provisioner" ? [current ?? [], ...deposed.values()].flat() : []).map(
      (stored) => [address, memberOf(decodeRun(stored, address))] as const,
    ),
  );
  const groups = new Set(
    [...present]
      .flatMap(([id, name]) => (id === name ? (draft.changes.get(id) ?? []) : []))
      .map(({ address }) => formatStatic(address)),
  );
  for (const [address, { machine, name, rolled }] of members) if (rolled || isRolled(address)) own(machine, name);
  const ofRuns = new Set(members.map(([, { machine }]) => machine));
  const all = [...draft.changes.values()].map(({ address }) => address);
  const isMachine = (id: string): boolean => (present.has(id) ? present.get(id) === id : ofRuns.has(id));
  for (const { machine, resources } of rolledModulesOf(evaluator, [...all, ...deleted.values()], [isMachine])) {
    const ids = resources.map(formatInstance);
    const name = ids.map((id) => present.get(id)).find((found) => found !== undefined);
    for (const id of ids) own(id, name ?? formatInstance(machine));
  }
  for (const [id, address] of deleted) if (isRolled(address) || groups.has(formatStatic(address))) own(id, id);
  for (const [, { owns = [], name }] of members) for (const id of owns) own(id, name);
  for (const id of deleted.keys()) own(id, present.get(id));

  const neighbours = neighboursAmong(deleted, draft);
  for (const [id, name] of owners) for (const other of neighbours.get(id) ?? []) own(other, name);
  for (const [, { machine, name, pacedWith }] of members) own(machine, pacedWith ?? name);
  const machineOf = machinesByKey(present, draft);
  for (const [id, address] of deleted) if (!owners.has(id)) own(id, machineOf(address));
  return owners;
}

/**
 * For a resource that has an instance for each machine, under that machine's key: the machine that an instance was for.
 * A partial apply may have deleted that, and its records, and left the instance behind.
 */
function machinesByKey(
  present: ReadonlyMap<string, string>,
  draft: PlanDraft,
): (address: InstanceAddress) => string | undefined {
  const machines = new Map<string, InstanceAddress>();
  for (const [id, name] of present) {
    const [part, machine] = [id, name].map((each) => draft.changes.get(each)?.address);
    if (part?.key !== undefined && machine && id !== name && part.key === (machine.key ?? machine.module.at(-1)?.key))
      machines.set(formatBlock(part), machine);
  }
  return (address) => {
    const { key } = address;
    const machine = key === undefined ? undefined : machines.get(formatBlock(address));
    if (!machine) return undefined;
    const module = machine.module.map((step, at, all) => (at === all.length - 1 ? { ...step, key } : step));
    const id = formatInstance(machine.key === undefined ? { ...machine, module } : { ...machine, key });
    return draft.instances.has(id) ? undefined : id;
  };
}

/** Links the deleted objects that share a module instance, or that have one key and depended on one another. */
function neighboursAmong(deleted: ReadonlyMap<string, InstanceAddress>, draft: PlanDraft): Map<string, string[]> {
  const placeOf = ({ key, module }: InstanceAddress): string =>
    formatKey(key ?? module.findLast((step) => step.key !== undefined)?.key);
  const byPlace = new Map<string, string[]>();
  const byModule = new Map<string, string[]>();
  for (const [id, address] of deleted) {
    if (placeOf(address) !== "") append(byPlace, formatStatic(address) + placeOf(address), id);
    if (address.key === undefined && placeOf(address) !== "") append(byModule, formatModule(address.module), id);
  }
  const neighbours = new Map<string, string[]>();
  const link = (id: string, others: readonly string[]): void => {
    for (const other of others) {
      append(neighbours, id, other);
      append(neighbours, other, id);
    }
  };
  for (const [id, address] of deleted) {
    const instance = draft.instances.get(id);
    const dependencies = (instance?.current ?? [...(instance?.deposed.values() ?? [])][0])?.dependencies ?? [];
    const sameKey = dependencies.map((label) => byPlace.get(label + placeOf(address)) ?? []);
    link(id, sameKey.filter((ids) => ids.length === 1).flat());
    if (address.key === undefined) link(id, byModule.get(formatModule(address.module))?.slice(0, 1) ?? []);
  }
  return neighbours;
}
