import { formatBlock, formatInstance } from "../../addresses/address.ts";
import { storedDependencies } from "../../config/graph/upstream.ts";
import { onOf } from "../../config/hooks.ts";
import { error, warning } from "../../diagnostics/diagnostic.ts";
import { changedHooks } from "../../state/rollout-hooks.ts";
import {
  type Hook,
  type RecordedMember,
  type RecordedUndo,
  type RunRecord,
  uploadHost,
} from "../../state/run-record.ts";
import { wholeDependencies } from "../dependencies/written-keys.ts";
import type { BlockInstance } from "../evaluate/block-instance.ts";
import { addressOf, known } from "../hosts/addresses.ts";
import { connectionFrom, hostId, recordedHost } from "../hosts/connection.ts";
import type { Delegation } from "../hosts/delegates.ts";
import { diagnose } from "../hosts/diagnose.ts";
import type { ChooseHost } from "../hosts/execute.ts";
import type { Machine } from "../hosts/hosts.ts";
import { sudoOf } from "../hosts/sudo.ts";
import { newSalt, randomId } from "../model/hashing.ts";
import { DONE, FAILED, type OperationContext, type Result, UNCHANGED } from "../model/operation-context.ts";
import type { RunChange } from "../model/plan.ts";
import type { StateEdit } from "../ports/state-store.ts";
import { ConnectError, type Connection } from "../ports/transport.ts";
import { tryAdoption } from "./adopt.ts";
import type { RunApplying } from "./applying.ts";
import { renderExpect } from "./expect-spec.ts";
import { fingerprints } from "./inputs.ts";
import { leftFiles } from "./left-files.ts";
import type { NewAddresses } from "./new-addresses.ts";
import { describeRunFailure } from "./run-failure.ts";
import { RunFiles } from "./run-files.ts";
import { executeRun, type JobResult, triesOf } from "./run-job.ts";
import { everSucceeded, runValue } from "./run-value.ts";
import type { RunSpec } from "./spec.ts";
import { renderUndo } from "./undo-spec.ts";

export interface DueRun {
  readonly block: BlockInstance;
  readonly change: RunChange;
  readonly spec: RunSpec;
  readonly member: RecordedMember;
  readonly gate: string | undefined;
  readonly takesOver: boolean;
  /** The files that the plan said it would delete. */
  readonly prunable: readonly string[];
}

/** One run during an apply, and what becomes of its record. */
export class Run {
  private readonly machine: Machine;
  private readonly spec: RunSpec;
  private readonly connection: Connection | undefined;
  private readonly delegation: Delegation;
  /** The record, once `on` has chosen a host. */
  private placed: RunRecord | undefined;
  private readonly files: RunFiles;

  constructor(
    private readonly applying: RunApplying,
    private readonly task: DueRun,
    private readonly context: OperationContext,
  ) {
    const { spec } = task;
    this.spec = spec;
    this.files = new RunFiles(applying.records.claims, spec);
    this.machine = { object: spec.object, identity: typeof spec.identity === "string" ? spec.identity : undefined };
    this.connection = spec.connection && connectionFrom(spec.connection, applying.session.secrets);
    const { address, on } = task.change;
    this.delegation = { address, on: [spec.config.on], group: on?.group, own: known(addressOf(spec.connection)) };
  }

  private host(): RunRecord["host"] {
    const host = this.connection && recordedHost(this.connection, undefined);
    return host && { ...host, key: this.applying.hosts.keyOf(this.machine, host) };
  }

