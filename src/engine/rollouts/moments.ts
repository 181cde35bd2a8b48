import {
  compareKeys,
  formatBlock,
  formatModule,
  type InstanceAddress,
  type InstanceKey,
} from "../../addresses/address.ts";
import { parseInstanceAddress } from "../../syntax/addresses.ts";
import { UNKNOWN } from "../../values/construct.ts";
import { identical } from "../../values/equality.ts";
import type { Instance } from "../dependencies/instance-origins.ts";
import type { BlockInstance } from "../evaluate/block-instance.ts";
import type { Evaluator } from "../evaluate/evaluator.ts";
import { type Expansion, expansionOf, objectValueOf } from "../evaluate/expansion.ts";
import { append, memo } from "../model/maps.ts";
import type { Operation } from "../order/operations.ts";
import type { PacedMember } from "../order/pacing.ts";
import type { RunApplying } from "../runs/applying.ts";
import type { Outcome } from "../schedule/scheduler.ts";
import type { Batched } from "./batches.ts";
import type { Rollout, RolloutMember } from "./model.ts";

/** Keys by the address of their block or module call. */
type Keys = Map<string, Set<InstanceKey>>;

/**
 * Evaluates a group as it is halfway through a rollout: with old values for the members to come, without those yet to
 * join, and with those yet to leave.
 */
export class Moments {
  /** The batch under way. */
  private index = -1;
  /** The first batch of each member that has one. */
  private readonly turns = new Map<RolloutMember, number>();
  private readonly changes = new Map<string, Operation>();
  private readonly newcomers: ReadonlySet<RolloutMember>;
  private owned: ReadonlyMap<string, InstanceAddress[]> | undefined;

  constructor(
    private readonly applying: Pick<RunApplying, "evaluator" | "before" | "plan">,
    private readonly batched: Batched,
    private readonly outcomeOf: (id: number) => Outcome | undefined,
  ) {
    this.newcomers = newcomersIn(batched.rollout);
    for (const [index, { visits }] of batched.batches.entries())
      for (const { member } of visits) memo(this.turns, member, () => index);
    for (const operation of batched.rollout.members.flatMap(({ paced }) => paced)) {
      const { task } = operation;
      if (task.kind === "write" || task.kind === "run")
        this.changes.set(task.block.instanceId(task.change.address.key), operation);
    }
  }

  begin(index: number): void {
    this.index = index;
  }

  /**
   * The instance's block as it is seen now. A configuration may be unable to describe a member that it no longer has, or
   * to do without one that it has, so this settles for the nearest view in which `isKnown` holds.
   */
  async blockOf(
    instance: Instance,
    reader: PacedMember | undefined,
    isKnown: (block: BlockInstance) => Promise<boolean>,
  ): Promise<BlockInstance> {
    const [absent, lingering] = [this.keysYetToJoin(reader), this.keysYetToLeave()];
    const none: Keys = new Map();
    const views = [
      ...(lingering.size > 0 ? [[absent, lingering]] : []),
      ...(absent.size > 0 ? [[absent, none]] : []),
      [none, none],
    ];
    for (const [without = none, within = none] of views) {
      const evaluator = this.evaluatorWith(without, within);
      const block = evaluator.blockAt(instance.block.address);
      const mayShift = [...without.values(), ...within.values()].some((keys) => [...keys].some(isName));
      const isOwn = block && (await evaluator.attempt(() => !mayShift || isSameElement(instance, block)));
      if (block && isOwn && (await isKnown(block))) return block;
    }
    return instance.block;
  }

