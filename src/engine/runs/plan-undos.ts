import { formatInstance, formatStatic } from "../../addresses/address.ts";
import type { BlockNode } from "../../config/graph/model.ts";
import type { StoredInstance } from "../../state/model.ts";
import { hostAddress, type RecordedMember, type RunRecord } from "../../state/run-record.ts";
import { parseInstanceAddress } from "../../syntax/addresses.ts";
import type { Planning } from "../dependencies/planning.ts";
import { removalOf } from "../dependencies/removals.ts";
import { isCovered } from "../dependencies/targets.ts";
import { hostLabel } from "../hosts/connection.ts";
import type { LocalFiles } from "../hosts/local-files.ts";
import { type Fate, objectKey, type PlannedUndo, type RunChange, type RunReason } from "../model/plan.ts";
import { filesToUndo, hasUndoWork } from "./decision.ts";
import type { Fates } from "./fate.ts";
import { type FoundRecord, type Match, mayMove, type RecordFinder } from "./record-finder.ts";
import { noRunValue, runValue } from "./run-value.ts";
import { isIdentityUnknown } from "./same-member.ts";
import type { RunSpec } from "./spec.ts";
import { renderUndo } from "./undo-spec.ts";
import type { ChosenRun } from "./wanted.ts";

/** What the configuration now wants of one block. */
interface WantedBlock {
  readonly node: BlockNode;
  readonly hosts: ReadonlySet<string | undefined>;
  /** A record whose key is gone may turn out to be that of a run whose member is not known yet. */
  readonly mayTakeOver: boolean;
}

/** Plans the end of each record that no run keeps. */
export class UndoPlanner {
  /** Machines that a partial plan replaces under `create_before_destroy` without all of their runs. */
  readonly stillServing = new Set<string>();
  private readonly blocks = new Map<string, WantedBlock>();
  private readonly runs = new Map<string, { readonly run: ChosenRun; readonly match: Match | undefined }>();
  private readonly byIdentity = new Map<string, RecordedMember>();
  /** The own hosts, or else the names, of the members that lack a run which this plan leaves out. */
  private readonly leftOut = new Set<string>();
  /** The machines whose deposed objects this plan deletes. */
  private deposing: ReadonlySet<string> | undefined;
  private readonly namedHosts = new Set<string | undefined>();
  /** The own hosts of the runs that are due. */
  private readonly dueHosts = new Set<string>();
  /** The names of the members that have a run due. */
  private readonly dueMembers = new Set<string>();

  constructor(
    private readonly planning: Planning,
    private readonly fates: Fates,
    private readonly records: RecordFinder,
    private readonly files: LocalFiles,
  ) {}

  note(node: BlockNode, runs: readonly ChosenRun[], matches: ReadonlyMap<unknown, Match>): void {
    const mayTakeOver = runs.some((run) => {
      const match = matches.get(run);
      return run.chosen && (match ? match.same !== false : mayMove(run)) && isIdentityUnknown(run, this.fates);
    });
    this.blocks.set(node.label, { node, hosts: new Set(runs.map(({ host }) => host)), mayTakeOver });
    for (const run of runs) {
      this.runs.set(run.block.instanceId(run.key), { run, match: matches.get(run) });
      this.namedHosts.add(run.host);
      if (!run.chosen && !matches.has(run)) this.leftOut.add(run.host ?? run.member.name);
      if (run.identity !== undefined && run.machine === undefined) this.byIdentity.set(run.identity, run.member);
    }
  }

