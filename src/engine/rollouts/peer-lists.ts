import { formatStatic } from "../../addresses/address.ts";
import { type BlockNode, isNamed } from "../../config/graph/model.ts";
import { referredBlocks } from "../../config/graph/upstream.ts";
import type { Plan } from "../model/plan.ts";
import type { Operation } from "../order/operations.ts";
import { isPaced, type PacedMember } from "../order/pacing.ts";
import type { Work } from "../order/work.ts";
import { blocksNeededBy, isRerun } from "./group-lists.ts";
import type { Health } from "./health.ts";
import { MembersRead } from "./members-read.ts";
import { changesOf, needsBatch, type Rollout, type RolloutMember } from "./model.ts";
import { isChange, isSuccessor, isUpdate, nodeOf, refersTo, runOf } from "./operation-kinds.ts";

/**
 * What reads a group whose addresses change. It cannot wait for the last new address, so it is given the group as it is
 * at the moment, and is done again later:
 *
 *   inline = ["start --peers ${join(",", aws_instance.node[*].private_ip)}"]
 */
export interface PeerLists {
  /** The members' own runs and gates. */
  readonly readers: ReadonlySet<Operation>;
  /** All of the members' runs that would be among those, should their member turn out to be down. */
  readonly possibleReaders: readonly Operation[];
  /** The resources and runs outside the rollout, each after those that it refers to. */
  readonly lists: readonly Operation[];
  /** The other changes outside it that need a value which one of those has yet to give. */
  readonly followers: ReadonlySet<Operation>;
  /** Runs of a rebuilt member that follow a block which needs its new values on the others. They go ahead of those. */
  readonly hurried: readonly Operation[];
}

export function findPeerLists(plan: Plan, work: Work, rollout: Rollout, health: Health): PeerLists {
  return new PeerListFinder(plan, work, rollout, health).find();
}

/** Whether a list of the group may read otherwise after this member's batch. */
export function changesLists(member: RolloutMember): boolean {
  return needsBatch(member) && (member.role !== "staying" || hasNewValues(member));
}

export function isRepeatable(operation: Operation): boolean {
  const config = nodeOf(operation)?.config;
  return config?.mode !== "provisioner" || config.when !== "once";
}

class PeerListFinder {
  /** The members from whose batch an operation needs a value. */
  private readonly awaited: MembersRead<PacedMember>;
  /** The names of all members that it reads. */
  private readonly listed: MembersRead<string>;
  private readonly size: number;

  constructor(
    private readonly plan: Plan,
    private readonly work: Work,
    private readonly rollout: Rollout,
    private readonly health: Health,
  ) {
    this.awaited = new MembersRead(plan, true, (id) => {
      const operation = work.byInstance.get(id)?.created;
      const member = operation && isPaced(operation) ? operation.pacing?.member : undefined;
      return operation?.task.kind === "write" || member?.rebuilt ? member : undefined;
    });
    const present = new Set(rollout.members.flatMap(({ name, role }) => (role === "leaving" ? [] : name)));
    this.size = present.size;
    this.listed = new MembersRead(plan, false, (id) => {
      const name = plan.ownership.present.get(id);
      return present.has(name ?? "") ? name : undefined;
    });
  }

  find(): PeerLists {
    const { plan, rollout, work } = this;
    const all = Array.from(work.byInstance.values(), ({ created }) => created);
    const lists = rollout.members.some(changesLists) ? this.listsAmong(all) : [];
    const listsRead = new MembersRead(plan, true, (id) =>
      lists.find((list) => list === work.byInstance.get(id)?.created),
    );
    const readsList = (operation: Operation): boolean => lists.length > 0 && listsRead.by(operation).length > 0;
    const throughLists = rollout.members.flatMap(namedWorkOf).filter(readsList);
    return {
      readers: new Set([...this.readers((member) => this.isDown(member)), ...throughLists]),
      possibleReaders: [...this.readers(({ role }) => role === "staying"), ...throughLists],
      lists,
      followers: new Set(all.filter((operation) => !operation.pacing && readsList(operation))),
      hurried: this.hurried(),
    };
  }

  private hurried(): Operation[] {
    const { members } = this.rollout;
    const rebuilt = members.filter((member) => member.rebuilt && member.late.size === 0);
    const reading = (rebuilt.length > 0 ? members : [])
      .filter((member) => member.role === "staying" && !member.rebuilt)
      .flatMap(({ paced }) => paced.filter((run) => runOf(run) && this.awaited.by(run).some((each) => each.rebuilt)));
    const oneOfEach = [...new Map(reading.map((run) => [nodeOf(run), run])).values()];
    return rebuilt.flatMap(({ paced, guarded }) =>
      paced.filter((run) => runOf(run) && !guarded.includes(run) && oneOfEach.some((other) => refersTo(run, other))),
    );
  }

