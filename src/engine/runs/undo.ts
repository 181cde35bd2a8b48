import { formatBlock, formatInstance, formatStatic, type InstanceAddress } from "../../addresses/address.ts";
import { error, messageOf, warning } from "../../diagnostics/diagnostic.ts";
import { encodeRun, RUN_PROVIDER } from "../../state/run-codec.ts";
import {
  type RecordedDelegate,
  type RecordedHost,
  type RecordedUndo,
  type RunRecord,
  uploadHost,
} from "../../state/run-record.ts";
import { hostId, hostLabel } from "../hosts/connection.ts";
import { type ChooseHost, uninterrupted } from "../hosts/execute.ts";
import { executeHook } from "../hosts/hook.ts";
import { recordedConnection } from "../hosts/recorded-connection.ts";
import { problemOf } from "../hosts/retries.ts";
import { DONE, type OperationContext, type Result } from "../model/operation-context.ts";
import { isPartial, type PlannedUndo, type RunChange } from "../model/plan.ts";
import type { StateEdit } from "../ports/state-store.ts";
import { ConnectError, type Host } from "../ports/transport.ts";
import type { RunApplying } from "./applying.ts";
import { filesToUndo } from "./decision.ts";
import { gapAfter, gapsElsewhere } from "./gaps.ts";
import { undoOn } from "./plan-on.ts";
import { triesOf } from "./run-job.ts";

/** How long a host that is going away gets to answer. */
export const DYING_HOST_TIMEOUT_MS = 15_000;

type Problem =
  | {
      readonly text: string;
      readonly tolerated: boolean;
      /** Its control host did not answer, so nothing was undone. */
      readonly unreached?: boolean;
      readonly where?: Pick<RecordedHost, "host" | "port"> | undefined;
    }
  | undefined;

/** Undoes runs from their records alone, since their blocks may be gone. */
export class Undoer {
  /** So that each undo on a dead host does not wait for it again. */
  private readonly dead = new Map<string, ConnectError>();
  /** The resource instances, and the blocks of runs, that are there after the apply. */
  private lasting: ReadonlySet<string> | undefined;
  private runsByHost: ReadonlyMap<string | undefined, InstanceAddress> | undefined;

  constructor(private readonly applying: RunApplying) {}

  async undo(change: RunChange, planned: PlannedUndo, context: OperationContext): Promise<Result> {
    const { recorder, records, session } = this.applying;
    const drop = (): StateEdit[] => {
      const now = records.find(planned.record);
      if (!now) return [];
      const gap = now.deposed === undefined ? gapAfter(now.record, change, this.applying.plan) : undefined;
      const isGone = change.action === "undo" && !session.graph.blocks.has(formatStatic(change.address));
      const heirs = isGone ? gapsElsewhere(now.record, change, this.applying.plan) : [];
      const elsewhere = heirs.filter(([at]) => !records.get(at));
      return [
        recorder.put(now.address, RUN_PROVIDER, gap && encodeRun(gap, now.stored), now.deposed),
        ...elsewhere.map(([at, each]) => records.put(at, each, now.stored.dependencies)),
      ];
    };
    const located = records.find(planned.record);
    // A record that is being undone claims nothing, or two that go together would each leave a file to the other.
    records.claims.drop(planned.record);
    if (!located || !planned.executes) {
      await recorder.record(drop());
      return planned.teardown ? { result: "unchanged", spared: "teardown" } : DONE;
    }
    // From here the run is no longer whole, so if it stays after all, it must run again.
    const { address, deposed, stored, record } = located;
    const tainted = recorder.put(address, RUN_PROVIDER, { ...stored, tainted: true }, deposed);
    const end = await recorder.begin("undo", address, [tainted]);
    context.start();
    const problem = await this.execute(
      change,
      planned,
      planned.teardown ? { ...record, undo: undefined } : record,
      context,
    );
    const failed = problem !== undefined && !problem.tolerated;
    const restore = (): StateEdit[] => {
      const now = problem?.unreached && records.find(planned.record);
      return now
        ? [recorder.put(now.address, RUN_PROVIDER, { ...now.stored, tainted: stored.tainted }, now.deposed)]
        : [];
    };
    await recorder.record([...(failed ? restore() : drop()), end]);
    if (!problem) return DONE;
    const id = formatInstance(address);
    const where = planned.on
      ? problem.where && session.secrets.mask(hostLabel(problem.where))
      : uploadHost(record) && planned.host;
    const summary = `Undoing ${id} ${failed ? "failed" : "was skipped"}${where ? ` on ${where}` : ""}`;
    const hasSuccessor = deposed !== undefined && records.get(address) !== undefined;
    const caution = hasSuccessor ? "\n(that also forgets the run that has its key now, which then runs again)" : "";
    const wayOut = `\nTo drop it without undoing it, run: stemform state rm '${id}'${caution}\nor, once its block is gone, add a removed block with lifecycle { destroy = false }.`;
    const renamed =
      change.reason?.kind === "block-gone" ? "\nIf the block was only renamed, say so with a moved block." : "";
    const skipped = `${problem.text}\nThe run is forgotten all the same, so what it set up may still be there.`;
    const range = this.applying.before.blockAt(address)?.node.range;
    context.diagnostics.push({
      ...(failed ? error(summary, problem.text + renamed + wayOut, range) : warning(summary, skipped, range)),
      address: id,
    });
    return { result: failed ? "failed" : "tolerated", problem: session.secrets.mask(problem.text) };
  }

