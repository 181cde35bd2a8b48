import type { EngineEvent, Spared, Step, StepKind, StepResult } from "../../engine/model/events.ts";
import { stepName } from "../names.ts";

/** What is known of a step so far. */
export interface TrackedStep {
  readonly step: Step;
  /** Its address, with the deposed key or the trigger if it has one. */
  readonly name: string;
  readonly startedAt: number;
  objectId: string | undefined;
  host: string | undefined;
  provisioner: string | undefined;
  /** The last thing that it said or printed. */
  activity: string | undefined;
  result: StepResult | undefined;
  problem: string | undefined;
  spared?: Spared | undefined;
  /** What its `diagnose` block printed. */
  diagnosis?: readonly string[];
}

export type StepEvent = Extract<EngineEvent, { step: Step }>;

/** Follows the events, and remembers what is under way, what failed and how much is done. */
export class StepTracker {
  readonly running = new Map<Step, TrackedStep>();
  readonly failures: TrackedStep[] = [];
  private readonly counts = new Map<string, number>();
  private readonly countsAll: boolean;

  /** Steps outside an apply's graph, such as a gate's trial before a rollout, count only with `countsAll`. */
  constructor(countsAll = false) {
    this.countsAll = countsAll;
  }

  follow(event: StepEvent, now: number): TrackedStep {
    const { step } = event;
    const tracked = this.running.get(step) ?? this.begin(step, now);
    if (event.kind === "start") tracked.objectId = event.objectId;
    else if (event.kind === "status") tracked.activity = event.text;
    else if (event.kind === "output")
      tracked.activity = event.lines.findLast((line) => line.trim()) ?? tracked.activity;
    else if (event.kind === "host") Object.assign(tracked, { host: event.host, provisioner: event.provisioner });
    else this.finish(tracked, event);
    if (event.kind === "output" && event.diagnosis) tracked.diagnosis = event.lines;
    return tracked;
  }

  count(kind: StepKind, result: StepResult | Spared): number {
    return this.counts.get(`${kind} ${result}`) ?? 0;
  }

  private begin(step: Step, now: number): TrackedStep {
    const unset = { objectId: undefined, host: undefined, provisioner: undefined, activity: undefined };
    const tracked = { step, name: stepName(step), startedAt: now, ...unset, result: undefined, problem: undefined };
    this.running.set(step, tracked);
    return tracked;
  }

  private finish(
    tracked: TrackedStep,
    { step, result, problem, spared, objectId }: StepEvent & { kind: "finish" },
  ): void {
    this.running.delete(step);
    Object.assign(tracked, { result, problem, spared, objectId: objectId ?? tracked.objectId });
    if ((step.id === undefined || (step.quiet && result !== "failed")) && !this.countsAll) return;
    this.counts.set(`${step.kind} ${spared ?? result}`, this.count(step.kind, spared ?? result) + 1);
    if (result === "failed") this.failures.push(tracked);
  }
}
