import { formatInstance } from "../../../addresses/address.ts";
import { DiagnosticError, type Diagnostics, error, messageOf } from "../../../diagnostics/diagnostic.ts";
import { invoke } from "../../actions/invoke.ts";
import { force } from "../../evaluate/force.ts";
import { isStandIn } from "../../hosts/forecast.ts";
import { resourceConfig } from "../../model/block-config.ts";
import type { Step } from "../../model/events.ts";
import { memo } from "../../model/maps.ts";
import { DONE, FAILED, type OperationContext, type Result } from "../../model/operation-context.ts";
import type { RunChange } from "../../model/plan.ts";
import type { Operation, Task } from "../../order/operations.ts";
import type { Openings } from "../../providers/ephemerals.ts";
import { confirm, read, remove, write } from "../../resources/apply.ts";
import type { Applying } from "../../resources/applying.ts";
import { isKnownIn, writeInterim } from "../../resources/interim.ts";
import { provision } from "../../resources/nested.ts";
import { RolloutExecutor } from "../../rollouts/apply.ts";
import type { HookExecutor } from "../../rollouts/hook-executor.ts";
import { RunExecutor } from "../../runs/apply.ts";
import { type Outcome, runSchedule, type Schedule, type Startable } from "../../schedule/scheduler.ts";
import type { Slots } from "../../schedule/slots.ts";
import type { Order } from "../order.ts";
import type { ApplyActivity } from "./activity.ts";
import type { LocalEnvironment } from "./local-environment.ts";
import { storeOutputs } from "./outputs.ts";
import { stepOf } from "./steps.ts";

const RESOURCE_TASKS = { confirm, provision, read, write } as const;

/** Tells the scheduler what each operation is, performs it, and tells the listener how it went. */
export class Executor implements Schedule {
  readonly steps: readonly (Step | undefined)[];
  readonly tasks: readonly Operation[];
  failed = false;
  private readonly outcomes: (Outcome | undefined)[] = [];
  private readonly undoOperations = new Map<RunChange, Operation>();
  /** The undos that have begun. A run may have brought one forward, to clear its host. */
  private readonly undos = new Map<Operation, Promise<Result>>();
  private readonly runs: RunExecutor;
  private readonly rollouts: RolloutExecutor;

  constructor(
    private readonly applying: Applying,
    order: Order,
    private readonly openings: Openings,
    private readonly local: LocalEnvironment,
    private readonly activity: ApplyActivity,
    hooks: HookExecutor,
  ) {
    this.tasks = order.operations;
    this.steps = this.tasks.map((operation) => stepOf(operation, order));
    for (const operation of this.tasks)
      if (operation.task.kind === "undo") this.undoOperations.set(operation.task.change, operation);
    this.runs = new RunExecutor(applying, (change) => this.undoEarly(change));
    this.rollouts = new RolloutExecutor(applying, order, (id) => this.outcomeWithActions(id, order), hooks);
  }

  /** To a rollout, a change has succeeded only once the actions after it have. */
  private outcomeWithActions(id: number, { actions }: Order): Outcome | undefined {
    const operation = this.tasks[id];
    const following = (operation && actions.following.get(operation)) ?? [];
    const outcomes = [id, ...following.map((action) => action.id)].map((each) => this.outcomes[each]);
    return outcomes.every((outcome) => outcome === "done") ? "done" : outcomes.find((outcome) => outcome !== "done");
  }

  async run(): Promise<void> {
    await runSchedule(this);
    if (this.stopped()) return;
    await this.runs.finish();
    await this.rollouts.finish();
  }

  stopped(): boolean {
    return this.applying.session.context.signal.aborted || this.applying.recorder.broken;
  }

  settled(id: number, outcome: Outcome): void {
    this.outcomes[id] = outcome;
    this.failed ||= outcome !== "done";
    const [step, operation] = [this.steps[id], this.tasks[id]];
    if (operation) this.activity.settled(operation, outcome);
    if (step && operation && outcome === "skipped" && !this.undos.has(operation))
      this.applying.session.emit({ kind: "finish", step, result: "skipped" });
  }

  prepare(id: number): Startable | undefined {
    const operation = this.tasks[id];
    if (!operation || operation.task.kind === "join") return undefined;
    const position = this.applying.recorder.writer.position;
    // A step that waits for its turn in a group does not keep its member from hosting the others.
    const turns = this.steps[id] && this.activity.turnsFor(operation);
    if (!turns) this.activity.began(operation);
    return {
      slots: turns ?? this.slotsFor(operation),
      start: async (releaseSlot) => {
        this.activity.began(operation);
        const watch = (): Promise<Result> => this.watch(operation, position, releaseSlot);
        return (
          (await (operation.task.kind === "undo" ? memo(this.undos, operation, watch) : watch())).result !== "failed"
        );
      },
    };
  }

  private slotsFor({ id, task }: Operation): Slots | undefined {
    const { slots, runSlots } = this.applying.session;
    if (!this.steps[id] || task.kind === "verify" || task.kind === "recheck") return undefined;
    return task.kind === "run" || task.kind === "undo" || task.kind === "hook" ? runSlots : slots;
  }

