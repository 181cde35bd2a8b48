import type { Diagnostics } from "../../diagnostics/diagnostic.ts";
import type { Instance } from "../dependencies/instance-origins.ts";
import { DONE, type OperationContext, type Result, UNCHANGED } from "../model/operation-context.ts";
import type { Operation } from "../order/operations.ts";
import { isPaced } from "../order/pacing.ts";
import type { RunApplying } from "../runs/applying.ts";
import type { Outcome } from "../schedule/scheduler.ts";
import { runCheck } from "../verify/check.ts";
import { evaluateCheck } from "../verify/spec.ts";
import { BatchKeeper } from "./batch-keeper.ts";
import type { Batched } from "./batches.ts";
import type { Health } from "./health.ts";
import { findShift } from "./late-shifts.ts";
import type { Rollout } from "./model.ts";
import { GateRecorder } from "./recorded-gates.ts";
import type { Recheck, Sequences } from "./sequence.ts";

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

  constructor(
    private readonly applying: RunApplying,
    private readonly order: Ordered,
    outcomeOf: (id: number) => Outcome | undefined,
  ) {
    this.keeper = new BatchKeeper(applying.session, order.operations, outcomeOf);
    this.gates = new GateRecorder(applying, order.rollouts);
    this.healths = new Map(order.batched.map(({ rollout, health }) => [rollout, health]));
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
    return start !== undefined && this.keeper.admit(start, diagnostics);
  }

  async check(operation: Operation, { block, key }: Instance, context: OperationContext): Promise<Result> {
    const { session, hosts } = this.applying;
    const recheck = this.order.sequences.rechecks.get(operation);
    if (recheck && !(await this.canRecheck(recheck, { block, key }))) return UNCHANGED;
    context.start();
    const setting = { session, hosts, localEnvironment: context.localEnvironment };
    const problem = await runCheck(setting, context.step, block, key, context.diagnostics);
    const gate = recheck?.gate ?? operation;
    // A gate over the whole group fails everywhere, so only a failure soon after a member's own change is held against it.
    const followsChange = recheck
      ? recheck.purpose === "pass" ||
        recheck.purpose === "previous" ||
        recheck.member.rollout.members.filter(({ gates }) => gates.length > 0).length === 1
      : isPaced(operation);
    if (problem === undefined) await this.gates.passed(gate, block, key);
    else if (followsChange) await this.gates.failed(gate, block, key);
    return problem === undefined ? DONE : { result: "failed", problem };
  }

  private async canRecheck(recheck: Recheck, { block, key }: Instance): Promise<boolean> {
    if (!this.keeper.shouldRecheck(recheck, this.healths.get(recheck.member.rollout))) return false;
    const spec = await this.applying.evaluator.run([], (own) => evaluateCheck(block, block.member(key), own));
    return spec?.known === true;
  }
}
