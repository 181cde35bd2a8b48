import { formatBlock, formatInstance, formatStatic, type InstanceAddress } from "../../addresses/address.ts";
import { decodeRun } from "../../state/run-codec.ts";
import type { RunRecord } from "../../state/run-record.ts";
import { parseInstanceAddress } from "../../syntax/addresses.ts";
import type { BlockInstance } from "../evaluate/block-instance.ts";
import type { Evaluator } from "../evaluate/evaluator.ts";
import { type Rolled, type RolloutSite, rolledBy } from "../evaluate/rollout-sites.ts";
import { machinesFirst } from "../hosts/inventory.ts";
import { append, memo } from "../model/maps.ts";
import type { Plan } from "../model/plan.ts";
import type { Operation } from "../order/operations.ts";
import type { Work } from "../order/work.ts";
import { operationsOf, type Pair, Pairing } from "./pairing.ts";

/** One instance of a block or a module call that has a rollout, and the member that it makes. */
export interface Membership extends Rolled {
  /** For a module call, these two are of a resource in it. */
  readonly block: BlockInstance;
  readonly address: InstanceAddress;
  readonly machine: InstanceAddress | undefined;
  /** False for an instance that is going away. */
  readonly stays: boolean;
}

export interface GroupMember {
  readonly pair: Pair;
  /** Empty for a member whose rolled block is gone. */
  readonly memberships: Membership[];
  /** Its machine's address, or else its run's. */
  readonly name: string;
  /** Decides its place in key order. */
  readonly order: InstanceAddress;
}

/** The rolled blocks that share machines or hosts, with all of their members. */
export interface Group {
  readonly sites: ReadonlySet<RolloutSite>;
  readonly members: readonly GroupMember[];
}

export function findGroups(evaluator: Evaluator, plan: Plan, work: Work): Group[] {
  const pairing = new Pairing(plan, work);
  const memberships = new Map<Pair, Membership[]>();
  const addressOf = (id: string | undefined): InstanceAddress | undefined =>
    id === undefined ? undefined : (work.changes.get(id)?.address ?? parseInstanceAddress(id));
  const add = (
    pair: Pair | undefined,
    address: InstanceAddress,
    machine: InstanceAddress | undefined,
    stays: boolean,
  ): void => {
    const block = evaluator.blockAt(address);
    for (const rolled of block ? rolledBy(block, address.key) : []) {
      // A rollout in a module instance that is going away goes with it, which is not paced.
      if (pair && block && rolled.site.module.isCalled())
        append(memberships, pair, { ...rolled, block, address, machine, stays });
    }
  };
  for (const [id, name] of plan.ownership.present) {
    const machine = id === name && !plan.members.has(id) ? addressOf(id) : undefined;
    if (machine) add(pairing.named(name), machine, machine, true);
  }
  for (const { address, name, machine, rolled } of plan.members.values()) {
    if (rolled) add(pairing.named(name), address, addressOf(machine), true);
  }
  for (const operation of [...work.deletes.values(), work.allUndos.map((undo) => undo.operation)].flat()) {
    const address = "change" in operation.task ? operation.task.change.address : undefined;
    if (address) add(pairing.of(operation), address, addressOf(machineEndedBy(operation)), false);
  }
  const groups = connectedGroups(memberships);
  const strays = adoptLeaving(
    pairing.leaving().filter((pair) => !memberships.has(pair)),
    groups,
    memberships,
    addressOf,
    plan,
  );
  return groups.map((pairs, index) => {
    const members = [...pairs, ...(strays.get(index) ?? [])].flatMap(
      (pair) => memberOf(pair, memberships.get(pair) ?? [], addressOf) ?? [],
    );
    const sites = new Set(members.flatMap((member) => member.memberships.map(({ site }) => site)));
    return { sites, members: members.sort((left, right) => machinesFirst(left.order, right.order)) };
  });
}

function machineEndedBy({ task }: Operation): string | undefined {
  return task.kind === "delete"
    ? formatInstance(task.change.address)
    : task.kind === "undo"
      ? task.change.undo?.member.machine
      : undefined;
}

/** Rolled blocks are one group if they share a member, or if their machines are of one resource. */
function connectedGroups(memberships: ReadonlyMap<Pair, readonly Membership[]>): Pair[][] {
  const linksOf = (pair: Pair): string[] =>
    (memberships.get(pair) ?? []).flatMap(({ site, machine, stays }) => [
      site.id,
      ...(machine && stays ? [formatBlock(machine)] : []),
    ]);
  const linked = new Map<string, Pair[]>();
  for (const pair of memberships.keys()) for (const link of linksOf(pair)) append(linked, link, pair);
  const left = new Set(memberships.keys());
  return [...left].flatMap((first) => {
    const group = left.delete(first) ? [first] : [];
    for (const pair of group) {
      for (const link of linksOf(pair)) {
        for (const other of linked.get(link) ?? []) if (left.delete(other)) group.push(other);
        linked.delete(link);
      }
    }
    return group.length > 0 ? [group] : [];
  });
}

