import type { Diagnostics } from "../../diagnostics/diagnostic.ts";
import type { Instance } from "../dependencies/instance-origins.ts";
import type { BlockInstance } from "../evaluate/block-instance.ts";
import { DONE, FAILED, type OperationContext, type Result, UNCHANGED } from "../model/operation-context.ts";
import type { Operation } from "../order/operations.ts";
import { isPaced } from "../order/pacing.ts";
import type { RunApplying } from "../runs/applying.ts";
import type { Outcome } from "../schedule/scheduler.ts";
import { runCheck } from "../verify/check.ts";
import { evaluateCheck } from "../verify/spec.ts";
import { BatchKeeper } from "./batch-keeper.ts";
import type { Batched } from "./batches.ts";
import type { Health } from "./health.ts";
import type { HookExecutor } from "./hook-executor.ts";
import type { SeeNow } from "./hook-source.ts";
import { findShift } from "./late-shifts.ts";
import { changesOf, type Rollout, type RolloutMember } from "./model.ts";
import { Moments } from "./moments.ts";
import { GateRecorder } from "./recorded-gates.ts";
import type { Sequences } from "./sequence.ts";

interface Ordered {
  readonly operations: readonly Operation[];
  readonly rollouts: readonly Rollout[];
  readonly batched: readonly Batched[];
  readonly sequences: Sequences;
}

/** Starts the batches of one apply, and runs its checks, any of which may be a gate. */
export class RolloutExecutor {
  private readonly keeper: BatchKeeper;
  private readonly gates: GateRecorder;
  private readonly healths: ReadonlyMap<Rollout, Health>;
  /** The label of the gate that follows each change of a gated member. */
  private readonly gateLabels = new Map<Operation, string>();
  private readonly moments = new Map<Rollout, Moments>();
  /** The rollout of each gate, and of each operation that reads a peer list. */
  private readonly rolloutOf = new Map<Operation, Rollout>();

  constructor(
    private readonly applying: RunApplying,
    private readonly order: Ordered,
    private readonly outcomeOf: (id: number) => Outcome | undefined,
    private readonly hooks: HookExecutor,
  ) {
    this.keeper = new BatchKeeper(applying.session, order.operations, outcomeOf);
    this.gates = new GateRecorder(applying, order.rollouts);
    this.healths = new Map(order.batched.map(({ rollout, health }) => [rollout, health]));
    for (const batched of order.batched) {
      const { rollout } = batched;
      this.moments.set(rollout, new Moments(applying, batched, outcomeOf));
      for (const operation of order.sequences.repeats.get(rollout)?.momentary ?? [])
        this.rolloutOf.set(operation, rollout);
    }
    for (const { gates, paced, ahead } of order.batched.flatMap(({ rollout }) => rollout.members)) {
      const task = gates[0]?.task;
      if (task?.kind !== "verify") continue;
      for (const operation of [...paced, ...ahead]) this.gateLabels.set(operation, task.block.node.label);
    }
  }

  gateAfter(operation: Operation): string | undefined {
    return this.gateLabels.get(operation);
  }

  async checkHosts(id: number, diagnostics: Diagnostics): Promise<boolean> {
    const { evaluator, plan } = this.applying;
    const rollout = this.order.rollouts.find((each) => each.id === id);
    const shift = rollout && (await evaluator.attempt(() => findShift(evaluator, plan, rollout)));
    if (shift) diagnostics.push(shift);
    return !shift;
  }

  admit(operation: Operation, diagnostics: Diagnostics): boolean {
    const start = this.order.sequences.starts.get(operation);
    if (!start || !this.keeper.admit(start, diagnostics)) return false;
    this.moments.get(start.batched.rollout)?.begin(start.index);
    return true;
  }

  hook(operation: Operation, context: OperationContext): Promise<Result> | Result {
    const step = this.order.sequences.hooks.get(operation);
    return step ? this.hooks.perform(step, context, this.seeNowFor(step.member)) : FAILED;
  }

  /** Call it when no operation is left. It brings the recorded hooks up to date. */
  async finish(): Promise<void> {
    const isSettled = (member: RolloutMember): boolean =>
      member.role !== "leaving" &&
      !member.leftOut &&
      changesOf(member).every(({ id }) => this.outcomeOf(id) === "done");
    const hasHooks = ({ rollout, kept }: RolloutMember): boolean =>
      rollout.hooks.size + kept.before.length + kept.last.length > 0 || kept.owed !== undefined;
    const members = this.order.rollouts.flatMap((rollout) => rollout.members.filter(hasHooks).filter(isSettled));
    await Promise.all(members.map((member) => this.hooks.remember(member, this.seeNowFor(member))));
  }

  private seeNowFor(member: RolloutMember): SeeNow {
    return ({ address, block }, isKnown) =>
      this.moments.get(member.rollout)?.blockOf({ block, key: address.key }, member, isKnown);
  }

  /** For an operation that reads a peer list: its block, as it sees the group at this moment. */
  seenNow(
    operation: Operation,
    instance: Instance,
    isKnown: (block: BlockInstance) => Promise<boolean>,
  ): Promise<BlockInstance> | undefined {
    const rollout = this.order.sequences.groupChecks.get(operation)?.rollout ?? this.rolloutOf.get(operation);
    return rollout && this.moments.get(rollout)?.blockOf(instance, operation.pacing?.member, isKnown);
  }

  async check(operation: Operation, instance: Instance, context: OperationContext): Promise<Result> {
    const { key } = instance;
    const { groupChecks, rechecks } = this.order.sequences;
    const [recheck, groupCheck] = [rechecks.get(operation), groupChecks.get(operation)];
    const gate = recheck?.gate ?? operation;
    const isExtra = operation.task.kind === "recheck";
    if (recheck && !this.keeper.shouldRecheck(recheck, this.healths.get(recheck.member.rollout))) return UNCHANGED;
    if (groupCheck && isExtra && !this.keeper.shouldCheckGroup(groupCheck)) return UNCHANGED;
    const block = (await this.seenNow(gate, instance, (seen) => isKnown(seen, key))) ?? instance.block;
    if (isExtra && !(await isKnown(block, key))) return UNCHANGED;
    context.start();
    const { session, hosts, delegates } = this.applying;
    const setting = { session, hosts, delegates, localEnvironment: context.localEnvironment };
    const soaking = recheck?.purpose === "soak" ? recheck.member.rollout : groupCheck?.soaks && groupCheck.rollout;
    const problem = await runCheck(
      setting,
      context.step,
      block,
      key,
      context.diagnostics,
      soaking ? soaking.soakMs : 0,
    );
    if (groupCheck) {
      await this.gates.ofGroup(groupCheck, block.node.label, problem === undefined);
      return problem === undefined ? DONE : { result: "failed", problem };
    }
    // A gate over the whole group fails everywhere, so only a failure soon after a member's own change is held against it.
    const followsChange = recheck
      ? recheck.purpose === "pass" ||
        recheck.purpose === "soak" ||
        recheck.purpose === "previous" ||
        (problem !== undefined &&
          recheck.member.rollout.members.every((each) => each === recheck.member || each.gates.length === 0))
      : isPaced(operation);
    if (problem === undefined) await this.gates.passed(gate, block, key);
    else if (followsChange) await this.gates.failed(gate, block, key);
    return problem === undefined ? DONE : { result: "failed", problem };
  }
}

async function isKnown(block: BlockInstance, key: Instance["key"]): Promise<boolean> {
  const spec = await block.module.evaluator.run([], (own) => evaluateCheck(block, block.member(key), own));
  return spec?.known === true;
}
