import { formatInstance, formatStatic, type InstanceAddress } from "../../addresses/address.ts";
import { error } from "../../diagnostics/diagnostic.ts";
import { memberOf, nameOfHost, type RecordedMember, type RunRecord } from "../../state/run-record.ts";
import { parseInstanceAddress } from "../../syntax/addresses.ts";
import type { BlockInstance } from "../evaluate/block-instance.ts";
import { addressAt, known } from "../hosts/addresses.ts";
import { isStandIn } from "../hosts/forecast.ts";
import { append } from "../model/maps.ts";
import { FAILED, type OperationContext, type Result, UNCHANGED } from "../model/operation-context.ts";
import type { RunChange } from "../model/plan.ts";
import type { RunApplying } from "./applying.ts";
import { HostClearing, type UndoEarly } from "./host-clearing.ts";
import { compareInputs } from "./inputs.ts";
import { LateMatching } from "./late-matching.ts";
import { Run } from "./run.ts";
import { evaluateRun, looksSecret, type RunSpec, type SpecSetting } from "./spec.ts";
import { Undoer } from "./undo.ts";

export interface RunTask {
  readonly block: BlockInstance;
  readonly change: RunChange;
  /** The gate that must pass after it, if it is paced. */
  readonly gate: string | undefined;
  /** Its member is in a rollout, whose batches were made for the hosts that the keys had before. */
  readonly inRollout: boolean;
}

interface Holder {
  readonly address: InstanceAddress;
  /** The plan undoes it. */
  readonly ends: boolean;
}

const APPLY_AGAIN = "Apply again: the next plan follows each host to its new key.";

/** Performs the runs and undos of one apply. */
export class RunExecutor {
  private readonly setting: SpecSetting;
  private readonly undoer: Undoer;
  private readonly matching: LateMatching;
  private readonly clearing: HostClearing;
  /** The records that had each host as their own before the apply, by host. */
  private readonly holders = new Map<string, Holder[]>();
  /** What the plan prunes, by the salt of a record that may yet move to another key. */
  private readonly prunable = new Map<string, readonly string[]>();

  constructor(
    private readonly applying: RunApplying,
    undoEarly: UndoEarly,
  ) {
    const { files, plan, records, session } = applying;
    this.setting = {
      files,
      mayAppear: false,
      mayChange: () => false,
      looksSecret: (text) => looksSecret(text, session.secrets),
    };
    this.undoer = new Undoer(applying);
    this.matching = new LateMatching(applying, this.setting);
    this.clearing = new HostClearing(plan.runs, records, this.matching, undoEarly);
    for (const { address, undo, prunedFiles } of plan.runs) {
      if (undo && prunedFiles) this.prunable.set(undo.record, prunedFiles);
      const member = undo?.member ?? records.get(address)?.member;
      if (member?.host !== undefined) append(this.holders, member.host, { address, ends: undo?.certain === true });
    }
  }

  /** `findTaker` gives a run that turns out to have its host now, and that its batch does not bring back. */
  async undo(
    change: RunChange,
    context: OperationContext,
    findTaker: () => Promise<string | undefined>,
  ): Promise<Result> {
    const { undo } = change;
    if (!undo?.certain) await this.matching.settle(change);
    if (!undo || this.matching.isLeaving(change) === false) return UNCHANGED;
    const taker = undo.executes ? await findTaker() : undefined;
    if (taker !== undefined) {
      const detail = `${undo.host} has moved to ${taker}, which was not known while planning. ${APPLY_AGAIN}`;
      const range = this.applying.before.blockAt(change.address)?.node.range;
      context.diagnostics.push(error(`The hosts of ${formatStatic(change.address)} have shifted`, detail, range));
      return FAILED;
    }
    this.matching.release(change);
    return this.undoer.undo(change, undo, context);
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
    const earlier = action === "replace" ? undefined : records.get(address);
    const holder = this.unplannedHolder(task, member);
    if (holder && needsNewPlan(change, earlier, member, holder)) return shifted(spec, context, change, holder);
    const run = new Run(
      this.applying,
      { ...task, spec, member, prunable: this.prunable.get(earlier?.salt ?? "") ?? change.prunedFiles ?? [] },
      context,
    );
    const differs = earlier === undefined || compareInputs(earlier, spec.inputs).differs !== false;
    const isWhole = earlier?.status === "done" && !recorder.object(address)?.tainted;
    if (earlier && (action === "no-op" || (action === "may-run" && isWhole && !differs)))
      return run.keep(earlier, differs);
    if (holder && task.inRollout && (member.machine === undefined || standsIn(member)))
      return shifted(spec, context, change, holder);
    const undo = await this.clearing.clear(member.host, context.step);
    if (!undo) return run.execute(earlier && records.get(address));
    const cause = undo.why === "paced" ? ` Which host it has was not known while planning. ${APPLY_AGAIN}` : "";
    const detail = `${undo.id} has yet to be undone on its host, and that would undo this run too.${cause}`;
    return refuse(spec, context, `${formatInstance(address)} cannot run`, detail);
  }