  /** Call it once every resource and run is planned. `chosen` says which records the plan may touch of its own accord. */
  plan(chosen: (instance: StoredInstance) => boolean): void {
    const { deferrals, draft } = this.planning;
    for (const { action, address } of draft.runs) {
      const member = action === "no-op" ? undefined : draft.members.get(formatInstance(address));
      if (member) this.dueMembers.add(member.name);
      if (member?.host !== undefined) this.dueHosts.add(member.host);
    }
    this.findStillServing();
    for (const [index, change] of draft.runs.entries()) draft.runs[index] = this.withUndo(change);
    for (const instance of [...draft.instances.values()]) {
      if (instance.address.mode !== "provisioner" || deferrals.keeperOf(instance)) continue;
      const wanted = this.runs.get(formatInstance(instance.address));
      for (const found of this.records.at(instance.address)) {
        const isKept = found.deposed === undefined && wanted && (wanted.run.chosen || wanted.match?.same !== false);
        if (!isKept && !deferrals.decisions.postponed.has(found.record.salt)) this.planEnd(found, chosen(instance));
      }
    }
    this.letHostsLeave();
  }

  /**
   * A host that leaves one block's list has left those that are gone altogether, too. So has one whose record an earlier
   * plan set aside for another host's.
   */
  private letHostsLeave(): void {
    const { runs } = this.planning.draft;
    const leaves = ({ deposed, reason, undo }: RunChange): boolean =>
      (undo?.hostLeaves && undo.certain) || (reason?.kind === "block-gone" && deposed !== undefined);
    const leaving = new Set(runs.filter(leaves).flatMap(({ undo }) => undo?.member.host ?? []));
    for (const host of this.shiftedOut()) leaving.add(host);
    for (const host of this.namedHosts) leaving.delete(host ?? "");
    for (const [index, change] of runs.entries()) {
      const { undo, reason } = change;
      if (undo && reason?.kind === "block-gone" && leaving.has(undo.executesOn ?? ""))
        runs[index] = { ...change, undo: { ...undo, hostLeaves: true } };
    }
  }

  /** The hosts of records that end, where their resource now stands for the host of another such record. */
  private shiftedOut(): string[] {
    const { members, runs } = this.planning.draft;
    const ended = runs.flatMap(({ undo }) => (undo?.member.followsMachine ? undo.member : []));
    const former = new Set(ended.flatMap(({ host }) => host ?? []));
    const present = new Map<string | undefined, string>();
    for (const { machine, host } of former.size > 1 ? members.values() : [])
      if (host !== undefined && former.has(host)) present.set(machine, host);
    return ended.flatMap(({ machine, host }) => (present.has(machine) && present.get(machine) !== host && host) || []);
  }

  /** A machine's old object serves until every run of its successor has passed, also those that are left out now. */
  private findStillServing(): void {
    const { deferrals, draft } = this.planning;
    const { postponed } = deferrals.decisions;
    for (const [id, change] of postponed.size > 0 ? draft.changes : [])
      if (postponed.has(objectKey(change))) this.stillServing.add(id);
    for (const { run, match } of this.runs.values()) {
      const { machine } = run;
      if (run.chosen || machine === undefined || (match?.same && match.found.record.status === "done")) continue;
      const change = draft.changes.get(machine);
      const isDeposed = (draft.instances.get(machine)?.deposed.size ?? 0) > 0;
      if (isDeposed || (change?.action === "replace" && change.createBeforeDestroy)) this.stillServing.add(machine);
    }
  }

  /** Adds to a run the undo of the record that it replaces, or may replace. */
  private withUndo(change: RunChange): RunChange {
    const { run, match } = this.runs.get(formatInstance(change.address)) ?? {};
    if (!run || !match || match.same === true) return change;
    const { found } = match;
    // A record of format 1 does not know the machine behind its host. The run that has its key does.
    const { machine, hostMachine } = run.member;
    const member =
      found.member.guessed && !found.machine && machine
        ? { ...found.member, name: machine, machine, hostMachine }
        : found.member;
    const undo = this.undoOf({ ...found, address: change.address }, member, match.same === false, true);
    if (this.waitsForLeftOutRuns(undo)) return change;
    return { ...change, undo, undoes: undo.certain && undo.executes, previousObject: member.machine };
  }

