import type { ApplyResult } from "../../api/apply.ts";
import type { PlanResult } from "../../api/plan.ts";
import type { RunResult } from "../../api/run.ts";
import type { VerifyResult } from "../../api/verify.ts";
import type { Diagnostic } from "../../diagnostics/diagnostic.ts";
import type { EngineEvent, GraphNode, Listener, Step } from "../../engine/model/events.ts";
import { renderOutputs } from "../../render/outputs.ts";
import { countChanges } from "../../render/plan/counts.ts";
import { renderPlan } from "../../render/plan/plan.ts";
import { batchMessage, stepLines, stillMessage } from "../../render/progress/lines.ts";
import { StepTracker } from "../../render/progress/steps.ts";
import * as summary from "../../render/progress/summary.ts";
import { printable, shellWord, wrap } from "../../render/text.ts";
import { quote } from "../../values/quote.ts";
import type { Terminal } from "../terminal.ts";
import { startHeartbeat } from "./heartbeat.ts";
import { LiveDisplay } from "./live-display.ts";
import { unseenFilter, type View } from "./view.ts";

export interface TextOptions {
  readonly showSensitive: boolean;
  /** Whether to redraw a progress panel, in place of a line for everything. */
  readonly live: boolean;
  /** Leaves out what planning reads. */
  readonly concise: boolean;
  readonly checksOnly: boolean;
}

export class TextView implements View {
  private readonly terminal: Terminal;
  private readonly options: TextOptions;
  private readonly tracker: StepTracker;
  private readonly unseen = unseenFilter();
  private readonly openBatches = new Map<string, EngineEvent & { kind: "batch" }>();
  private stopHeartbeat: (() => void) | undefined;
  private live: LiveDisplay | undefined;

  constructor(terminal: Terminal, options: TextOptions) {
    this.terminal = terminal;
    this.options = options;
    this.tracker = new StepTracker(options.checksOnly);
  }

  readonly onEvent: Listener = (event) => {
    const { terminal, tracker } = this;
    const now = Date.now();
    if (event.kind === "notice") {
      terminal.notice(event.text);
    } else if (event.kind === "graph") {
      if (event.nodes.some(({ step }) => step)) this.begin(event.nodes);
    } else if (event.kind === "batch") {
      this.openBatches.set(event.rollout, event);
    } else {
      if (event.kind === "start") this.announceBatch(event.step);
      this.stopHeartbeat ??= startHeartbeat(tracker, (tracked, time) => {
        if (!this.live) terminal.print(terminal.style.bold(stillMessage(tracked, time)));
      });
      const tracked = tracker.follow(event, now);
      if (this.live) this.live.follow(event, tracked, now);
      else if (!this.options.concise || event.step.kind !== "refresh") {
        terminal.write(stepLines(event, tracked, now, terminal.style));
      }
    }
    return event.kind === "output" ? terminal.pressure() : undefined;
  };

  async planned({ plan, schemas, diagnostics }: PlanResult): Promise<void> {
    const { terminal } = this;
    this.live?.close();
    this.live = undefined;
    if (plan) {
      const view = { schemas, style: terminal.style, width: terminal.width, showSensitive: this.options.showSensitive };
      for (const text of renderPlan(plan, view)) {
        terminal.write(text);
        const behind = terminal.pressure();
        if (behind) await behind;
      }
    }
    this.diagnostics(diagnostics);
  }

  applied({ status, plan, plans, outputs, diagnostics }: ApplyResult): void {
    const { terminal, tracker } = this;
    const { bold, green, red } = terminal.style;
    const destroying = plan?.options.mode === "destroy";
    const name = destroying ? "Destroy" : "Apply";
    const failures = this.finish(diagnostics);
    if (status === "declined") terminal.print(`${name} cancelled.`);
    if (!plan || plans.length === 0) return;
    const counts = summary.runAndCheckCounts(tracker);
    if (status === "declined") {
      terminal.print([`What came before is on record. ${summary.resourceCounts(tracker)}`, ...counts].join("\n"));
      return;
    }
    if (status === "failed") {
      const title = bold(red(`${name} failed! ${summary.resourceCounts(tracker)}`));
      terminal.write(
        `\n${[title, ...counts].join("\n")}\n${failures}${summary.failureAdvice(tracker, name, diagnostics, terminal.width)}`,
      );
      return;
    }
    const planned = countChanges(...plans);
    const title = bold(green(summary.completionLine(tracker, destroying, planned.import, planned.forget)));
    terminal.print(`\n${[title, ...counts].join("\n")}`);
    if (outputs.size === 0) return;
    terminal.write(`\n${bold(green("Outputs:"))}\n\n${renderOutputs(outputs, this.options.showSensitive)}`);
  }

  ran({ ok, status, runs, diagnostics }: RunResult): void {
    const { terminal } = this;
    const { bold, green, red } = terminal.style;
    const failures = this.finish(diagnostics);
    if (status === "declined") terminal.print("Run cancelled.");
    if (runs.length === 0) return;
    const title = `Run ${ok ? "complete" : "failed"}! ${summary.runAndCheckCounts(this.tracker).join(" ")}`;
    terminal.write(`\n${bold(ok ? green(title) : red(title))}\n${failures}`);
    const failed = runs.find((each) => each.status === "failed");
    if (failed) terminal.print(`Full output: stemform logs ${shellWord(failed.address)}`);
    const outputs = runs.flatMap(({ address, output }) =>
      Array.from(output, ([name, text]) => `${printable(`${address}: ${name} = ${quote(text)}`)}\n`),
    );
    if (outputs.length > 0) terminal.write(`\n${bold(green("Outputs:"))}\n\n${outputs.join("")}`);
  }

  verified({ ok, checks, diagnostics }: VerifyResult): void {
    const { bold, green, red } = this.terminal.style;
    const failures = this.finish(diagnostics);
    if (checks.length === 0) {
      if (ok) this.terminal.print("There are no checks to run.");
      return;
    }
    const title = `Verify ${ok ? "complete" : "failed"}! ${summary.runAndCheckCounts(this.tracker).join(" ")}`;
    this.terminal.write(`\n${bold(ok ? green(title) : red(title))}\n${failures}`);
  }

  diagnostics(diagnostics: readonly Diagnostic[]): void {
    this.terminal.diagnostics(this.unseen(diagnostics));
  }

  remark(text: string): void {
    this.terminal.print(`\n${wrap(text, this.terminal.width)}`);
  }

  private begin(nodes: readonly GraphNode[]): void {
    this.terminal.unblock();
    this.terminal.print();
    if (this.options.live) this.live = new LiveDisplay(this.terminal, this.tracker, nodes);
  }

  /** A batch may open long before its steps have what they wait for, so it is announced with the first of them. */
  private announceBatch({ batch }: Step): void {
    const event = batch && this.openBatches.get(batch.rollout);
    if (!event || event.index !== batch.index) return;
    this.openBatches.delete(batch.rollout);
    this.live?.board.enterBatch(event);
    const text = `${this.terminal.style.cyan(batchMessage(event))}\n`;
    if (this.live) this.live.writeAbove(text);
    else this.terminal.write(text);
  }

  /** Shows the diagnostics, and returns the list of failures for the summary. */
  private finish(diagnostics: readonly Diagnostic[]): string {
    this.stopHeartbeat?.();
    this.live?.close();
    const groups = summary.groupFailures(this.tracker.failures);
    this.diagnostics(summary.withoutRepeatedFailures(diagnostics, groups));
    return groups.length > 0 ? `\n${summary.renderFailures(groups, this.terminal.style)}\n` : "";
  }
}
