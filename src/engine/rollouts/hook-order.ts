import type { InstanceAddress } from "../../addresses/address.ts";
import { type BlockNode, isNamed } from "../../config/graph/model.ts";
import { blocksBehind, referredBlocks } from "../../config/graph/upstream.ts";
import { isStandIn } from "../hosts/forecast.ts";
import type { Operation, OperationGraph } from "../order/operations.ts";
import { isLate } from "../order/work.ts";
import type { Batched } from "./batches.ts";
import { withHook } from "./member-hooks.ts";
import { isLapsed, isUnfinished, type Rollout, type RolloutMember, type Turn } from "./model.ts";
import { isChange, isFirstRun, isSuccessor, nodeOf, runOf } from "./operation-kinds.ts";
import type { Repeats } from "./repeats.ts";

/** A rollout's `before` or `after` for one member. */
export interface HookStep {
  readonly member: RolloutMember;
  /**
   * Under `create_before_destroy` the old machine serves while its successor is made. "before old" takes it out just
   * before it goes. If the hook is the same for both, that would take the successor out, so "before shared" comes sooner.
   */
  readonly what: "before" | "before shared" | "before old" | "after";
  /** What it is shown as. Undefined if it only keeps the books. */
  readonly address: InstanceAddress | undefined;
}

/** Puts `before` and `after` around the turns of one rollout. */
export class HookOrder {
  readonly steps = new Map<Operation, HookStep>();
  /** The `after` of each new member that is no part of a batch. */
  readonly entries = new Map<RolloutMember, Operation[]>();
  /** The `before` of each member that stays, with the changes that it clears the way for. */
  private readonly drains = new Map<Operation, readonly Operation[]>();
  private readonly lastTurns = new Map<RolloutMember, number>();

  constructor(
    private readonly graph: OperationGraph,
    private readonly batched: Batched,
    private readonly repeats: Repeats | undefined,
    /** Adds one more try of each of a member's gates. */
    private readonly tryGates: (member: RolloutMember) => Operation[],
  ) {
    for (const [index, { kind, visits }] of batched.batches.entries())
      for (const { member } of kind === "retiring" || kind === "repeating" ? [] : visits)
        this.lastTurns.set(member, index);
  }

  /** Gives the operations that take the members out of service. */
  before(turns: readonly Turn[], start: Operation): Operation[] {
    const { graph } = this;
    return turns.flatMap((turn) => {
      const { member, kind, changes, gates, operations } = turn;
      const early = changes.filter((change) => !member.late.has(change));
      const serves = member.role !== "joining" || kind === "repeating";
      if (!member.rollout.hasHooks || !serves || early.length === 0) return [];
      const making = successorsWork(turn);
      const harmful = early.filter((change) => !making.includes(change));
      const before = this.add(member, harmful.length > 0 || this.repeats?.hasLists ? "before" : "before shared");
      before.after.push(start.id);
      for (const change of harmful) change.after.push(before.id);
      for (const first of making.length > 0 ? [...making, ...gates] : []) graph.prefer(before, first);
      if (member.role === "staying") this.drains.set(before, harmful);
      operations.push(before);
      return before;
    });
  }

  after(turns: readonly Turn[], start: Operation, index: number): void {
    const { graph } = this;
    for (const { member, kind, changes, gates, operations } of this.batched.rollout.hasHooks ? turns : []) {
      const ends = changes.filter((change) => member.late.has(change));
      // A member or a successor that was not in service when the apply began is put there only after its last pass.
      const isBlank = member.records.length === 0 && member.runs.length > 0;
      const wasOut = member.role === "joining" || isBlank || member.late.size > 0 || this.staysOut(member);
      const isWhole = member.role !== "leaving" && (!wasOut || index >= (this.lastTurns.get(member) ?? 0));
      const isDue = kind === "repeating" || (kind !== "retiring" && isWhole && member.ahead.length === 0);
      const after = isDue && !member.leftOut ? this.add(member, "after") : undefined;
      if (after) {
        for (const first of [...operations, ...member.unpaced])
          if (!ends.includes(first)) graph.preferFirst(after, first);
        // The first runs of other blocks wait for no batch, and may have to wait for a later one. The gates are old by then.
        const others = kind === "repeating" ? [] : member.unpaced.filter(runOf);
        const tries = others.length > 0 ? this.tryGates(member) : [];
        for (const step of [after, ...tries]) step.after.push(...[start, ...gates, ...others].map(({ id }) => id));
        after.after.push(...tries.map(({ id }) => id));
        if (others.length > 0) this.entries.set(member, [after]);
        else operations.push(after);
      }
      if (ends.length === 0) continue;
      const before = this.add(member, "before old");
      // The old machine serves until nothing else keeps it from going.
      for (const needed of graph.neededBy(ends)) graph.preferFirst(before, needed);
      before.after.push(start.id);
      if (after) graph.preferFirst(before, after);
      for (const end of ends) end.after.push(before.id);
      operations.push(before);
    }
  }

