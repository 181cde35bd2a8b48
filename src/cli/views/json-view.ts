import type { ApplyResult } from "../../api/apply.ts";
import type { PlanResult } from "../../api/plan.ts";
import type { RunResult } from "../../api/run.ts";
import type { VerifyResult } from "../../api/verify.ts";
import { VERSION } from "../../api/version.ts";
import { TERRAFORM_VERSION } from "../../config/version.ts";
import type { Diagnostic } from "../../diagnostics/diagnostic.ts";
import type { Listener, StepKind } from "../../engine/model/events.ts";
import { distinctDiagnostics } from "../../render/fold-diagnostics.ts";
import { countChanges } from "../../render/plan/counts.ts";
import { batchMessage } from "../../render/progress/lines.ts";
import { StepTracker } from "../../render/progress/steps.ts";
import { completionLine } from "../../render/progress/summary.ts";
import { diagnosticMessage } from "../../render/stream/diagnostic.ts";
import { type Message, messageLine } from "../../render/stream/message.ts";
import { outputsJson, planMessages } from "../../render/stream/plan.ts";
import { progressMessage, stepMessages } from "../../render/stream/steps.ts";
import type { Terminal } from "../terminal.ts";
import { startHeartbeat } from "./heartbeat.ts";
import { unseenFilter, type View } from "./view.ts";

/** Terraform's machine-readable stream: one JSON object a line, all on standard output. */
export class JsonView implements View {
  private readonly terminal: Terminal;
  private readonly showSensitive: boolean;
  private readonly tracker = new StepTracker();
  private readonly unseen = unseenFilter();

  constructor(terminal: Terminal, showSensitive: boolean) {
    this.terminal = terminal;
    this.showSensitive = showSensitive;
    terminal.unblock();
    terminal.overlay = {
      notice: (text) => this.send({ type: "log", level: "warn", text }),
      diagnostics: (diagnostics) => this.diagnostics(diagnostics),
      close: startHeartbeat(this.tracker, (tracked, now) => this.send(progressMessage(tracked, now))),
    };
    const fields = { terraform: TERRAFORM_VERSION, stemform: VERSION, ui: "1.2" };
    this.send({ type: "version", text: `Stemform ${VERSION}`, fields });
  }

  readonly onEvent: Listener = (event) => {
    if (event.kind === "notice") {
      this.terminal.notice(event.text);
    } else if (event.kind === "batch") {
      const { rollout, index, count, members } = event;
      this.send({
        type: "batch_start",
        text: batchMessage(event),
        fields: { batch: { rollout, index, count, members } },
      });
    } else if (event.kind !== "graph") {
      const now = Date.now();
      const previous = this.tracker.running.get(event.step)?.provisioner;
      for (const message of stepMessages(event, this.tracker.follow(event, now), previous, now)) this.send(message);
    }
    return event.kind === "output" ? this.terminal.pressure() : undefined;
  };

  async planned({ plan, diagnostics }: PlanResult): Promise<void> {
    const empty = plan?.errored && plan.resources.length + plan.runs.length === 0;
    if (plan && !empty) for (const message of planMessages(plan)) this.send(message);
    this.diagnostics(diagnostics);
    await this.terminal.pressure();
  }

  applied({ ok, plan, plans, outputs, diagnostics }: ApplyResult): void {
    this.diagnostics(diagnostics);
    if (!ok || !plan) return;
    const done = (kind: StepKind): number => this.tracker.count(kind, "done");
    const { import: imported, forget } = countChanges(...plans);
    const operation = plan.options.mode === "destroy" ? "destroy" : "apply";
    const changes = {
      add: done("create"),
      change: done("update"),
      import: imported,
      remove: done("delete"),
      forget,
      action_invocation: done("invoke") || undefined,
      operation,
    };
    const runs = { run: done("run"), undo: done("undo"), verify: done("verify") };
    const text = completionLine(this.tracker, operation === "destroy", imported, forget);
    this.send({ type: "change_summary", text, fields: { changes, runs } });
    const fields = { outputs: outputsJson(outputs, this.showSensitive) };
    this.send({ type: "outputs", text: `Outputs: ${outputs.size}`, fields });
  }

  ran({ ok, runs, diagnostics }: RunResult): void {
    this.diagnostics(diagnostics);
    const count = (wanted: string): number => runs.filter(({ status }) => status === wanted).length;
    const totals = { ok, passed: count("passed"), failed: count("failed"), skipped: count("skipped"), runs };
    const text = `Runs: ${totals.passed} passed, ${totals.failed} failed.`;
    this.send({ type: "run_summary", text, fields: { run: totals } });
  }

  verified({ ok, checks, diagnostics }: VerifyResult): void {
    this.diagnostics(diagnostics);
    const count = (wanted: string): number => checks.filter(({ status }) => status === wanted).length;
    const results = checks.map(({ address, status, host, problem }) => ({ address, status, host, problem }));
    const totals = { ok, passed: count("passed"), failed: count("failed"), skipped: count("skipped"), checks: results };
    const text = `Checks: ${totals.passed} passed, ${totals.failed} failed.`;
    this.send({ type: "verify_summary", text, fields: { verify: totals } });
  }

  diagnostics(diagnostics: readonly Diagnostic[]): void {
    for (const diagnostic of distinctDiagnostics(this.unseen(diagnostics))) this.send(diagnosticMessage(diagnostic));
  }

  remark(): void {}

  send(message: Message): void {
    this.terminal.write(messageLine(message, new Date()));
  }
}