  private async evaluate({ block, change }: RunTask, context: OperationContext): Promise<RunSpec | undefined> {
    const { evaluator } = this.applying;
    const { setting } = this;
    const member = (): ReturnType<BlockInstance["member"]> => block.member(change.address.key);
    const spec = await evaluator.run(context.diagnostics, (own) => evaluateRun(block, member(), setting, own));
    if (!spec || [spec.given, spec.connection, spec.undo].every((part) => part?.value.whollyKnown ?? true)) return spec;
    refuse(spec, context, `${formatInstance(change.address)} cannot run`, "It uses a value that is still not known.");
    return undefined;
  }

  /** The plan's, with the address of a host that was not known then. */
  private async memberOf({ address }: RunChange): Promise<RecordedMember> {
    const { evaluator, plan } = this.applying;
    const planned = plan.members.get(formatInstance(address));
    if (!planned) return { name: formatInstance(address), followsMachine: false };
    const { hostFrom, address: _run, executesOn: _host, ...member } = planned;
    if (member.host !== undefined || !hostFrom) return member;
    const host = known(await evaluator.attempt(() => addressAt(evaluator, hostFrom)));
    if (host === undefined || member.machine !== undefined) return { ...member, host };
    const name = nameOfHost(host);
    return { ...member, host, name, pacedWith: member.pacedWith === member.name ? name : member.pacedWith };
  }

  /** The record of another member that had the run's host, if the plan could not know that host. */
  private unplannedHolder({ change: { address }, inRollout }: RunTask, { host }: RecordedMember): Holder | undefined {
    const { members } = this.applying.plan;
    const planned = members.get(formatInstance(address));
    const holders = planned?.host === undefined ? (this.holders.get(host ?? "") ?? []) : [];
    const [holder, second] = holders.filter((each) => formatStatic(each.address) === formatStatic(address));
    if (holder || !inRollout)
      return holder && !second && formatInstance(holder.address) !== formatInstance(address) ? holder : undefined;
    return holders.find((each) => {
      const other = members.get(formatInstance(each.address));
      return (
        !each.ends &&
        other?.pacedWith !== undefined &&
        other.host === undefined &&
        other.pacedWith !== planned?.pacedWith
      );
    });
  }
}

/** A resource that only stands for a host keeps its identity when hosts shift, so only a plan can follow them. */
function needsNewPlan(
  { action }: RunChange,
  earlier: RunRecord | undefined,
  member: RecordedMember,
  holder: Holder,
): boolean {
  // A first run need not stop for a record that is undone anyway.
  return action !== "replace" && standsIn(member) && (earlier ? memberOf(earlier).host !== member.host : !holder.ends);
}

function standsIn({ machine }: RecordedMember): boolean {
  const address = machine === undefined ? undefined : parseInstanceAddress(machine);
  return address !== undefined && isStandIn(address);
}

function shifted(spec: RunSpec, context: OperationContext, { address }: RunChange, holder: Holder): Result {
  const detail = `${formatInstance(address)} now has the host of ${formatInstance(holder.address)}, which was not known while planning. ${APPLY_AGAIN}`;
  return refuse(spec, context, `The hosts of ${formatStatic(address)} have shifted`, detail);
}

function refuse({ config }: RunSpec, { diagnostics }: OperationContext, summary: string, detail: string): Result {
  diagnostics.push(error(summary, detail, config.range));
  return FAILED;
}
