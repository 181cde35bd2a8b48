import { formatInstance } from "../../../addresses/address.ts";
import { DiagnosticError, type Diagnostics, error, messageOf } from "../../../diagnostics/diagnostic.ts";
import { instanceDependencies } from "../../dependencies/run-dependencies.ts";
import { force } from "../../evaluate/force.ts";
import { resourceConfig } from "../../model/block-config.ts";
import type { Step } from "../../model/events.ts";
import { memo } from "../../model/maps.ts";
import type { RunChange } from "../../model/plan.ts";
import type { Operation, Task } from "../../order/operations.ts";
import type { Openings } from "../../providers/ephemerals.ts";
import { confirm, read, remove, write } from "../../resources/apply.ts";
import { type Applying, DONE, FAILED, type OperationContext, type Result } from "../../resources/applying.ts";
import { provision } from "../../resources/nested.ts";
import { BatchKeeper } from "../../rollouts/batch-keeper.ts";
import { recordGate } from "../../rollouts/gates.ts";
import type { Health } from "../../rollouts/model.ts";
import { performRun } from "../../runs/apply.ts";
import { Undoer } from "../../runs/undo.ts";
import type { Outcome, Schedule, Startable } from "../../schedule/scheduler.ts";
import type { Slots } from "../../schedule/slots.ts";
import { runCheck } from "../../verify/check.ts";
import type { LocalEnvironment } from "./local-environment.ts";
import { storeOutputs } from "./outputs.ts";
import { stepOf } from "./steps.ts";

const RESOURCE_TASKS = { confirm, provision, read, write } as const;

/** Tells the scheduler what each operation is, performs it, and tells the listener how it went. */
export class Executor implements Schedule {
  readonly steps: readonly (Step | undefined)[];
  failed = false;
  private readonly outcomes: (Outcome | undefined)[] = [];
  private readonly earlyUndos = new Map<RunChange, Promise<Result>>();
  private readonly undoOperations = new Map<RunChange, Operation>();
  private readonly undoer: Undoer;
  private readonly batches: BatchKeeper;

  constructor(
    private readonly applying: Applying,
    readonly tasks: readonly Operation[],
    private readonly health: Health,
    private readonly openings: Openings,
    private readonly local: LocalEnvironment,
  ) {
    this.steps = tasks.map((operation) => stepOf(operation, tasks));
    for (const operation of tasks)
      if (operation.task.kind === "undo") this.undoOperations.set(operation.task.change, operation);
    this.undoer = new Undoer(applying, (change) => this.undoEarly(change));
    this.batches = new BatchKeeper(applying.session, health, (id) => this.outcomes[id]);
  }

  stopped(): boolean {
    return this.applying.session.context.signal.aborted || this.applying.recorder.broken;
  }

  settled(id: number, outcome: Outcome): void {
    this.outcomes[id] = outcome;
    this.failed ||= outcome !== "done";
    const step = this.steps[id];
    const task = this.tasks[id]?.task;
    const doneEarly = task?.kind === "undo" && this.earlyUndos.has(task.change);
    if (step && outcome === "skipped" && !doneEarly)
      this.applying.session.emit({ kind: "finish", step, result: "skipped" });
  }

  prepare(id: number): Startable | undefined {
    const operation = this.tasks[id];
    if (!operation || operation.task.kind === "join") return undefined;
    const { task, placement } = operation;
    // The gates of a rollout that may not start have just been tried, and would only fail again.
    if (
      task.kind === "verify" &&
      placement &&
      this.health.halted.has(placement.sequence.name) &&
      placement.sequence.gates.includes(task.block.id)
    ) {
      const step = this.steps[id];
      if (step) this.applying.session.emit({ kind: "finish", step, result: "skipped" });
      return { slots: undefined, start: async () => false };
    }
    const position = this.applying.recorder.writer.position;
    return {
      slots: this.slotsFor(operation),
      start: async (releaseSlot) => {
        const early = task.kind === "undo" ? this.earlyUndos.get(task.change) : undefined;
        const result = early ?? this.watch(operation, position, releaseSlot);
        if (task.kind === "undo" && task.late) this.earlyUndos.set(task.change, result);
        return (await result).result !== "failed";
      },
    };
  }

  private slotsFor({ id, task }: Operation): Slots | undefined {
    const { slots, runSlots } = this.applying.session;
    if (!this.steps[id] || task.kind === "verify") return undefined;
    return task.kind === "run" || task.kind === "undo" ? runSlots : slots;
  }

  private undoEarly(change: RunChange): Promise<Result> {
    const operation = this.undoOperations.get(change);
    const { position } = this.applying.recorder.writer;
    return operation
      ? memo(this.earlyUndos, change, () => this.watch(operation, position, () => {}))
      : Promise.resolve(DONE);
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

  private async perform(operation: Operation, turn: OperationContext): Promise<Result> {
    const { applying } = this;
    const { task } = operation;
    switch (task.kind) {
      case "join":
        return DONE;
      case "batch":
        return this.batches.admit(task, turn.diagnostics) ? DONE : FAILED;
      case "evaluate":
        return this.evaluate(task, turn);
      case "open":
        return (await this.openings.open(task.block, task.key)) ? DONE : FAILED;
      case "delete":
        return remove(applying, task.change, turn);
      case "undo":
        return this.undoer.undo(task.change, turn);
      case "run":
        return performRun(
          applying,
          this.undoer,
          { ...task, afterInstances: instanceDependencies(operation, this.tasks) },
          turn,
        );
      case "verify": {
        turn.start();
        const setting = { session: applying.session, hosts: applying.hosts, localEnvironment: turn.localEnvironment };
        const problem = await runCheck(setting, turn.step, task.block, task.key, turn.diagnostics);
        await recordGate(applying, operation, problem === undefined);
        return problem === undefined ? DONE : { result: "failed", problem };
      }
      default: {
        const config = resourceConfig(task.block.node);
        return config ? RESOURCE_TASKS[task.kind](applying, { ...task, config }, turn) : FAILED;
      }
    }
  }

  private async evaluate({ node, module }: Task & { kind: "evaluate" }, turn: OperationContext): Promise<Result> {
    const { evaluator, recorder } = this.applying;
    if (!(await evaluator.run(turn.diagnostics, (own) => force(node, module, own)))) return FAILED;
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
  return task.kind !== "verify";
}
