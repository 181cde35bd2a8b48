import { formatInstance, formatStatic } from "../../addresses/address.ts";
import type { Operation } from "../order/operations.ts";
import { everSucceeded, wasInEffect } from "../runs/run-value.ts";
import { owesAfter } from "./member-hooks.ts";
import {
  changesOf,
  isChanged,
  isGate,
  isUnfinished,
  type MemberRecord,
  neverPassed,
  type Rollout,
  type RolloutMember,
  rolledRecords,
} from "./model.ts";
import { hasUndo, isFirstRun, runOf } from "./operation-kinds.ts";

/** How a member answered before the rollout. A member that could not be asked has no finding. */
export type Finding = "passed" | "failed" | "unreachable";

/** By the member's `id`. Undefined while planning, when only the records speak. */
export type Findings = ReadonlyMap<number, Finding> | undefined;

/** The `id` of each member for which `last` succeeded. */
export type LastOnes = ReadonlySet<number>;

/**
 * "broken" is known to be out of service. "down" may be, or may fail its gate only for lack of this change.
 * "unfinished" seems to be up, although an earlier apply did not get through all of its work.
 */
export type Condition = "broken" | "down" | "unfinished" | "up";

/** Which members of one rollout are down before it starts. */
export class Health {
  /** No member that stays passes its gate, so a gate's failure says nothing about any one of them. */
  readonly blind: boolean;
  /** Members that need no change and fail their gate. While they do, no healthy member is touched. */
  readonly blocking: readonly RolloutMember[];
  private readonly nobodyPasses: boolean;
  private readonly anyIsBroken: boolean;
  private readonly anyHasRolledRun: boolean;
  /** The members that stay have runs, or else those that join, and some run has succeeded. */
  private readonly allHaveRuns: boolean;
  /** Without an undo, a run stays in effect when its record goes. */
  private readonly anyHasUndo: boolean;
  /** The blocks that run on the members that stay or join. */
  private readonly wantedBlocks: ReadonlySet<string>;
  /** How many runs the most complete member in service lacks. */
  private readonly fewestLacking: number;
  /** Some member is new or broken, and so may lack what a member that leaves has. */
  private readonly needsLeavers: boolean;

  constructor(
    private readonly rollout: Rollout,
    private readonly findings: Findings,
    private readonly lastOnes: LastOnes,
  ) {
    this.fewestLacking = rollout.members
      .filter(({ role, records }) => role === "staying" && records.some(({ record }) => everSucceeded(record)))
      .reduce((least, { lacking }) => Math.min(least, lacking), Number.POSITIVE_INFINITY);
    const staying = rollout.members.filter(({ role }) => role === "staying");
    this.anyHasRolledRun = staying.some((member) => rolledRecords(member).length > 0);
    const answersOf = (members: readonly RolloutMember[]): Finding[] =>
      members.flatMap(({ id }) => findings?.get(id) ?? []);
    const [asked, askedStaying] = [
      answersOf(rollout.members),
      answersOf(staying.filter((member) => !(member.changesHost && this.passes(member)))),
    ];
    const hasGates = findings !== undefined && rollout.gates.length > 0;
    this.nobodyPasses = hasGates && !asked.includes("passed") && (asked.length > 0 || !rollout.paceNew);
    // A host that leaves may still count the others by an older list, and so pass where they cannot.
    const lost = staying.filter((member) => member.lost).length;
    this.blind =
      this.nobodyPasses || (hasGates && askedStaying.length > (lost > 0 ? 0 : 1) && !askedStaying.includes("passed"));
    const wanted = rollout.members.filter(({ role }) => role !== "leaving");
    this.allHaveRuns =
      wanted.length > 0 &&
      (staying.length > 0 ? staying : wanted).every(({ runs }) => runs.length > 0) &&
      (staying.length > 0 ? staying : rollout.members).some(({ records }) =>
        records.some(({ record }) => everSucceeded(record)),
      );
    this.wantedBlocks = new Set(wanted.flatMap(({ runs }) => runs.map(formatStatic)));
    this.anyHasUndo = wanted.some(hasRolledUndo);
    this.needsLeavers = wanted.some((member) => member.role === "joining" || this.isBroken(member));
    this.blocking = rollout.members.filter(
      (member) =>
        !isChanged(member) &&
        member.ahead.length === 0 &&
        member.gates.length > 0 &&
        (this.fails(member) || this.isUnproven(member) || owesAfter(member)),
    );
    this.anyIsBroken = rollout.members.some((member) => isChanged(member) && this.isBroken(member));
  }