  private evaluatorWith(absent: Keys, lingering: Keys): Evaluator {
    const { evaluator, before } = this.applying;
    const regroup = (address: string, configured: Expansion): Expansion => {
      const { shape, members } = configured;
      const [without, within = []] = [absent.get(address), lingering.get(address)];
      if (!without && !lingering.has(address)) return configured;
      const fitting = [...within].filter((key) => (isName(key) ? shape === "map" : shape === "list"));
      const keys = [...new Set([...members.keys(), ...fitting])].filter((key) => !without?.has(key));
      return expansionOf(
        shape,
        keys.sort(compareKeys).map((key) => members.get(key) ?? { key, each: UNKNOWN }),
      );
    };
    return evaluator.quietCopy(
      (block, key) => {
        const change = this.changes.get(block.instanceId(key));
        const isToCome = change !== undefined && this.outcomeOf(change.id) !== "done";
        return (isToCome ? before : evaluator).blockAt(block.address)?.value(key);
      },
      { narrow: evaluator.phase.narrow, regroup, lenient: true },
    );
  }

  private isToCome(member: RolloutMember): boolean {
    return (this.turns.get(member) ?? -1) > this.index;
  }

  private isUnmade({ name }: RolloutMember): boolean {
    const creation = this.changes.get(name);
    return creation?.task.kind === "write" && this.outcomeOf(creation.id) !== "done";
  }

  private keysYetToJoin(reader: PacedMember | undefined): Keys {
    const isAbsent = (member: RolloutMember): boolean =>
      member !== reader && this.newcomers.has(member) && (this.isToCome(member) || this.isUnmade(member));
    const { members } = this.batched.rollout;
    if (!members.some(isAbsent)) return new Map();
    const keysOfAll = (chosen: readonly RolloutMember[]): Keys =>
      keysOf(chosen.flatMap(({ name }) => this.ownedBy(name)));
    const absent = keysOfAll(members.filter(isAbsent));
    // A module instance that holds other members too stays.
    for (const [address, keys] of keysOfAll(members.filter((member) => !isAbsent(member))))
      for (const key of keys) absent.get(address)?.delete(key);
    return absent;
  }

  private keysYetToLeave(): Keys {
    const leaving = this.batched.rollout.members.filter((member) => member.role === "leaving" && this.isToCome(member));
    return keysOf(
      leaving.flatMap(({ paced }) => paced).flatMap(({ task }) => (task.kind === "delete" ? task.change.address : [])),
    );
  }

  private ownedBy(name: string): InstanceAddress[] {
    if (!this.owned) {
      const owned = new Map<string, InstanceAddress[]>();
      for (const [id, owner] of this.applying.plan.ownership.present) {
        const address = parseInstanceAddress(id);
        if (address?.mode === "managed") append(owned, owner, address);
      }
      this.owned = owned;
    }
    return this.owned.get(name) ?? [];
  }
}

/** The members that a list lacks until their batch. One amid those of a `count` stays in, or the rest would move up. */
export function newcomersIn({ members }: Rollout): Set<RolloutMember> {
  const lastOld = members.findLastIndex(({ role, ahead }) => role !== "joining" || ahead.length > 0);
  const isCounted = ({ name }: RolloutMember): boolean => {
    const address = parseInstanceAddress(name);
    return [...(address?.module ?? []), address].some((step) => typeof step?.key === "number");
  };
  return new Set(
    members.filter(
      (each, at) => each.role === "joining" && each.ahead.length === 0 && (at > lastOld || !isCounted(each)),
    ),
  );
}

function keysOf(instances: readonly InstanceAddress[]): Keys {
  const keys: Keys = new Map();
  const add = (address: string, key: InstanceKey): void => {
    if (key !== undefined) memo(keys, address, () => new Set()).add(key);
  };
  for (const instance of instances) {
    const { module } = instance;
    add(formatBlock(instance), instance.key);
    for (const [depth, { name, key }] of module.entries())
      add(formatModule([...module.slice(0, depth), { name, key: undefined }]), key);
  }
  return keys;
}

function isName(key: InstanceKey): boolean {
  return typeof key === "string";
}

/** In a list that is made from a map, another set of names puts other members at each index. */
function isSameElement({ block, key }: Instance, seen: BlockInstance): boolean {
  if (typeof key !== "number") return seen.expansion().members.has(key);
  const [own, other] = [block, seen].map((each) => objectValueOf(each.member(key)));
  return own !== undefined && other !== undefined && identical(own, other);
}
