import { formatInstance } from "../../addresses/address.ts";
import { nameOfHost } from "../../state/run-record.ts";
import { isRealMachine } from "../hosts/forecast.ts";
import { memo } from "../model/maps.ts";
import type { Plan } from "../model/plan.ts";
import type { Operation } from "../order/operations.ts";
import type { UndoWork, Work } from "../order/work.ts";
import { hasMoved } from "./operation-kinds.ts";

/** What a member is before the apply, or what it is after: its name, its own hosts and the work on it. */
export interface Side {
  readonly name: string;
  readonly hosts: Set<string>;
  readonly operations: Operation[];
}

/** The work that belongs together because it is on one host, or else on one member. */
export interface Pair {
  readonly former: Side[];
  readonly present: Side[];
}

/**
 * Sorts operations by member. What ends is paired with what begins by host first, so that when `[A, B, C]` becomes
 * `[A, C]`, the undo at the third key and the run at the second are one member's: C's.
 */
export class Pairing {
  private readonly ofPresent = new Map<string, Pair>();
  private readonly ofFormer = new Map<string, Pair>();
  private readonly ofOperation = new Map<Operation, Pair>();

  constructor(
    private readonly plan: Plan,
    private readonly work: Work,
  ) {
    const byHost = this.mergeByHost(this.presentSides());
    this.pair(this.formerSides(byHost), byHost);
    for (const pair of new Set([...this.ofPresent.values(), ...this.ofFormer.values()])) {
      for (const operation of operationsOf(pair)) this.ofOperation.set(operation, pair);
    }
  }

  named(name: string | undefined): Pair | undefined {
    return this.ofPresent.get(name ?? "");
  }

  of(operation: Operation): Pair | undefined {
    return this.ofOperation.get(operation);
  }

  /** The former members that nothing takes the place of. */
  leaving(): Pair[] {
    return [...this.ofFormer.values()].filter(({ present }) => present.length === 0);
  }

  private presentSides(): Map<string, Side> {
    const { members, ownership } = this.plan;
    const sides = new Map<string, Side>();
    const machines = new Map<string | undefined, string>();
    for (const [id, { name, machine, host, executesOn, address }] of members) {
      const owner = ownership.present.get(id);
      const { hosts } = sideIn(sides, owner ?? name);
      if (host !== undefined && (owner ?? name) === name) hosts.add(host);
      // A run that is for no member in particular, such as one for each account, counts for the host that it is on.
      const isLoose = name === formatInstance(address) && owner === undefined;
      if (isLoose && executesOn !== undefined) hosts.add(executesOn);
      machines.set(machine, owner ?? name);
    }
    for (const name of ownership.present.values()) sideIn(sides, name);
    for (const [id, { created, ready }] of this.work.byInstance) {
      const name = ownership.present.get(id) ?? members.get(id)?.name ?? machines.get(id);
      if (name !== undefined) sideIn(sides, name).operations.push(...new Set([created, ready]));
    }
    return sides;
  }

  private formerSides(byHost: ReadonlyMap<string, Pair>): Map<string, Side> {
    const { former } = this.plan.ownership;
    const sides = new Map<string, Side>();
    const isOlder = ({ change }: UndoWork): number => Number(change.action !== "replace");
    for (const { operation, undo } of this.work.allUndos.toSorted((left, right) => isOlder(left) - isOlder(right))) {
      const { name, machine = "", pacedWith, host } = undo.member;
      const owner = sideIn(sides, former.get(machine) ?? pacedWith ?? name);
      // The address of a machine that has vanished may be another's by now.
      const isFormer = undo.machineGone && isRealMachine(machine);
      const own = owner.name === name && !isFormer ? host : undefined;
      // An apply that stopped halfway through a shift leaves one machine with records from two hosts.
      const isElsewhere = own !== undefined && byHost.has(own) && owner.hosts.size > 0 && !owner.hosts.has(own);
      const side = isElsewhere ? sideIn(sides, nameOfHost(own)) : owner;
      side.operations.push(operation);
      if (own !== undefined) side.hosts.add(own);
    }
    for (const [id, deletions] of this.work.deletes) {
      const name = former.get(id);
      if (name !== undefined) sideIn(sides, name).operations.push(...deletions);
    }
    return sides;
  }