  fails({ id }: RolloutMember): boolean {
    return (this.findings?.get(id) ?? "passed") !== "passed";
  }

  passes({ id }: RolloutMember): boolean {
    return this.findings?.get(id) === "passed";
  }

  conditionOf(member: RolloutMember): Condition {
    if (this.isBroken(member)) return "broken";
    if (!this.fails(member)) {
      const counts = (each: MemberRecord): boolean => member.role !== "leaving" || this.isVital(each, member);
      const hasFailed =
        this.isUnproven(member) ||
        this.brokeGroup(member) ||
        this.isDrained(member) ||
        tellingRecords(member).filter(counts).some(isUnfinished);
      if (!hasFailed && !this.isHalfMade(member)) return "up";
      const isBare = member.records.length === 0 || member.role === "leaving";
      if (!this.isVouchedFor(member) && (hasFailed || isBare)) return "down";
      return member.role === "leaving" ? "up" : "unfinished";
    }
    if (member.role === "leaving") return this.isGateMute(member) ? "up" : "down";
    if (!this.blind) return "down";
    if (!member.singledOut) return "up";
    return this.anyIsBroken ? "broken" : "down";
  }

  /** Among members that are not up, those go first whose run or gate failed or that the user named. */
  isPressing(member: RolloutMember): boolean {
    return (
      this.conditionOf(member) !== "up" &&
      (member.singledOut ||
        member.records.some(isUnfinished) ||
        this.isUnproven(member) ||
        this.brokeGroup(member) ||
        this.isDrained(member))
    );
  }

  goesLast({ id }: RolloutMember): boolean {
    return this.lastOnes.has(id);
  }

  /** A member that leaves goes first only if it is down. A block beside the rollout, or a dropped one, does not make it so. */
  private isVital({ address, record }: MemberRecord, { records }: RolloutMember): boolean {
    if (!(record.member ? record.member.rolled : everSucceeded(record))) return false;
    const held = new Set(records.map((each) => formatStatic(each.address)));
    const { wantedBlocks } = this;
    // A block that is gone may have been renamed to one that the member lacks.
    const isDropped = wantedBlocks.size > 0 && [...wantedBlocks].every((label) => held.has(label));
    return wantedBlocks.has(formatStatic(address)) || !isDropped;
  }

  private isDrained(member: RolloutMember): boolean {
    return member.role === "staying" && owesAfter(member);
  }

  /** A check of the whole group failed after its batch, and has not passed since. */
  brokeGroup({ role, records }: RolloutMember): boolean {
    const labels = this.rollout.groupGates.flatMap(({ task }) => ("block" in task ? task.block.node.label : []));
    return role === "staying" && records.some(({ record }) => labels.includes(record.failedGate ?? ""));
  }

  /** It has yet to join: no run under the rollout has succeeded on it, or none has passed its gate. */
  isNew(member: RolloutMember): boolean {
    const rolled = rolledRecords(member);
    if (member.role !== "staying") return member.role === "joining";
    const neverRan = ({ record }: MemberRecord): boolean => !wasInEffect(record);
    if (rolled.length === 0) return member.records.length > 0 && member.records.every(neverRan);
    return rolled.every(neverRan) || rolled.every(neverPassed);
  }

  /** It is new, or a run that its gates ask about has never succeeded on it. */
  hasYetToJoin(member: RolloutMember): boolean {
    return this.isNew(member) || member.guarded.some(isFirstRun);
  }

  /** Whether it is changed even while another member that needs no change is down. */
  mayGoDespiteOthers(member: RolloutMember): boolean {
    const condition = this.conditionOf(member);
    const isKnown = member.singledOut || (member.role === "staying" && rolledRecords(member).some(isUnfinished));
    return condition === "broken" || (condition === "down" && isKnown) || (member.role === "joining" && this.blind);
  }

