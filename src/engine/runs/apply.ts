import { formatInstance, formatStatic } from "../../addresses/address.ts";
import { error } from "../../diagnostics/diagnostic.ts";
import { memberOf, type RecordedMember, type RunRecord } from "../../state/run-record.ts";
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
}

const APPLY_AGAIN = "Apply again: the next plan follows each host to its new key.";

/** Performs the runs and undos of one apply. */
export class RunExecutor {
  private readonly setting: SpecSetting;
  private readonly undoer: Undoer;
  private readonly matching: LateMatching;
  private readonly clearing: HostClearing;
  /** The members that had each host as their own before the apply, by block and host. */
  private readonly holders = new Map<string, { readonly name: string; readonly ends: boolean }[]>();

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
    for (const { address, undo } of plan.runs) {
      const member = undo?.member ?? records.get(address)?.member;
      if (member?.host !== undefined)
        append(this.holders, `${formatStatic(address)} ${member.host}`, {
          name: member.name,
          ends: undo !== undefined,
        });
    }
  }

  /** `laterRun` gives the run of a later batch that turns out to be on the same host, which would be down until then. */
  async undo(
    change: RunChange,
    context: OperationContext,
    laterRun: () => Promise<string | undefined>,
  ): Promise<Result> {
    const { undo } = change;
    if (!undo?.certain) await this.matching.settle(change);
    if (!undo || this.matching.isLeaving(change) === false) return UNCHANGED;
    const taker = undo.executes ? await laterRun() : undefined;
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
    const refusal = action === "replace" ? undefined : this.unplannedShift(change, earlier, member);
    if (refusal) return refuse(spec, context, `The hosts of ${formatStatic(address)} have shifted`, refusal);
    const run = new Run(this.applying, { ...task, spec, member }, context);
    const differs = earlier === undefined || compareInputs(earlier, spec.inputs).differs !== false;
    const isWhole = earlier?.status === "done" && !recorder.object(address)?.tainted;
    if (earlier && (action === "no-op" || (action === "may-run" && isWhole && !differs)))
      return run.keep(earlier, differs);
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
    return { ...member, host: known(await evaluator.attempt(() => addressAt(evaluator, hostFrom))) };
  }

  /** A resource that only stands for a host has turned out to name another member's, which the plan could not see. */
  private unplannedShift(
    { address }: RunChange,
    earlier: RunRecord | undefined,
    { host, name }: RecordedMember,
  ): string | undefined {
    const { plan } = this.applying;
    const planned = plan.members.get(formatInstance(address));
    if (planned?.machine === undefined || planned.host !== undefined || host === (earlier && memberOf(earlier).host))
      return undefined;
    const [other, second] = this.holders.get(`${formatStatic(address)} ${host}`) ?? [];
    const machine = other && !second && other.name !== name ? parseInstanceAddress(planned.machine) : undefined;
    // A first run need not stop for a record that is undone anyway.
    if (!other || !machine || !isStandIn(machine) || (!earlier && other.ends)) return undefined;
    return `${name} now has the address that ${other.name} had, which was not known while planning. ${APPLY_AGAIN}`;
  }
}

function refuse({ config }: RunSpec, { diagnostics }: OperationContext, summary: string, detail: string): Result {
  diagnostics.push(error(summary, detail, config.range));
  return FAILED;
}