/**
 * A member may leave with no rolled block naming it, as when that block is renamed in the same change. It joins the
 * one group that has other instances of its machine's resource, or other undos of its block. Failing that, one that was
 * under a rollout joins a group whose runs are due or have yet to pass their gate, since those may be its successors, or
 * else the only group, if it has a `before` on record. By the group's index.
 */
function adoptLeaving(
  leaving: readonly Pair[],
  groups: readonly (readonly Pair[])[],
  memberships: ReadonlyMap<Pair, readonly Membership[]>,
  addressOf: (id: string | undefined) => InstanceAddress | undefined,
  { priorState }: Plan,
): Map<number, Pair[]> {
  const adopted = new Map<number, Pair[]>();
  if (leaving.length === 0) return adopted;
  const linksOf = (pair: Pair): string[] => [
    ...[
      ...pair.former.map(({ name }) => addressOf(name)),
      ...(memberships.get(pair) ?? []).map(({ machine }) => machine),
    ]
      .filter((machine) => machine !== undefined)
      .flatMap((machine) => [formatBlock(machine), formatStatic(machine)]),
    ...operationsOf(pair).flatMap(blockLinksOf),
  ];
  const groupsAt = new Map<string, Set<number>>();
  for (const [index, pairs] of groups.entries()) {
    for (const link of pairs.flatMap(linksOf)) memo(groupsAt, link, () => new Set()).add(index);
  }
  const recordOf = ({ task }: Operation, kind: "run" | "undo"): RunRecord | undefined => {
    if (task.kind !== kind) return undefined;
    const { address } = task.change;
    const stored = priorState.instances.get(formatInstance(address))?.current;
    return stored && decodeRun(stored, address);
  };
  const hasBefore = (operation: Operation): boolean => Boolean(recordOf(operation, "undo")?.hooks?.before.length);
  const isDue = (operation: Operation): boolean =>
    operation.task.kind === "run" &&
    (operation.task.change.action !== "no-op" || recordOf(operation, "run")?.failedGate !== undefined);
  const growing = groups.findIndex((pairs) => pairs.flatMap(operationsOf).some(isDue));
  for (const pair of leaving) {
    const wasRolled = operationsOf(pair).some(
      ({ task }) =>
        task.kind === "undo" && (task.change.undo?.member.rolled || task.change.undo?.member.pacedWith !== undefined),
    );
    const only = groups.length === 1 && operationsOf(pair).some(hasBefore) ? 0 : undefined;
    const [index = wasRolled && growing >= 0 ? growing : only] =
      linksOf(pair)
        .map((link) => groupsAt.get(link))
        .find((found) => found?.size === 1) ?? [];
    if (index !== undefined) append(adopted, index, pair);
  }
  return adopted;
}

/** A host that a shift has left without a machine is linked to the runs that its block still has. */
function blockLinksOf({ task }: Operation): string[] {
  if (task.kind !== "undo" && task.kind !== "run") return [];
  const block = formatBlock(task.change.address);
  if (task.kind === "run") return [`runs of ${block}`];
  return task.change.reason?.kind === "host-gone" ? [block, `runs of ${block}`] : [block];
}

function memberOf(
  pair: Pair,
  memberships: Membership[],
  addressOf: (id: string | undefined) => InstanceAddress | undefined,
): GroupMember | undefined {
  const isOwn = ({ address }: Membership): number => Number(formatInstance(address) === pair.former[0]?.name);
  const [first] = memberships.toSorted(
    (left, right) => Number(right.stays) - Number(left.stays) || (left.stays ? 0 : isOwn(right) - isOwn(left)),
  );
  if (first) {
    const { address, block, machine, stays } = first;
    const isOverResource =
      machine !== undefined && (!stays || (block.node.attachment?.kind ?? "objects") !== "objects");
    return { pair, memberships, name: formatInstance(machine ?? address), order: isOverResource ? machine : address };
  }
  const [address] = operationsOf(pair).flatMap(({ task }) => ("change" in task ? task.change.address : []));
  const order = addressOf(pair.former[0]?.name) ?? address;
  return order && { pair, memberships, name: formatInstance(order), order };
}
