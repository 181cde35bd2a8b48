import { formatInstance, formatStatic, type InstanceAddress } from "../../addresses/address.ts";
import { error } from "../../diagnostics/diagnostic.ts";
import { memberOf, nameOfHost, type RecordedMember, type RunRecord } from "../../state/run-record.ts";
import type { BlockInstance } from "../evaluate/block-instance.ts";
import { addressAt, known } from "../hosts/addresses.ts";
import { forecastOf, isRealMachine } from "../hosts/forecast.ts";
import { append } from "../model/maps.ts";
import { DONE, FAILED, type OperationContext, type Result, UNCHANGED } from "../model/operation-context.ts";
import type { RunChange } from "../model/plan.ts";
import type { RunApplying } from "./applying.ts";
import { isGap } from "./gaps.ts";
import { HostClearing } from "./host-clearing.ts";
import { compareInputs } from "./inputs.ts";
import { LateMatching } from "./late-matching.ts";
import { NewAddresses } from "./new-addresses.ts";
import { Run } from "./run.ts";
import { evaluateRun, looksSecret, type RunSpec, type SpecSetting } from "./spec.ts";
import { Undoer } from "./undo.ts";
import { mayShiftUnseen } from "./unseen-shifts.ts";

export interface RunTask {
  readonly block: BlockInstance;
  readonly change: RunChange;
  /** The gate that must pass after it, if it is paced. */
  readonly gate: string | undefined;
  /** It may take the place of a run of another block, on a member that has been in service. */
  readonly takesOver: boolean;
  /** For a run that reads a peer list: its block, as it sees the group at this moment. */
  readonly seen?: BlockInstance | undefined;
}

interface Holder {
  readonly id: string;
  /** The plan undoes it. */
  readonly ends: boolean;
}

/** Performs the runs and undos of one apply. */
export class RunExecutor {
  private readonly setting: SpecSetting;
  private readonly undoer: Undoer;
  private readonly matching: LateMatching;
  private readonly clearing: HostClearing;
  private readonly addresses: NewAddresses;
  /** The records that had each host as their own before the apply, by block and host. */
  private readonly holders = new Map<string, Holder[]>();
  /** What the plan prunes, by the salt of a record that may yet move to another key. */
  private readonly prunable = new Map<string, readonly string[]>();

  constructor(
    private readonly applying: RunApplying,
    /** Performs an undo's operation ahead of its place in the order, unless it has been. True if it succeeded. */
    undoEarly: (change: RunChange) => Promise<boolean>,
  ) {
    const { files, plan, records, session } = applying;
    this.setting = {
      files,
      mayAppear: false,
      mayChange: () => false,
      looksSecret: (text) => looksSecret(text, session.secrets),
    };
    this.undoer = new Undoer(applying);
    this.addresses = new NewAddresses(applying);
    this.matching = new LateMatching(applying, this.setting);
    this.clearing = new HostClearing(plan.runs, records, this.matching, undoEarly);
    const { blocks } = session.graph;
    // A block that is gone may have moved to another module, under the same name.
    const labelsFor = (address: InstanceAddress): string[] =>
      blocks.has(formatStatic(address))
        ? [formatStatic(address)]
        : [...blocks.keys()].filter((label) => label.endsWith(formatStatic({ ...address, module: [] })));
    for (const { address, undo, prunedFiles } of plan.runs) {
      if (undo && prunedFiles) this.prunable.set(undo.record, prunedFiles);
      const member = undo?.member ?? records.get(address)?.member;
      for (const label of member?.host === undefined ? [] : labelsFor(address))
        append(this.holders, `${label} ${member?.host}`, { id: formatInstance(address), ends: undo !== undefined });
    }
  }

  async undo(change: RunChange, context: OperationContext): Promise<Result> {
    const { undo } = change;
    if (!undo?.certain) await this.matching.settle(change);
    if (!undo || this.matching.isLeaving(change) === false) return UNCHANGED;
    this.matching.release(change);
    return this.undoer.undo(change, undo, context);
  }

  /** Moves the records to the keys that their hosts turn out to have, for the next plan to start from. */
  async followHosts(): Promise<void> {
    for (const change of this.applying.plan.runs) if (change.identityUnknown) await this.matching.settle(change);
  }

  /** Fails if a run would stop for a shift, so that nothing is undone first. */
  async checkHosts({ diagnostics }: OperationContext): Promise<Result> {
    const { evaluator, plan } = this.applying;
    const forecast = forecastOf(evaluator);
    for (const change of mayShiftUnseen(plan, plan.priorState).keys()) {
      const { address } = change;
      const shift = this.unplannedShift(change, this.keptRecord(change), await this.memberOf(change, forecast));
      if (!shift) continue;
      const range = evaluator.blockAt(address)?.node.config.range;
      diagnostics.push(error(`The hosts of ${formatStatic(address)} have shifted`, shift, range));
      return FAILED;
    }
    return DONE;
  }