  private planEnd(found: FoundRecord, chosen: boolean): void {
    const { draft, options, session } = this.planning;
    const { address, deposed, member, record } = found;
    const label = formatStatic(address);
    const declared = session.graph.blocks.has(label);
    const { fate, onDeposed } = this.fates.ofRecord(record, deposed !== undefined);
    const mayBeTaken = this.blocks.get(label)?.mayTakeOver && fate === "stays" && deposed === undefined;
    const undo = this.undoOf(found, this.atPresentAddress(found), !mayBeTaken, deposed !== undefined);
    // However narrow the plan, a machine is not deleted with its runs still on it, and no undo is left to follow a run.
    const isUnwanted = deposed !== undefined || !declared || this.blocks.has(label);
    const isMadeAgain = fate === "gone" && draft.changes.get(found.machine ?? "")?.action === "create";
    // A block that is gone may have been renamed, and its undo on a control host would then undo the new run.
    const precedes = undo.precedesRuns || (!declared && fate === "stays" && this.dueMembers.has(undo.member.name));
    // With nothing to undo, that record is all that tells a later apply that the member is in service.
    const mayWait = !declared && !undo.executes;
    const isForced =
      (onDeposed
        ? this.losesDeposed(found)
        : (fate === "deleted" || fate === "forgotten" || isMadeAgain) && this.goesWithMachine(found)) ||
      (precedes && isUnwanted && !mayWait && isCovered({ targets: [], excludes: options.excludes }, address));
    // The block may have been renamed, and then its member would be left with neither the old run nor the new.
    const isExcluded =
      this.isMachineExcluded(member) ||
      (!declared && options.excludes.length > 0 && this.leftOut.has(member.host ?? member.name));
    if ((!isForced && (!chosen || isExcluded)) || this.waitsForLeftOutRuns(undo)) return;
    const forget =
      fate === "forgotten" ||
      (!declared && removalOf(session.context.configuration.root, address)?.removed.destroy === false);
    draft.addRun({
      address,
      deposed,
      type: record.type,
      action: forget ? "forget" : "undo",
      reason: reasonToUndo(options.mode === "destroy", fate, declared, deposed !== undefined && !member.machine),
      inputs: [],
      undo: forget ? { ...undo, executes: false, certain: true } : undo,
      undoes: !forget && undo.executes,
      object: undefined,
      previousObject: member.machine,
      host: session.secrets.mask(record.host ? hostLabel(record.host) : "local"),
      before: runValue(record),
      after: noRunValue(),
    });
  }

  /** The record's member, at the address that another block now has for the same `id`. */
  private atPresentAddress({ member, identity, machine }: FoundRecord): RecordedMember {
    const present = machine === undefined && identity !== undefined ? this.byIdentity.get(identity) : undefined;
    if (!present || (member.host !== undefined && this.namedHosts.has(member.host))) return member;
    return { ...member, name: present.name, pacedWith: undefined, host: present.host ?? member.host };
  }

  /** A run that is known by its host alone stays unless the configuration says otherwise. */
  private goesWithMachine({ address, member, machine }: FoundRecord): boolean {
    const label = formatStatic(address);
    const isJudged = this.blocks.has(label) || !this.planning.session.graph.blocks.has(label);
    return member.followsMachine || isJudged || !this.fates.isReplaced(machine);
  }

  private losesDeposed({ machine }: FoundRecord): boolean {
    const { resources } = this.planning.draft;
    this.deposing ??= new Set(resources.flatMap(({ address, deposed }) => (deposed ? formatInstance(address) : [])));
    return this.deposing.has(machine ?? "");
  }

  private isMachineExcluded({ machine }: RecordedMember): boolean {
    const { excludes, mode } = this.planning.options;
    const address = machine && excludes.length > 0 && mode === "normal" ? parseInstanceAddress(machine) : undefined;
    return address !== undefined && !isCovered({ targets: [], excludes }, address);
  }

  private waitsForLeftOutRuns({ hasSuccessor, member, precedesRuns }: PlannedUndo): boolean {
    return hasSuccessor && !precedesRuns && this.stillServing.has(member.machine ?? "");
  }