  private async execute(
    change: RunChange,
    planned: PlannedUndo,
    record: RunRecord,
    context: OperationContext,
  ): Promise<Problem> {
    const { undo, delegate } = record;
    const unclaimed = (path: string): boolean =>
      this.applying.records.claims.others(uploadHost(record), path, record.salt).length === 0;
    const files = planned.removesFiles ? filesToUndo(record).filter(unclaimed) : [];
    const mayContinue = undo?.continueOnFailure ?? false;
    const choose = undo && planned.on && this.chooser(change, planned, record, context);
    let chosen = await choose?.();
    if (chosen instanceof ConnectError)
      return { text: chosen.message, tolerated: this.areAllDead(chosen, change, planned) || mayContinue };
    let own: Host | undefined;
    if (record.host && ((files.length > 0 && !delegate) || (undo && undo.kind !== "command" && !chosen))) {
      const reached = await this.connect(change, planned, record, record.host, context);
      const unreached = record.member !== undefined && planned.executesOn !== planned.member.host;
      if (reached instanceof ConnectError)
        return { text: reached.message, tolerated: isDead(reached, planned) || mayContinue, unreached };
      own = reached;
    }
    const where = planned.on && (chosen?.connection ?? record.host);
    // The first try has its host already. Each retry chooses anew, unless the member is the last to leave.
    const next: ChooseHost = async () => {
      const ready = chosen;
      chosen = undefined;
      return ready ?? (own ? undefined : choose?.());
    };
    const failure = undo && (await this.runCommands(undo, record, own, choose && next, context));
    if (failure !== undefined && !mayContinue) return { text: failure, tolerated: false, where };
    try {
      if (files.length > 0)
        await (delegate ? await this.reach(delegate, change, context) : own)?.remove(files, record.sudo);
    } catch (cause) {
      return { text: messageOf(cause), tolerated: false };
    }
    return failure === undefined ? undefined : { text: failure, tolerated: true, where };
  }

  private chooser(
    change: RunChange,
    planned: PlannedUndo,
    record: RunRecord,
    { step }: OperationContext,
  ): ChooseHost | undefined {
    const { before, delegates } = this.applying;
    return delegates.chooser(step, {
      address: change.address,
      on: undoOn(before, change.address),
      recorded: record.undo?.on,
      group: planned.on?.group,
      own: planned.executesOn,
      record: record.salt,
      limitMs: this.allGo(change, planned) ? DYING_HOST_TIMEOUT_MS : undefined,
    });
  }