  /** Changing it takes nothing out of service, whatever its gate would say. */
  isCertainlyDown(member: RolloutMember): boolean {
    return member.lost || member.role === "joining" || this.findings?.get(member.id) === "unreachable";
  }

  /** It lacks a run that others have, as after a kill between its replacement and its runs. */
  private isHalfMade({ role, lacking, memberships, records }: RolloutMember): boolean {
    const lacksRolledRun = this.anyHasRolledRun && !records.some(({ record }) => record.member?.rolled);
    if (role === "leaving") {
      const isUndone = lacksRolledRun && !memberships.some(({ address }) => address.mode === "provisioner");
      return this.anyHasUndo && (records.length === 0 ? this.allHaveRuns : isUndone);
    }
    return role === "staying" && (lacksRolledRun || lacking > Math.max(0, this.fewestLacking));
  }

  /** Its gate failed in an earlier apply, and has not passed since. */
  private isUnproven(member: RolloutMember): boolean {
    return !this.passes(member) && tellingRecords(member).some((record) => this.owesGate(member, record));
  }

  private owesGate(member: RolloutMember, { record }: MemberRecord): boolean {
    return !this.isGateMute(member) && this.rollout.gates.some((gate) => isGate(gate, record.failedGate));
  }

  /** A member that leaves may be the last one with the data, so a gate that all fail is no reason to put it first. */
  private isGateMute({ role }: RolloutMember): boolean {
    return role === "leaving" && this.nobodyPasses && this.needsLeavers;
  }

  private isVouchedFor(member: RolloutMember): boolean {
    return this.passes(member) && this.rollout.gates.length > 0;
  }

  private isBroken(member: RolloutMember): boolean {
    const { records, role } = member;
    if (member.lost || this.findings?.get(member.id) === "unreachable") return true;
    if (role === "joining") return records.some(isUnfinished);
    // Where every gate fails, the records are all that there is to go by.
    const neverRan =
      (records.length > 0 || this.anyHasRolledRun || Number.isFinite(this.fewestLacking)) &&
      !records.some(({ record }) => everSucceeded(record));
    const rolled = rolledRecords(member);
    const isInDoubt = (): boolean =>
      neverRan || (rolled.length > 0 ? rolled : records).some(isUnfinished) || this.isUnproven(member);
    if (this.blind && role === "staying" && isInDoubt()) return true;
    return (
      this.fails(member) &&
      (this.isHalfMade(member) ||
        member.paced.some(repairsExpect) ||
        records.some((each) => isUnfinished(each) || this.owesGate(member, each)))
    );
  }
}

/** A rollout in a resource or a module call is over all runs of the member. */
function hasRolledUndo(member: RolloutMember): boolean {
  return member.memberships.some(({ block: { node } }) =>
    node.config.mode === "provisioner"
      ? node.config.destroy !== undefined
      : [...changesOf(member), ...member.idle].some(hasUndo),
  );
}

/** An `expect` speaks of one host alone, so it shows whose service has stopped where every gate lacks its quorum. */
function repairsExpect(operation: Operation): boolean {
  const reason = runOf(operation)?.reason;
  return reason?.kind === "drift" && reason.unmet !== undefined;
}

/** A member that leaves is in service while one of its machines is, whatever became of the other. */
function tellingRecords({ role, records }: RolloutMember): readonly MemberRecord[] {
  if (role !== "leaving") return records;
  const isSound = (each: MemberRecord): boolean => !isUnfinished(each) && each.record.failedGate === undefined;
  const sound = records.filter(isSound);
  const standsIn = (other: MemberRecord, each: MemberRecord): boolean =>
    formatInstance(other.address) === formatInstance(each.address) ||
    (other.record.member?.rolled === true &&
      (other.record.identity !== each.record.identity ||
        (other.deposed && !each.deposed && each.record.member?.rolled === true)));
  return records.filter((each) => isSound(each) || !sound.some((other) => standsIn(other, each)));
}
