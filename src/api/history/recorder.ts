import { appendFileSync } from "node:fs";
import { basename, join } from "node:path";
import { formatInstance, formatStatic } from "../../addresses/address.ts";
import { type Diagnostics, messageOf, warning } from "../../diagnostics/diagnostic.ts";
import type { EngineEvent, Listener, Step } from "../../engine/model/events.ts";
import { hasChanges, type Plan } from "../../engine/model/plan.ts";
import type { StepEvent } from "../../render/progress/steps.ts";
import { RECORD_FORMAT, type RecordEntry, type RecordedNode, type RecordedStep } from "../../render/report/record.ts";
import type { Project } from "../project.ts";
import { createRecordFolder, historyFolder, logPath, RECORD_FILE } from "./folder.ts";
import { HEAD_SIZE, StepLog } from "./step-log.ts";

const FLUSH_DELAY_MS = 250;
/** Once one operation has logged this much, the steps that follow keep only their tails. */
const LOG_BUDGET = 64 << 20;
const MOST_ERRORS = 50;

function describe({ kind, address, why, batch }: Step): RecordedStep {
  return { kind, address: formatInstance(address), block: formatStatic(address), why, batch };
}

function objectsOf(plan: Plan | undefined): (readonly [string, string])[] {
  return (plan?.runs ?? []).flatMap(({ address, object, action }) =>
    object === undefined || action === "no-op" ? [] : [[formatInstance(address), object] as const],
  );
}

/** Keeps an operation's timings and logs for `stemform logs` and `report`. Failing to is never worse than a warning. */
export class Recorder {
  private readonly startedAt = Date.now();
  private readonly steps = new Map<Step, { readonly n: number; log: StepLog | undefined }>();
  private folder: string | undefined;
  private failure: unknown;
  private pending = "";
  private timer: NodeJS.Timeout | undefined;
  private count = 0;
  private logged = 0;
  /** The graphs of all rounds so far, as one. */
  private nodes: readonly RecordedNode[] = [];
  /** Where the present round's nodes begin, once it has a graph. */
  private offset: number | undefined;

  constructor(
    { place, workspace }: Project,
    operation: "apply" | "destroy" | "verify" | "run",
    plan: Plan | undefined,
  ) {
    const { startedAt } = this;
    try {
      const kind = operation === "run" ? "runs" : plan && hasChanges(plan) ? "changes" : "checks";
      this.folder = createRecordFolder(historyFolder(place.dataDirectory, workspace), kind, startedAt);
    } catch (cause) {
      this.failure = cause;
    }
    const objects = objectsOf(plan);
    const project = basename(place.workingDirectory);
    this.add({ type: "begin", format: RECORD_FORMAT, operation, project, workspace, startedAt, objects });
    process.on("exit", this.flushAll);
  }

  readonly listener: Listener = (event: EngineEvent) => {
    if (event.kind === "graph") {
      const offset = this.nodes.length;
      const nodes = event.nodes.map(({ label, step, after: own }) => {
        const after = own.length === 0 && offset > 0 ? [offset - 1] : own.map((id) => id + offset);
        return step ? { step: describe(step), after } : { label, after };
      });
      this.offset = offset;
      this.nodes = this.nodes.concat(nodes);
      this.add({ type: "graph", nodes: this.nodes });
    } else if ("step" in event) {
      this.follow(event);
    }
    return undefined;
  };

  /** For each round after the first. All of its steps follow all before it. */
  beginRound(plan: Plan): void {
    this.nodes = [...this.nodes, { label: `round ${plan.round}`, after: [...this.nodes.keys()] }];
    this.offset = undefined;
    this.add({ type: "round", objects: objectsOf(plan) });
  }

  /** Returns the record's folder. */
  close(diagnostics: Diagnostics): string | undefined {
    const errors = diagnostics.filter(({ severity }) => severity === "error").slice(0, MOST_ERRORS);
    this.add({
      type: "end",
      at: this.elapsed(),
      errors: errors.map(({ summary, detail }) => `${summary}\n${detail}`.trim()),
    });
    this.flushAll();
    process.off("exit", this.flushAll);
    if (this.failure !== undefined)
      diagnostics.push(warning("The run logs could not be kept", messageOf(this.failure)));
    return this.folder;
  }

  private follow(event: StepEvent): void {
    const { step } = event;
    let entry = this.steps.get(step);
    if (!entry) {
      entry = { n: this.count++, log: undefined };
      this.steps.set(step, entry);
      const { offset } = this;
      const which =
        offset !== undefined && step.id !== undefined ? { node: offset + step.id } : { step: describe(step) };
      this.add({ type: "start", n: entry.n, at: this.elapsed(), ...which });
    }
    const { n } = entry;
    if (event.kind === "host") {
      this.add({ type: "host", n, host: event.host });
    } else if (event.kind === "output" || event.kind === "status") {
      entry.log ??= new StepLog(this.logged < LOG_BUDGET ? HEAD_SIZE : 0);
      this.logged += entry.log.add(event.kind === "output" ? `${event.lines.join("\n")}\n` : `[${event.text}]\n`);
      this.flushSoon();
    } else if (event.kind === "finish") {
      this.steps.delete(step);
      if (this.folder && entry.log) this.append(logPath(this.folder, n), entry.log.take(true));
      const { result, problem, spared } = event;
      this.add({ type: "finish", n, at: this.elapsed(), result, problem, spared });
    }
  }

  private elapsed(): number {
    return Date.now() - this.startedAt;
  }

  private add(entry: RecordEntry): void {
    this.pending += `${JSON.stringify(entry)}\n`;
    this.flushSoon();
  }

  private flushSoon(): void {
    this.timer ??= setTimeout(() => this.flush(false), FLUSH_DELAY_MS).unref();
  }

  private readonly flushAll = (): void => this.flush(true);

  private flush(last: boolean): void {
    clearTimeout(this.timer);
    const { folder, pending } = this;
    this.timer = undefined;
    this.pending = "";
    if (!folder) return;
    this.append(join(folder, RECORD_FILE), pending);
    for (const { n, log } of this.steps.values()) if (log) this.append(logPath(folder, n), log.take(last));
  }

  private append(path: string, text: string): void {
    if (text === "" || this.failure !== undefined) return;
    try {
      appendFileSync(path, text, { mode: 0o600 });
    } catch (cause) {
      this.failure = cause;
    }
  }
}