  /** Members of a rollout stay apart even on one host, if they are of the same block. Gives each host's pair. */
  private mergeByHost(sides: ReadonlyMap<string, Side>): Map<string, Pair> {
    const blocks = new Map<string, Set<string>>();
    for (const { name, rolled, address } of this.plan.members.values()) {
      if (rolled) memo(blocks, name, () => new Set()).add(formatInstance({ ...address, key: undefined }));
    }
    const byHost = new Map<string, Pair>();
    const isRolled = ({ name }: Side): number => Number(blocks.has(name));
    for (const side of [...sides.values()].sort((left, right) => isRolled(right) - isRolled(left))) {
      const isRival = ({ name }: Side): boolean =>
        [...(blocks.get(side.name) ?? [])].some((block) => blocks.get(name)?.has(block));
      const sharing = [...side.hosts]
        .map((host) => byHost.get(host))
        .find((pair) => pair && !(isRolled(side) && pair.present.some(isRival)));
      const pair = sharing ?? { former: [], present: [] };
      pair.present.push(side);
      this.ofPresent.set(side.name, pair);
      for (const host of side.hosts) if (!byHost.has(host)) byHost.set(host, pair);
    }
    return byHost;
  }

  private pair(sides: ReadonlyMap<string, Side>, byHost: ReadonlyMap<string, Pair>): void {
    const join = (side: Side, pair: Pair | undefined): void => {
      pair?.former.push(side);
      if (pair) this.ofFormer.set(side.name, pair);
    };
    const unpaired = (): Side[] => [...sides.values()].filter(({ name }) => !this.ofFormer.has(name));
    for (const side of sides.values()) {
      const sharing = [...side.hosts].flatMap((host) => byHost.get(host) ?? []);
      join(side, sharing.find((pair) => pair === this.named(side.name)) ?? sharing[0]);
    }
    const shifted = new Set([...this.ofFormer].flatMap(([name, pair]) => (pair === this.named(name) ? [] : pair)));
    const unlessShifted = (side: Side, pair: Pair | undefined): Pair | undefined =>
      pair && shifted.has(pair) && side.hosts.size > 0 ? undefined : pair;
    for (const side of unpaired()) join(side, unlessShifted(side, this.named(side.name)));
    const leaving = new Map<string, Pair>();
    for (const side of unpaired()) {
      const successor = side.operations
        .map((operation) => this.successorOf(operation))
        .find((pair) => pair !== undefined);
      const [host = side.name] = side.hosts;
      // A member that has brought a record along from another key is another host.
      const isStranger = side.hosts.size > 0 && successor && operationsOf(successor).some(hasMoved);
      join(
        side,
        (isStranger ? undefined : unlessShifted(side, successor)) ??
          memo(leaving, host, () => ({ former: [], present: [] })),
      );
    }
  }

  /** For the undo of a run that another replaces under the same key: that run's member, unless it is another machine. */
  private successorOf({ task }: Operation): Pair | undefined {
    if (task.kind !== "undo" || task.change.after.kind === "null") return undefined;
    const id = formatInstance(task.change.address);
    const member = this.plan.members.get(id);
    if (
      member?.machine !== undefined &&
      this.work.changes.get(task.change.undo?.member.machine ?? "")?.action === "delete"
    )
      return undefined;
    return this.named(this.plan.ownership.present.get(id) ?? member?.name);
  }
}

export function operationsOf({ former, present }: Pair): Operation[] {
  return [...former, ...present].flatMap(({ operations }) => operations);
}

function sideIn(sides: Map<string, Side>, name: string): Side {
  return memo(sides, name, () => ({ name, hosts: new Set(), operations: [] }));
}