  /** For a member that no batch puts into service: one that goes ahead, or that an earlier apply left out. */
  afterAlone(member: RolloutMember, gates: readonly Operation[]): Operation[] {
    if (!member.rollout.hasHooks || member.leftOut) return [];
    const after = this.add(member, "after");
    after.after.push(...[...gates, ...member.ahead, ...member.unpaced].map(({ id }) => id));
    if (member.ahead.length > 0) this.entries.set(member, [after]);
    for (const change of member.paced) if (!member.late.has(change)) this.graph.preferFirst(after, change);
    return [after];
  }

  /**
   * Orders the hooks against the other work on what they use, such as a balancer that is being set up. It must know a
   * member before that is enabled, and until it has been drained.
   */
  finish(): void {
    const { graph } = this;
    const outside =
      this.steps.size > 0
        ? workUsedBy(graph, this.batched.rollout).filter((each) => !this.repeats?.momentary.has(each))
        : [];
    if (outside.length === 0) return;
    const done = graph.join("work that hooks use", outside);
    const steps = (role: RolloutMember["role"]): Operation[] =>
      [...this.steps].flatMap(([operation, { member, address }]) => (address && member.role === role ? operation : []));
    for (const after of steps("joining")) graph.prefer(after, done);
    const drained = graph.join("leavers out of service", steps("leaving"));
    for (const operation of outside) graph.prefer(operation, drained);
    for (const hook of steps("staying")) graph.prefer(hook, done);
  }

  /**
   * A member stays in service until its change can begin, so a failure elsewhere does not leave it drained:
   *
   *   provisioner "remote-exec" "agent" { depends_on = [verify.servers] }
   */
  drainLate(): void {
    const { graph } = this;
    for (const [before, changes] of this.drains) {
      for (const needed of graph.neededBy(changes.filter(({ task }) => task.kind !== "undo")))
        if (needed.pacing?.member.rollout !== this.batched.rollout) graph.prefer(before, needed);
    }
  }

  /** It was left drained, and is not known to be whole. One that is whole goes back before the next is drained. */
  private staysOut(member: RolloutMember): boolean {
    const { gates, kept, paced, rebuilt, records } = member;
    // A `before` goes on record when its member is put into service.
    const hasServed = kept.before.length > 0 || !(records.some(isUnfinished) || paced.some(isFirstRun));
    const isWhole = hasServed && !rebuilt && !records.some(isLapsed);
    const { health } = this.batched;
    const isWell = gates.length > 0 ? health.passes(member) : !health.fails(member);
    return kept.owed !== undefined && !(isWhole && isWell);
  }

  private add(member: RolloutMember, what: HookStep["what"]): Operation {
    const name = what === "after" ? "after" : "before";
    const { kept, memberships, records } = member;
    const isRecorded = name === "before" && kept.before.length + kept.old.length > 0;
    const address =
      withHook(member, name)[0]?.address ?? (isRecorded ? (memberships[0] ?? records[0])?.address : undefined);
    const operation = this.graph.add(`${name} ${member.name}`, { kind: "hook" });
    operation.pacing = { member, kind: "paced" };
    this.steps.set(operation, { member, what, address });
    return operation;
  }
}

/** The making of a successor under `create_before_destroy`, which does not disturb the old machine. */
function successorsWork({ member, changes }: Turn): Operation[] {
  const isOnMachine = ({ task }: Operation): boolean =>
    "block" in task && "change" in task && task.block.instanceId(task.change.address.key) === member.name;
  const clearsHost = changes.some((change) => change.task.kind === "undo" && !member.late.has(change));
  const successor = changes.find((change) => isSuccessor(change) && isOnMachine(change))?.task;
  if (member.role !== "staying" || successor?.kind !== "write") return [];
  // A stand-in whose address is not known yet may turn out to be the old host, where the undo comes first.
  if (member.unplaced && isStandIn(successor.change.address)) return [];
  return changes.filter((change) => {
    const { task } = change;
    if (task.kind === "run")
      return !clearsHost && (isFirstRun(change) || (task.change.undo && isLate(task.change.undo)));
    return task.kind === "provision" || (task.kind === "write" && task.change.action !== "update");
  });
}

/** The changes outside the rollout to what its hooks refer to, and the runs on that. */
function workUsedBy({ operations }: OperationGraph, rollout: Rollout): Operation[] {
  const ofMembers = new Set(operations.filter(({ pacing }) => pacing?.member.rollout === rollout).map(nodeOf));
  const used = blocksBehind(rollout.hookEdges);
  const isUsed = (node: BlockNode): boolean => {
    const referred = [...referredBlocks(node)];
    if (referred.some((block) => isNamed(block) && ofMembers.has(block))) return false;
    // A host that is only a variable's value may be that of any run.
    return used.has(node) || (isNamed(node) && (used.size === 0 || referred.some((block) => used.has(block))));
  };
  return operations.filter((operation) => {
    const node = nodeOf(operation);
    const isWork = isChange(operation) || operation.task.kind === "read";
    return node && isWork && !operation.pacing && isUsed(node);
  });
}