  /** `displaced` says that another run has its key. */
  private undoOf(found: FoundRecord, member: RecordedMember, certain: boolean, displaced: boolean): PlannedUndo {
    const { address, deposed, record } = found;
    const { fate, hasSuccessor, outlived } = this.fates.ofRecord(record, deposed !== undefined, member.machine);
    const executesOn = record.host && hostAddress(record.host);
    const onMachine = member.hostMachine !== undefined && member.hostMachine === member.machine;
    const hostFate = onMachine ? fate : this.fates.ofMachine(member.hostMachine);
    const { machine, followsMachine } = member;
    const isOutlived =
      outlived ||
      (displaced &&
        certain &&
        followsMachine &&
        fate === "stays" &&
        record.identity !== undefined &&
        !this.fates.hasId(machine ?? "", record.identity));
    const block = this.blocks.get(formatStatic(address));
    const leavesList = displaced || block?.node.attachment?.kind === "objects";
    const hasLeft = member.host !== undefined && member.host === executesOn && block?.hosts.has(member.host) === false;
    const removesFiles = record.delegate
      ? this.fates.ofMachine(record.delegate.object) === "stays"
      : fate === "stays" && hostFate === "stays";
    const isHere = !record.host || (record.undo?.kind === "command" && record.type !== "file");
    return {
      record: record.salt,
      member,
      executes: fate !== "forgotten" && hasUndoWork(record, removesFiles),
      certain,
      host: isHere ? "local" : this.planning.session.secrets.mask(hostLabel(record.host)),
      executesOn,
      hostFate,
      hostLeaves:
        (onMachine && isOutlived) || (hasLeft && leavesList && (displaced || !member.machine) && fate === "stays"),
      machineGone: fate === "gone",
      removesFiles,
      createdFiles: removesFiles ? filesToUndo(record) : undefined,
      hasSuccessor,
      precedesRuns:
        (member.host !== undefined && this.dueHosts.has(member.host)) ||
        (hasSuccessor && this.undoesSuccessor(formatInstance(address), record)),
      readsAsSuccessors: displaced && this.hasSameUndo(this.runs.get(formatInstance(address))?.run.spec, record),
    };
  }

  /**
   * Whether a new machine's run executes where the old one's did, and would be undone along with it. On a control
   * host that is so if the two undos read the same, as `member remove ${each.key}` does.
   */
  private undoesSuccessor(id: string, record: RunRecord): boolean {
    const { host } = record;
    const { run, match } = this.runs.get(id) ?? {};
    const { spec } = run ?? {};
    if (!run?.chosen || !spec || (match?.same === true && match.found.record.status === "done")) return false;
    if (record.undo?.on) return this.hasSameUndo(spec, record);
    if (!host) return false;
    const isHere = host.type === "local" && spec.connection?.text("type") === "local";
    if (spec.config.provisionerType === "local-exec" || run.member.executesOn !== hostAddress(host)) return false;
    if (run.member.executesOn === undefined && !isHere) return false;
    return !spec.config.connection || this.hasSameUndo(spec, record);
  }

  private hasSameUndo(spec: RunSpec | undefined, { undo }: RunRecord): boolean {
    const next = spec?.undo?.value.whollyKnown
      ? renderUndo(spec.config, spec.undo, spec.given, this.files, this.planning.session.secrets)
      : undefined;
    const text = (rendered: RunRecord["undo"]): string =>
      JSON.stringify([rendered?.commands, [...(rendered?.environment ?? [])].sort()]);
    return next !== undefined && !("missing" in next) && text(next) === text(undo);
  }
}

function reasonToUndo(destroying: boolean, fate: Fate, declared: boolean, hostLeft: boolean): RunReason {
  if (destroying) return { kind: "destroy" };
  if (fate !== "stays") return { kind: "object-deleted" };
  if (!declared) return { kind: "block-gone" };
  return { kind: hostLeft ? "host-gone" : "key-gone" };
}