  private async undoEarly(change: RunChange): Promise<boolean> {
    const operation = this.undoOperations.get(change);
    if (!operation || (this.outcomes[operation.id] === "skipped" && !this.undos.has(operation))) return !operation;
    const { position } = this.applying.recorder.writer;
    return (await memo(this.undos, operation, () => this.watch(operation, position, () => {}))).result !== "failed";
  }

  private async watch(operation: Operation, position: number, releaseSlot: () => void): Promise<Result> {
    const { session, files } = this.applying;
    const { task } = operation;
    const step = this.steps[operation.id];
    const diagnostics: Diagnostics = [];
    let started = false;
    const start = (objectId?: string): void => {
      if (step && !started) session.emit({ kind: "start", step, objectId });
      started = true;
    };
    let result = FAILED;
    try {
      result = await this.perform(operation, {
        step: step ?? UNSEEN,
        diagnostics,
        start,
        releaseSlot,
        localEnvironment: () => this.local.at(position),
      });
    } catch (cause) {
      // Even a fault of our own must not cost the results of the operations beside it.
      const internal = error(
        `Internal error during: ${operation.label}`,
        `${messageOf(cause)}\nThis is a bug in Stemform; please report it.`,
      );
      diagnostics.push(...(cause instanceof DiagnosticError ? cause.diagnostics : [internal]));
    }
    if (started && mayWriteFiles(task)) files.forget();
    session.diagnostics.push(...diagnostics);
    if (!step) return result;
    const first = result.result === "failed" ? diagnostics.find(({ severity }) => severity === "error") : undefined;
    const problem =
      result.problem ?? (first && session.secrets.mask(first.summary.replace(formatInstance(step.address), "it")));
    session.emit({ kind: "finish", step, ...result, problem });
    return result;
  }

  private async perform(operation: Operation, context: OperationContext): Promise<Result> {
    const { applying } = this;
    const { task } = operation;
    switch (task.kind) {
      case "join":
        return DONE;
      case "batch":
        return this.rollouts.admit(operation, context.diagnostics) ? DONE : FAILED;
      case "hook":
        return this.rollouts.hook(operation, context);
      case "hosts":
        if (task.rollout === undefined) return this.runs.checkHosts(context);
        if (await this.rollouts.checkHosts(task.rollout, context.diagnostics)) return DONE;
        await this.runs.followHosts();
        return FAILED;
      case "evaluate":
        return this.evaluate(task, context);
      case "open":
        return (await this.openings.open(task.block, task.key)) ? DONE : FAILED;
      case "delete":
        return remove(applying, task.change, context);
      case "invoke":
        return invoke(applying, task.invocation, context);
      case "undo":
        return this.runs.undo(task.change, context);
      case "run": {
        const instance = { block: task.block, key: task.change.address.key };
        const seen = await this.rollouts.seenNow(operation, instance, (each) => this.runs.isKnown(each, task.change));
        const takesOver = operation.pacing?.member.handsOver === true;
        return this.runs.run({ ...task, seen, takesOver, gate: this.rollouts.gateAfter(operation) }, context);
      }
      case "verify":
      case "recheck":
        return this.rollouts.check(operation, task, context);
      default: {
        if (task.kind === "provision" && !this.steps[operation.id]) return DONE;
        const config = resourceConfig(task.block.node);
        if (!config) return FAILED;
        const instance = { block: task.block, key: task.change.address.key };
        const seen = await this.rollouts.seenNow(operation, instance, (each) => isKnownIn(applying, each, task.change));
        return seen
          ? writeInterim(applying, { ...task, config }, seen, context)
          : RESOURCE_TASKS[task.kind](applying, { ...task, config }, context);
      }
    }
  }

  private async evaluate({ node, module }: Task & { kind: "evaluate" }, context: OperationContext): Promise<Result> {
    const { evaluator, recorder } = this.applying;
    if (!(await evaluator.run(context.diagnostics, (own) => force(node, module, own)))) return FAILED;
    if (node.kind === "output" && !module.caller)
      await storeOutputs(recorder, [[node.config.name, module.output(node.config)]]);
    return DONE;
  }
}

/** Stands in where an operation shows nothing. */
const UNSEEN: Step = {
  id: undefined,
  kind: "read",
  address: { module: [], mode: "managed", type: "", name: "", key: undefined },
};

/** Whether a script or source on this machine may have changed by it. */
function mayWriteFiles(task: Task): boolean {
  if (task.kind === "run" || task.kind === "undo")
    return task.change.type === "local-exec" || task.change.host === "local";
  // A `terraform_data` or `null_resource` does nothing itself. Only its provisioners can write.
  if (task.kind === "write" && isStandIn(task.change.address)) {
    const config = resourceConfig(task.block.node);
    return config?.mode !== "managed" || config.provisioners.length > 0;
  }
  return task.kind !== "verify" && task.kind !== "recheck";
}
