import { formatInstance } from "../../addresses/address.ts";
import { storedDependencies } from "../../config/graph/upstream.ts";
import { error, warning } from "../../diagnostics/diagnostic.ts";
import type { RecordedFile, RecordedUndo, RunRecord } from "../../state/run-record.ts";
import { wholeDependencies } from "../dependencies/run-dependencies.ts";
import type { BlockInstance } from "../evaluate/block-instance.ts";
import { connectionFrom, hostLabel, recordedHost } from "../hosts/connection.ts";
import { failedCommand } from "../hosts/failed-command.ts";
import type { Machine } from "../hosts/hosts.ts";
import { sudoOf } from "../hosts/sudo.ts";
import { newSalt, randomId } from "../model/hashing.ts";
import type { RunChange } from "../model/plan.ts";
import type { StateEdit } from "../ports/state-store.ts";
import type { Connection } from "../ports/transport.ts";
import { type Applying, DONE, FAILED, type OperationContext, type Result } from "../resources/applying.ts";
import { saltedFacts } from "./drift.ts";
import { compareInputs, fingerprints } from "./inputs.ts";
import { executeRun, type JobResult, triesOf } from "./run-job.ts";
import { runValue } from "./run-value.ts";
import { evaluateRun, looksSecret, type RunSpec, type SpecSetting } from "./spec.ts";
import type { Undoer } from "./undo.ts";
import { renderUndo } from "./undo-spec.ts";

export interface RunTask {
  readonly block: BlockInstance;
  readonly change: RunChange;
  readonly afterInstances: readonly string[];
}

/** Performs one run, or, if it has no need to happen, brings its record up to date. */
export async function performRun(
  applying: Applying,
  undoer: Undoer,
  task: RunTask,
  turn: OperationContext,
): Promise<Result> {
  const { evaluator, files, records, session } = applying;
  const { block, change } = task;
  const { address } = change;
  const setting: SpecSetting = {
    files,
    mayAppear: false,
    mayChange: () => false,
    looksSecret: (text) => looksSecret(text, session.secrets),
  };
  const spec = await evaluator.run(turn.diagnostics, (own) =>
    evaluateRun(block, block.member(address.key), setting, own),
  );
  if (!spec) return FAILED;
  if (![spec.given, spec.connection, spec.undo].every((part) => part?.value.whollyKnown ?? true)) {
    turn.diagnostics.push(
      error(`${formatInstance(address)} cannot run`, "It uses a value that is still not known.", spec.config.range),
    );
    return FAILED;
  }
  const run = new Run(applying, task, spec, turn);
  const earlier = records.get(address);
  const identities = [earlier?.identity, run.machine.identity];
  const elsewhere = spec.object === undefined && !identities.includes(undefined) && identities[0] !== identities[1];
  const differs = earlier === undefined || compareInputs(earlier, spec.inputs).differs !== false;
  if (earlier && (change.action === "no-op" || (change.action === "may-run" && !elsewhere && !differs)))
    return run.keep(earlier, differs);
  // The object was unknown while planning and has turned out to be another, so the old run goes first.
  if (elsewhere && (await undoer.undo({ ...change, undoes: true, objectGone: true }, turn)).result === "failed")
    return FAILED;
  for (const waiting of records.waitingOn(change.object, run.host())) {
    if ((await undoer.undoEarly(waiting)).result === "failed") return FAILED;
  }
  return run.execute(records.get(address));
}

class Run {
  readonly machine: Machine;
  private readonly connection: Connection | undefined;
  private tracked: Set<string> | undefined;

  constructor(
    private readonly applying: Applying,
    private readonly task: RunTask,
    private readonly spec: RunSpec,
    private readonly turn: OperationContext,
  ) {
    this.machine = { object: spec.object, identity: typeof spec.identity === "string" ? spec.identity : undefined };
    this.connection = spec.connection && connectionFrom(spec.connection, applying.session.secrets);
  }

  host(): RunRecord["host"] {
    const host = this.connection && recordedHost(this.connection, undefined);
    return host && { ...host, key: this.applying.hosts.keyOf(this.machine, host) };
  }

  async keep(earlier: RunRecord, differs: boolean): Promise<Result> {
    const { spec, task, turn } = this;
    const undo = this.undo();
    if (undo === "missing") return FAILED;
    if (differs) {
      const detail = "What it would execute changed after the plan was made, so it has not run. Apply again to run it.";
      turn.diagnostics.push(
        warning(`${formatInstance(task.change.address)} is out of date`, detail, spec.config.range),
      );
    }
    const files = earlier.files.map((file) => ({ ...file, tracked: this.isTracked(file.path) }));
    const record = {
      ...earlier,
      ...this.present(),
      undo,
      files,
      inputs: differs ? earlier.inputs : fingerprints(spec.inputs, earlier.salt),
    };
    turn.releaseSlot();
    await this.applying.recorder.record([this.put(record)]);
    task.block.set(task.change.address.key, runValue(record));
    return { result: "unchanged" };
  }