  private isDown(member: RolloutMember): boolean {
    return member.role !== "leaving" && needsBatch(member) && this.health.conditionOf(member) !== "up";
  }

  private readers(isDown: (member: RolloutMember) => boolean): Operation[] {
    const { rollout } = this;
    const othersAwaited = (member: RolloutMember, operation: Operation): PacedMember[] =>
      this.awaited.by(operation).filter((other) => other !== member && other.rollout === rollout);
    const reading = new Map(
      rollout.members.map((member) => [
        member,
        namedWorkOf(member).filter((operation) => othersAwaited(member, operation).length > 0),
      ]),
    );
    // Workers that all read one master simply follow it.
    const both = new Set<PacedMember>(
      rollout.members.filter((each) => hasNewValues(each) && reading.get(each)?.length),
    );
    const isMutual = [...reading].some(
      ([member, operations]) =>
        both.has(member) && operations.some((each) => othersAwaited(member, each).some((other) => both.has(other))),
    );
    return [...reading].flatMap(([member, operations]) => {
      if (isDown(member) || (isMutual && (hasNewValues(member) || member.role === "joining"))) return operations;
      // A new member may be one that was lost halfway through its replacement.
      const readsGroup = (operation: Operation): boolean => this.listed.by(operation).length >= Math.min(3, this.size);
      return member.role === "joining" ? operations.filter((each) => isRepeatable(each) && readsGroup(each)) : [];
    });
  }

  private listsAmong(all: readonly Operation[]): Operation[] {
    const { rollout } = this;
    const { members } = rollout;
    const needed = blocksNeededBy(members.flatMap((member) => [...changesOf(member), ...member.gates]));
    const keepsServing = (each: RolloutMember): boolean =>
      each.role !== "staying" ||
      !hasNewValues(each) ||
      each.late.size > 0 ||
      each.paced.some(isSuccessor) ||
      this.isDown(each);
    const interrupted = new Set<PacedMember>(members.filter((each) => !keepsServing(each)));
    const mayWait = members.every((member) => member.role !== "joining" && !this.isDown(member));
    const isPeerList = (operation: Operation, node: BlockNode): boolean => {
      const awaited = this.awaited.by(operation);
      if (awaited.some((member) => member.rollout !== rollout)) return false;
      if (rollout.hasHooks) return this.listed.by(operation).length >= Math.max(1, Math.min(2, this.size));
      if (needed.has(node)) return awaited.length > Number(mayWait);
      return awaited.length > 1 && awaited.some((member) => interrupted.has(member));
    };
    const ofMembers = new Set(all.filter(({ pacing }) => pacing?.member.rollout === rollout).map(nodeOf));
    // A list cannot be updated sooner than something that it needs and that waits for the whole group.
    const late = new Set([...ofMembers].filter((node) => node && isNamed(node)));
    const machines = new Set(
      members.flatMap(({ memberships }) =>
        memberships.flatMap(({ machine }) => (machine ? formatStatic(machine) : [])),
      ),
    );
    const lists = new Set<BlockNode>();
    const outside = all
      .filter((operation) => !operation.pacing && (isChange(operation) || operation.task.kind === "read"))
      .flatMap((operation) => [nodeOf(operation) ?? []].flat().map((node) => [operation, node] as const))
      .sort(([, left], [, right]) => referredBlocks(left).size - referredBlocks(right).size);
    return outside.flatMap(([operation, node]) => {
      const referred = [...referredBlocks(node)];
      if (!referred.some((block) => ofMembers.has(block) || machines.has(block.label))) return [];
      const isList =
        (isUpdate(operation) || isRerun(operation)) &&
        isRepeatable(operation) &&
        !referred.some((block) => late.has(block)) &&
        (referred.some((block) => lists.has(block)) || isPeerList(operation, node));
      (isList ? lists : late).add(node);
      return isList ? operation : [];
    });
  }
}

function hasNewValues({ paced, rebuilt }: RolloutMember): boolean {
  return rebuilt || paced.some(({ task }) => task.kind === "write");
}

/** Its runs and gates, but not those that it is in service without. */
function namedWorkOf(member: RolloutMember): Operation[] {
  return [...changesOf(member), ...member.gates].filter(
    (each) => (each.task.kind === "run" || each.task.kind === "verify") && !member.afterGate.has(each),
  );
}