  async keep(earlier: RunRecord, differs: boolean, addresses: NewAddresses): Promise<Result> {
    const { spec, task, context } = this;
    this.applying.hosts.rename(earlier, this.machine);
    const undo = await this.undo();
    if (undo === "missing") return FAILED;
    if (differs && spec.config.when !== "once" && !task.change.settled) {
      const detail = "What it would execute changed after the plan was made, so it has not run. Apply again to run it.";
      context.diagnostics.push(
        warning(`${formatInstance(task.change.address)} is out of date`, detail, spec.config.range),
      );
    }
    // Files on a host that `on` no longer names are no longer looked after.
    const isLeft = earlier.delegate && !(await this.applying.delegates.names(earlier.delegate, this.delegation));
    const files = isLeft ? [] : earlier.files.map((file) => ({ ...file, tracked: this.files.isTracked(file.path) }));
    const present = this.present();
    const record = {
      ...earlier,
      ...present,
      ...addresses.hold(task.change.address, earlier, present),
      undo,
      files,
      delegate: isLeft ? undefined : earlier.delegate,
      inputs: differs ? earlier.inputs : fingerprints(spec.inputs, earlier.salt),
    };
    context.releaseSlot();
    await this.applying.recorder.record([this.put(record)]);
    task.block.set(task.change.address.key, runValue(record));
    return UNCHANGED;
  }

  async execute(earlier: RunRecord | undefined): Promise<Result> {
    const { applying, spec, task, context } = this;
    const { address } = task.change;
    if (earlier) applying.hosts.rename(earlier, this.machine);
    const undo = await this.undo();
    const expect = this.expect();
    if (undo === "missing" || expect === "missing") return FAILED;
    const blank = { id: "", salt: newSalt(), inputs: new Map(), output: new Map(), files: [], undo: undefined };
    let started: RunRecord = {
      ...blank,
      ...earlier,
      ...this.present(),
      member: { ...task.member, succeeds: task.takesOver || isSuccessor(task) || earlier?.member?.succeeds },
      status: "started",
      unreached: undefined,
      failedGate: task.gate ?? earlier?.failedGate,
    };
    const wasWhole = (earlier?.status === "done" || earlier?.unreached) && !applying.recorder.object(address)?.tainted;
    const mayAdopt = !earlier && task.change.adoption && spec.expect?.flag("adopt");
    const adopted = mayAdopt && expect && (await this.adopt({ ...started, undo }, expect));
    if (adopted) return adopted;
    if (spec.config.rollout?.hooks.after)
      started = {
        ...started,
        hooks: changedHooks(earlier?.hooks, { owed: earlier?.hooks?.owed ?? (earlier ? "unsure" : "out") }),
      };
    const end = await applying.recorder.begin("run", address, [this.put(started)]);
    context.start();
    const tries = triesOf(applying.session, started, earlier !== undefined);
    const isClaimed = (path: string): boolean =>
      applying.records.claims.others(uploadHost(started), path, started.salt).length > 0;
    const planned = new Set(task.prunable);
    const pruned = leftFiles(earlier, spec, isClaimed).pruned.filter((path) => planned.has(path));
    const { connection, machine } = this;
    const choose = this.chooser(started, pruned);
    const placed = (): RunRecord => this.placed ?? (choose ? started : this.placedOn(started, undefined));
    const beforeCreating = (paths: readonly string[]): Promise<void> => {
      this.files.noteCreating(paths);
      return applying.recorder.record([this.put(this.files.during(placed()))]);
    };
    const chooseForExpect = this.chooserForExpect(started);
    const job = await executeRun(
      applying.session,
      applying.hosts,
      { spec, connection, machine, choose, tries, pruned, beforeCreating, expect, chooseForExpect },
      context,
    );
    const failed =
      job.failure !== undefined && (spec.config.onFailure === "fail" || applying.session.context.signal.aborted);
    const ended = { ...placed(), ...this.present(), files: this.files.after(placed(), job, pruned) };
    const unreached = (wasWhole && !job.reached && this.delegation.own !== task.member.host) || undefined;
    const record: RunRecord = failed
      ? { ...ended, member: started.member, status: "failed", unreached }
      : {
          ...ended,
          status: "done",
          founding: undefined,
          id: randomId(),
          output: job.output,
          inputs: fingerprints(spec.inputs, started.salt),
          undo: undo && { ...undo, on: await this.undoOn(undo) },
        };
    // The next run of a group chooses its host by this record.
    if (!job.failure && !task.change.on) context.releaseSlot();
    await applying.recorder.record([this.put(record), end]);
    this.report(job, failed, job.failure ? await this.diagnose() : "");
    if (failed) return { result: "failed", problem: job.problem };
    task.block.set(address.key, runValue(record));
    return job.failure ? { result: "tolerated", problem: job.problem } : DONE;
  }