  async execute(earlier: RunRecord | undefined): Promise<Result> {
    const { applying, spec, task, turn } = this;
    const { address } = task.change;
    const undo = this.undo();
    if (undo === "missing") return FAILED;
    const blank = { id: "", salt: newSalt(), inputs: new Map(), output: new Map(), files: [], undo: undefined };
    const started: RunRecord = { ...blank, ...earlier, ...this.present(), status: "started" };
    const end = await applying.recorder.begin("run", address, [this.put(started)]);
    turn.start();
    const tries = triesOf(applying, started, earlier !== undefined);
    const job = await executeRun(applying, spec, this.connection, this.machine, turn, tries);
    turn.releaseSlot();
    const failed =
      job.failure !== undefined && (spec.config.onFailure === "fail" || applying.session.context.signal.aborted);
    const ended = { ...started, ...this.present(), files: this.filesAfter(started, job) };
    const record: RunRecord = failed
      ? { ...ended, status: "failed" }
      : {
          ...ended,
          status: "done",
          id: randomId(),
          output: job.output,
          inputs: fingerprints(spec.inputs, started.salt),
          undo,
        };
    await applying.recorder.record([this.put(record), end]);
    this.report(job, failed);
    if (failed) return { result: "failed", problem: job.problem };
    task.block.set(address.key, runValue(record));
    return job.failure ? { result: "tolerated", problem: job.problem } : DONE;
  }

  /** What a record says of the configuration as it is now, whether or not the run happens. */
  private present(): Pick<
    RunRecord,
    "type" | "object" | "identity" | "host" | "sudo" | "sensitive" | "afterInstances" | "afterBlocks"
  > {
    const { spec, task } = this;
    return {
      ...this.machine,
      type: spec.config.provisionerType,
      host: this.host(),
      sudo: sudoOf(spec.given),
      sensitive: spec.sensitive,
      afterInstances: task.afterInstances,
      afterBlocks: wholeDependencies(task.block.node),
    };
  }

  private put(record: RunRecord): StateEdit {
    return this.applying.records.put(this.task.change.address, record, storedDependencies(this.task.block.node));
  }

  private undo(): RecordedUndo | undefined | "missing" {
    const { config, given, undo } = this.spec;
    const rendered = undo && renderUndo(config, undo, given, this.applying.files, this.applying.session.secrets);
    if (!rendered || !("missing" in rendered)) return rendered;
    this.turn.diagnostics.push(error("Invalid script argument", rendered.missing, undo?.range("script")));
    return "missing";
  }

  private isTracked(path: string): boolean {
    this.tracked ??= new Set(this.spec.uploads.filter((upload) => upload.tracked).map((upload) => upload.destination));
    return this.tracked.has(path);
  }

  /** A file that the run created and no longer uploads stays on record, to be removed when the run goes. */
  private filesAfter({ files, host, salt }: RunRecord, job: JobResult): RecordedFile[] {
    const after = new Map(files.filter((file) => file.created).map((file) => [file.path, { ...file, tracked: false }]));
    for (const { existed, ...facts } of job.files) {
      const { path } = facts;
      const others = host ? this.applying.records.claims(host, path, this.task.change.address) : [];
      const ours =
        after.has(path) || others.some((other) => other.files.some((file) => file.path === path && file.created));
      after.set(path, { ...saltedFacts(facts, salt), created: !existed || ours, tracked: this.isTracked(path) });
    }
    return [...after.values()];
  }

  private report({ failure, problem }: JobResult, failed: boolean): void {
    if (!failure) return;
    const { applying, connection, spec, task } = this;
    const id = formatInstance(task.change.address);
    const where = connection && spec.config.provisionerType !== "local-exec" ? ` on ${hostLabel(connection)}` : "";
    const { range, name } = failedCommand(spec, failure);
    const hidden =
      spec.sensitive && !applying.session.context.showSensitive
        ? "\nIts output is sensitive; -show-sensitive shows it."
        : "";
    const detail = `${problem}${name === undefined ? "" : `\nFailed at: ${name}`}${hidden}`;
    const summary = applying.session.secrets.mask(`${id} failed${where}`);
    this.turn.diagnostics.push({ ...(failed ? error : warning)(summary, detail, range), address: id });
  }
}