  /** Call it when no operation is left. */
  finish(): Promise<void> {
    return this.addresses.settle((address) => this.memberOf({ address }));
  }

  /** Performs one run, or, if it has no need to happen, brings its record up to date. */
  async run(task: RunTask, context: OperationContext): Promise<Result> {
    const { records, recorder } = this.applying;
    const { change } = task;
    const { action, address } = change;
    const spec = await this.evaluate(task, context);
    if (!spec) return FAILED;
    if (change.identityUnknown) await this.matching.settle(change);
    const member = await this.memberOf(change);
    const earlier = this.keptRecord(change);
    const shift = this.unplannedShift(change, earlier, member);
    if (shift) return refuse(spec, context, `The hosts of ${formatStatic(address)} have shifted`, shift);
    const run = new Run(
      this.applying,
      { ...task, spec, member, prunable: this.prunable.get(earlier?.salt ?? "") ?? change.prunedFiles ?? [] },
      context,
    );
    const differs = earlier === undefined || compareInputs(earlier, spec.inputs).differs !== false;
    const isWhole = earlier?.status === "done" && !recorder.object(address)?.tainted;
    const isOnlyChanged = change.reason?.kind === "inputs-changed";
    const isCurrent = isWhole && (!differs || spec.config.when === "once");
    if (earlier && (action === "no-op" || ((action === "may-run" || (task.seen && isOnlyChanged)) && isCurrent)))
      return run.keep(earlier, differs, this.addresses);
    const failedUndo = await this.clearing.clear(member.host);
    if (failedUndo === undefined) return run.execute(earlier && records.get(address));
    const detail = `${failedUndo} has yet to be undone on its host, and that would undo this run too.`;
    return refuse(spec, context, `${formatInstance(address)} cannot run`, detail);
  }

  /** The record that a run goes on from. */
  private keptRecord({ action, address }: RunChange): RunRecord | undefined {
    const record = this.applying.records.get(address);
    return action === "replace" || isGap(record) ? undefined : record;
  }

  async isKnown(block: BlockInstance, { address }: RunChange): Promise<boolean> {
    const spec = await block.module.evaluator.run([], (own) =>
      evaluateRun(block, block.member(address.key), this.setting, own),
    );
    return spec !== undefined && isWhollyKnown(spec);
  }

  private async evaluate(task: RunTask, context: OperationContext): Promise<RunSpec | undefined> {
    const { change, seen: block = task.block } = task;
    const spec = await block.module.evaluator.run(context.diagnostics, (own) =>
      evaluateRun(block, block.member(change.address.key), this.setting, own),
    );
    if (!spec || isWhollyKnown(spec)) return spec;
    refuse(spec, context, `${formatInstance(change.address)} cannot run`, "It uses a value that is still not known.");
    return undefined;
  }

  /** The plan's, with the address of a host that was not known then. */
  private async memberOf(
    { address }: Pick<RunChange, "address">,
    evaluator = this.applying.evaluator,
  ): Promise<RecordedMember> {
    const { plan } = this.applying;
    const planned = plan.members.get(formatInstance(address));
    if (!planned) return { name: formatInstance(address), followsMachine: false };
    const { hostFrom, address: _run, executesOn: _host, ...member } = planned;
    if (member.host !== undefined || !hostFrom) return member;
    const host = known(await evaluator.attempt(() => addressAt(evaluator, hostFrom)));
    if (host === undefined || member.machine !== undefined) return { ...member, host };
    const name = nameOfHost(host);
    return { ...member, host, name, pacedWith: member.pacedWith === member.name ? name : member.pacedWith };
  }

  /** A resource that only stands for a host has turned out to name another key's, which only a plan can follow. */
  private unplannedShift(
    { address }: RunChange,
    earlier: RunRecord | undefined,
    { host, machine }: RecordedMember,
  ): string | undefined {
    const id = formatInstance(address);
    const [holder, second] = this.holders.get(`${formatStatic(address)} ${host}`) ?? [];
    if (!holder || second || holder.id === id || machine === undefined) return undefined;
    // A first run need not stop for a record that is undone anyway.
    const differs = earlier ? memberOf(earlier).host !== host : !holder.ends;
    if (isRealMachine(machine) || !differs || this.applying.plan.members.get(id)?.host !== undefined) return undefined;
    return `${id} now has the host of ${holder.id}, which was not known while planning. Apply again: the next plan follows each host to its new key.`;
  }
}

function refuse({ config }: RunSpec, { diagnostics }: OperationContext, summary: string, detail: string): Result {
  diagnostics.push(error(summary, detail, config.range));
  return FAILED;
}

function isWhollyKnown(spec: RunSpec): boolean {
  return [spec.given, spec.connection, spec.undo, spec.expect].every((part) => part?.value.whollyKnown ?? true);
}