  /** Undefined if the run has to execute. A failure leaves no record, so that the next apply can still adopt. */
  private async adopt(blank: RunRecord, expect: Hook): Promise<Result | undefined> {
    const { applying, connection, context, machine, spec, task } = this;
    const { address, adoption } = task.change;
    const id = formatInstance(address);
    context.start();
    // Uploads under an `on` have no host until the run executes.
    const job = {
      spec: task.change.on ? { ...spec, uploads: [] } : spec,
      connection,
      machine,
      chooseForExpect: this.chooserForExpect(blank),
    };
    const tried = await tryAdoption(applying.session, applying.hosts, job, expect, context);
    if (tried.kind !== "adopted") {
      if (tried.kind === "unmet" && adoption?.kind !== "holds") return undefined;
      const verdict = tried.kind === "unmet" ? "held while planning, and no longer does" : "could not be tried";
      const detail = `Its expect block ${verdict}: ${tried.problem}\nNothing was run. Plan again.`;
      context.diagnostics.push({ ...error(`${id} cannot be adopted`, detail, spec.expect?.range()), address: id });
      return { result: "failed", problem: `its expect block ${verdict}: ${tried.problem}` };
    }
    if (tried.unlike.length > 0) {
      const detail = `These are left as they are on the host:\n${tried.unlike.map((path) => `  ${path}\n`).join("")}To upload them and run, apply with -replace='${id}'.`;
      context.diagnostics.push(warning(`${id} was adopted with files that differ`, detail, spec.config.range));
    }
    const found = tried.files.map((file) => ({ ...file, existed: true }));
    const record: RunRecord = {
      ...blank,
      ...this.present(),
      status: "done",
      id: randomId(),
      output: adoption?.kind === "holds" ? adoption.output : tried.output,
      inputs: fingerprints(spec.inputs, blank.salt),
      files: this.files.after(blank, { files: found, failure: undefined }, []),
    };
    if (!task.change.on) context.releaseSlot();
    await applying.recorder.record([this.put(record)]);
    task.block.set(address.key, runValue(record));
    return { result: "unchanged", spared: "adopted" };
  }

  /** Each choice is on record before anything executes, so that after a kill no other member founds the group too. */
  private chooser(started: RunRecord, pruned: string[]): ChooseHost | undefined {
    const { applying, connection, context, machine } = this;
    const first = started.files.length > 0 ? started.delegate : undefined;
    const choose = applying.delegates.chooser(context.step, { ...this.delegation, record: started.salt, first });
    if (!choose) return undefined;
    return async () => {
      let chosen = await choose();
      const founds = chosen === undefined && started.inGroup === true && !everSucceeded(started);
      const adopted = founds && this.adoptedNeighbour();
      if (adopted)
        return new ConnectError("settings", `the group exists already, and ${adopted} has yet to be adopted`);
      if (chosen === undefined && connection) {
        const host = await applying.hosts.connect(context.step, connection, { machine });
        chosen = host instanceof ConnectError ? host : { host, connection, machine, own: true };
      }
      if (!chosen || chosen instanceof ConnectError) return chosen;
      const last = this.placed ?? started;
      const placed = this.placedOn(last, chosen.own ? undefined : applying.delegates.recorded(chosen));
      if (placed.files !== last.files) this.files.forgetCreating();
      if (placed.files !== started.files) pruned.length = 0;
      this.placed = { ...placed, founding: founds || placed.founding };
      await applying.recorder.record([this.put(this.files.during(this.placed))]);
      return chosen;
    };
  }

  private adoptedNeighbour(): string | undefined {
    const { block, change } = this.task;
    const found = this.applying.plan.runs.find(
      (other) => other !== change && other.adoption?.kind === "holds" && formatBlock(other.address) === block.id,
    );
    return found && formatInstance(found.address);
  }