  /** Every host that `on` could choose is deleted for good, so nothing would be left to keep what the undo does. */
  private allGo({ address }: RunChange, planned: PlannedUndo): boolean {
    const { plan } = this.applying;
    const { group = false, hosts = [], machines = [] } = planned.on ?? {};
    this.lasting ??= new Set([
      ...plan.resources.filter(({ after }) => after.kind !== "null").map((change) => formatInstance(change.address)),
      ...plan.runs.filter(({ after }) => after.kind !== "null").map((change) => formatBlock(change.address)),
    ]);
    const { lasting } = this;
    if (isPartial(plan.options)) return false;
    if (group) return !lasting.has(formatBlock(address)) && isGoingAway(planned);
    return machines.length > 0 && machines.length >= hosts.length && machines.every((machine) => !lasting.has(machine));
  }

  private areAllDead({ reason }: ConnectError, change: RunChange, planned: PlannedUndo): boolean {
    return ["unreachable", "changed-key", "settings"].includes(reason) && this.allGo(change, planned);
  }

  /** The host that `on` chose for the run. */
  private async reach(delegate: RecordedDelegate, { address }: RunChange, { step }: OperationContext): Promise<Host> {
    const { before, delegates, hosts } = this.applying;
    const config = before.blockAt(address)?.node.config;
    const connection = await delegates.connectionTo(delegate, {
      address,
      on: config?.mode === "provisioner" ? [config.on] : [],
    });
    const host = await hosts.connect(step, connection, { machine: delegate, knownKey: delegate.host.key });
    if (host instanceof ConnectError) throw host;
    return host;
  }

  private async connect(
    { address }: RunChange,
    planned: PlannedUndo,
    record: RunRecord,
    place: RecordedHost,
    { step }: OperationContext,
  ): Promise<Host | ConnectError> {
    const { before, hosts, plan, session } = this.applying;
    const { hostFate, member } = planned;
    const name = `${member.hostMachine} ${hostId(place)} ${place.key}`;
    const known = this.dead.get(name);
    if (known && isGoingAway(planned)) return known;
    // A machine that a refresh found gone is still in the state that was read, with what its connection needs.
    const self =
      hostFate === "gone" ? session.storedValue(plan.previousState.instances.get(record.object ?? "")) : undefined;
    // With its block gone, a run goes by its resource's connection, by that of a run on the same host, or by its machine's.
    const isGone = !before.blockAt(address);
    const lender = isGone && record.object === undefined ? this.runOn(planned.executesOn) : undefined;
    const { object } = record;
    const connection = await recordedConnection(
      before,
      session.secrets,
      lender ?? address,
      { object, member },
      place,
      self,
    );
    const timeoutMs = Math.min(connection.timeoutMs, isGoingAway(planned) ? DYING_HOST_TIMEOUT_MS : Infinity);
    const options = { machine: record, knownKey: place.key, once: hostFate === "gone" };
    const host = await hosts.connect(step, { ...connection, timeoutMs }, options);
    if (host instanceof ConnectError && isDead(host, planned)) this.dead.set(name, host);
    return host;
  }

  private runOn(host: string | undefined): InstanceAddress | undefined {
    const { members } = this.applying.plan;
    this.runsByHost ??= new Map(Array.from(members.values(), ({ address, executesOn }) => [executesOn, address]));
    return host === undefined ? undefined : this.runsByHost.get(host);
  }

  private async runCommands(
    undo: RecordedUndo,
    record: RunRecord,
    host: Host | undefined,
    choose: ChooseHost | undefined,
    { step, localEnvironment }: OperationContext,
  ): Promise<string | undefined> {
    const { session } = this.applying;
    const hook = { ...undo, sudo: undo.sudo ?? record.sudo };
    const executed = await executeHook(session, hook, {
      step,
      run: triesOf(session, record, true),
      showing: record.sensitive && !session.context.showSensitive ? "hidden" : "shown",
      signal: uninterrupted(),
      choose,
      host: host && record.host && { kind: record.host.type, connect: async () => host },
      localEnvironment,
    });
    return problemOf(executed);
  }
}

function isGoingAway({ hostFate, hostLeaves }: PlannedUndo): boolean {
  return hostLeaves || hostFate === "deleted" || hostFate === "gone";
}

/** A host that is going away and does not answer, or whose address another has taken. */
function isDead({ reason }: ConnectError, planned: PlannedUndo): boolean {
  if (!isGoingAway(planned) || reason === "cancelled") return false;
  return reason === "unreachable" || reason === "changed-key" || planned.hostFate === "gone";
}
