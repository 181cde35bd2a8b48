import { formatInstance, formatStatic } from "../../addresses/address.ts";
import type { BlockNode, Node } from "../../config/graph/model.ts";
import type { StoredInstance } from "../../state/model.ts";
import { decodeRun } from "../../state/run-codec.ts";
import { memberOf, type RecordedMember } from "../../state/run-record.ts";
import type { Planning } from "../dependencies/planning.ts";
import { dependencyName, ownNames } from "../dependencies/stored-names.ts";
import { hasRollouts } from "../model/block-config.ts";
import type { Plan, ResourceChange, RunChange } from "../model/plan.ts";
import { OperationGraph } from "../order/operations.ts";
import { Work } from "../order/work.ts";
import type { Rollout, RolloutMember } from "../rollouts/model.ts";
import { findRollouts, hasChanges } from "../rollouts/rollouts.ts";

export type Change = ResourceChange | RunChange;

/** A run on record whose block is deferred. */
export interface DeferredRecord {
  readonly holder: Node;
  readonly member: RecordedMember;
}

/** A round's changes beside what exists of the blocks that it defers. Make it inside `Evaluator.attempt`. */
export class Situation {
  readonly records: DeferredRecord[] = [];
  /** Those that have changes. */
  readonly rollouts: readonly Rollout[];
  /** The changes that wait for a batch. */
  readonly paced: Set<Change>;
  /** The changes of each rollout in which members only leave, and which waits for this deferred node. */
  readonly leavingLater = new Map<Change, Node>();
  /** The deferred node whose objects depend on a block, by the block's `ownNames`. */
  private readonly users = new Map<string, Node>();

  constructor(
    readonly planning: Planning,
    readonly plan: Plan,
  ) {
    const { deferrals, draft } = planning;
    for (const instance of draft.instances.values()) {
      const holder = deferrals.keeperOf(instance);
      if (!holder) continue;
      this.noteUses(instance, holder);
      const { address, current, deposed } = instance;
      for (const object of address.mode === "provisioner" ? [current ?? [], ...deposed.values()].flat() : [])
        this.records.push({ holder, member: memberOf(decodeRun(object, address)) });
    }
    this.rollouts = changingRollouts(planning, plan);
    this.paced = new Set(this.rollouts.flatMap(({ members }) => members.flatMap(pacedChanges)));
  }

  noteUses({ address, current, deposed }: StoredInstance, holder: Node): void {
    for (const object of [current, ...deposed.values()])
      for (const label of object?.dependencies ?? []) this.users.set(dependencyName(address, label), holder);
  }

  /** A deferred node with an object that depends on the block of this change. */
  userOf({ address }: Change): Node | undefined {
    return ownNames(address).flatMap((name) => this.users.get(name) ?? [])[0];
  }

  /** Undefined if the block is gone. */
  nodeOf({ address }: Change): BlockNode | undefined {
    return this.planning.session.graph.blocks.get(formatStatic(address));
  }

  /** What a change is known by among the members of `records`. */
  namesOf(change: Change): string[] {
    const id = formatInstance(change.address);
    if (!isRun(change)) return [id];
    return [this.plan.members.get(id), change.undo?.member].flatMap((member) => (member ? memberNames(member) : []));
  }
}

export function isRun(change: Change): change is RunChange {
  return change.address.mode === "provisioner";
}

/** A member's name, and its own host. */
export function memberNames({ name, pacedWith, host }: RecordedMember): string[] {
  return [name, pacedWith, host].filter((each) => each !== undefined);
}

export function pacedChanges({ paced, ahead }: RolloutMember): Change[] {
  return [...paced, ...ahead].flatMap(({ task }) => ("change" in task ? task.change : []));
}

export function changingRollouts({ evaluator, options, session }: Planning, plan: Plan): Rollout[] {
  if (!options.rollout || !hasRollouts(session.graph)) return [];
  return findRollouts(evaluator, plan, new Work(new OperationGraph(), evaluator, plan), []).filter(hasChanges);
}