  private chooserForExpect({ salt }: RunRecord): ChooseHost | undefined {
    const { config } = this.spec;
    if (!config.expect) return undefined;
    const [on, group] = [onOf(config, config.expect), !config.expect.on && this.delegation.group];
    // Right after the run, it asks where that has executed.
    const chooser = (): ChooseHost | undefined =>
      this.applying.delegates.chooser(this.context.step, {
        ...this.delegation,
        on,
        group,
        record: salt,
        first: this.placed?.delegate,
      });
    return chooser() && (async () => chooser()?.());
  }

  /** What a run has uploaded to one host says nothing of another. */
  private placedOn(record: RunRecord, delegate: RunRecord["delegate"]): RunRecord {
    const [before, now] = [record.delegate, delegate].map((each) => each && hostId(each.host));
    return { ...record, delegate, files: before === now ? record.files : [] };
  }

  /** What a record says of the configuration as it is now, whether or not the run happens. */
  private present(): Pick<
    RunRecord,
    | "type"
    | "object"
    | "identity"
    | "host"
    | "inGroup"
    | "sudo"
    | "sensitive"
    | "member"
    | "afterInstances"
    | "afterBlocks"
    | "neededBlocks"
  > {
    const { spec, task } = this;
    return {
      ...this.machine,
      type: spec.config.provisionerType,
      host: this.host(),
      inGroup: task.change.on?.group || undefined,
      sudo: sudoOf(spec.given),
      sensitive: spec.sensitive,
      member: task.member,
      afterInstances: task.change.needs?.instances ?? [],
      neededBlocks: task.change.needs?.blocks ?? [],
      afterBlocks: wholeDependencies(task.block.node),
    };
  }

  private put(record: RunRecord): StateEdit {
    return this.applying.records.put(this.task.change.address, record, storedDependencies(this.task.block.node));
  }

  private async undo(): Promise<RecordedUndo | undefined | "missing"> {
    const { config, given, undo } = this.spec;
    const rendered = undo && renderUndo(config, undo, given, this.applying.files, this.applying.session.secrets);
    if (!rendered || !("missing" in rendered)) return rendered && { ...rendered, on: await this.undoOn(rendered) };
    this.context.diagnostics.push(error("Invalid script argument", rendered.missing, undo?.range("script")));
    return "missing";
  }

  private expect(): Hook | undefined | "missing" {
    const rendered = renderExpect(this.spec, this.applying.files, this.applying.session.secrets);
    if (!rendered || !("missing" in rendered)) return rendered;
    this.context.diagnostics.push(
      error("Invalid script argument", rendered.missing, this.spec.expect?.range("script")),
    );
    return "missing";
  }

  private async undoOn({ kind }: RecordedUndo): Promise<RecordedUndo["on"]> {
    const { config } = this.spec;
    const { address, on } = this.task.change;
    if (kind === "command" || !config.destroy || !(config.on || config.destroy.on)) return undefined;
    if (on?.group && !config.destroy.on) return { group: true, hosts: [] };
    return this.applying.delegates.record({ address, on: onOf(config, config.destroy) });
  }

  private diagnose(): Promise<string> {
    const { applying, connection, context, machine, spec } = this;
    const setting = { ...applying, localEnvironment: context.localEnvironment };
    const delegation = { ...this.delegation, group: undefined, on: [spec.config.diagnose?.on] };
    return diagnose(setting, context.step, { ...spec, connection, machine, delegation });
  }

  private report(job: JobResult, failed: boolean, diagnosis: string): void {
    if (!job.failure) return;
    const { applying, connection, spec, task } = this;
    const id = formatInstance(task.change.address);
    const host = task.change.on ? this.placed && uploadHost(this.placed) : connection;
    const { summary, detail, range, failedAt } = describeRunFailure(
      applying.session,
      { id, spec, host, diagnosis },
      job,
      job.failure,
    );
    this.context.diagnostics.push({ ...(failed ? error : warning)(summary, detail, range), address: id, failedAt });
  }
}

function isSuccessor({ change: { undo, before }, member }: DueRun): boolean {
  return undo?.member.name === member.name && (before.kind !== "null" || undo.member.succeeds === true);
}
