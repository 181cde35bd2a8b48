import { appendFileSync } from "node:fs";
import { basename, join } from "node:path";
import { formatInstance, formatStatic } from "../../addresses/address.ts";
import { type Diagnostics, messageOf, warning } from "../../diagnostics/diagnostic.ts";
import type { EngineEvent, Listener, Step } from "../../engine/model/events.ts";
import { hasChanges, type Plan } from "../../engine/model/plan.ts";
import type { StepEvent } from "../../render/progress/steps.ts";
import { RECORD_FORMAT, type RecordEntry, type RecordedStep } from "../../render/report/record.ts";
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
  private hasGraph = false;

  constructor({ place, workspace }: Project, operation: "apply" | "destroy" | "verify", plan: Plan | undefined) {
    const { startedAt } = this;
    try {
      const kind = plan && hasChanges(plan) ? "changes" : "checks";
      this.folder = createRecordFolder(historyFolder(place.dataDirectory, workspace), kind, startedAt);
    } catch (cause) {
      this.failure = cause;
    }
    const objects = (plan?.runs ?? []).flatMap(({ address, object, action }) =>
      object === undefined || action === "no-op" ? [] : [[formatInstance(address), object] as const],
    );
    const project = basename(place.workingDirectory);
    this.add({ type: "begin", format: RECORD_FORMAT, operation, project, workspace, startedAt, objects });
    process.on("exit", this.flushAll);
  }

  readonly listener: Listener = (event: EngineEvent) => {
    if (event.kind === "graph") {
      const nodes = event.nodes.map(({ label, step, after }) =>
        step ? { step: describe(step), after } : { label, after },
      );
      this.add({ type: "graph", nodes });
      this.hasGraph = true;
    } else if ("step" in event) {
      this.follow(event);
    }
    return undefined;
  };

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
      const which = this.hasGraph && step.id !== undefined ? { node: step.id } : { step: describe(step) };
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
