import { formatInstance, formatStatic, type InstanceAddress } from "../../addresses/address.ts";
import type { BlockNode } from "../../config/graph/model.ts";
import type { State } from "../../state/model.ts";
import { decodeRun } from "../../state/run-codec.ts";
import { uploadHost } from "../../state/run-record.ts";
import type { Planning } from "../dependencies/planning.ts";
import type { BlockInstance } from "../evaluate/block-instance.ts";
import { isStandIn } from "../hosts/forecast.ts";
import { LocalFiles } from "../hosts/local-files.ts";
import { decideRun } from "./decision.ts";
import { Fates } from "./fate.ts";
import { FileClaims } from "./file-claims.ts";
import { spareHandedOver } from "./handed-over.ts";
import { compareInputs } from "./inputs.ts";
import { Inspector, NO_FINDINGS } from "./inspection.ts";
import { leftFiles } from "./left-files.ts";
import { UndoPlanner } from "./plan-undos.ts";
import { refreshOutputs, storeProbed } from "./probed-outputs.ts";
import { type Match, RecordFinder } from "./record-finder.ts";
import { everSucceeded, noRunValue, pendingRunValue, runValue } from "./run-value.ts";
import { isIdentityUnknown } from "./same-member.ts";
import { Sources } from "./sources.ts";
import { plannedHost } from "./spec.ts";
import { spareTeardowns } from "./teardown.ts";
import { type ChosenRun, WantedRuns } from "./wanted.ts";
import { warnOfOnce, warnOfUnnoticedChange } from "./warnings.ts";

/** Plans the runs of named provisioners. */
export class RunPlanner {
  readonly sources: Sources;
  readonly wanted: WantedRuns;
  readonly undos: UndoPlanner;
  readonly inspector: Inspector;
  private readonly fates: Fates;
  private readonly records: RecordFinder;
  private readonly files: LocalFiles;
  private readonly all: ChosenRun[] = [];
  /** The labels of the blocks whose runs are in `all`. */
  private readonly evaluated = new Set<string>();
  private readonly claims = new FileClaims();

  constructor(
    private readonly planning: Planning,
    state: State,
  ) {
    const { draft, session } = planning;
    const files = new LocalFiles(session.context.files);
    this.sources = new Sources(session.diagnostics);
    this.fates = new Fates(planning);
    this.records = new RecordFinder(draft, session.graph, this.fates);
    this.wanted = new WantedRuns(planning, files);
    this.undos = new UndoPlanner(planning, this.fates, this.records, files);
    this.files = files;
    this.inspector = new Inspector(planning, files, state);
    for (const { address, current } of draft.instances.values()) {
      if (address.mode === "provisioner" && current) this.claims.note(decodeRun(current, address));
    }
  }

  /** Takes all instances of one block, across the instances of its module. */
  async plan(node: BlockNode, blocks: readonly BlockInstance[]): Promise<boolean> {
    const runs = await this.wanted.of(node, blocks);
    if (!runs) return false;
    const matches = this.records.match(node.label, runs);
    this.undos.note(node, runs, matches);
    for (const run of runs) this.all.push(run);
    this.evaluated.add(node.label);
    await Promise.all(runs.filter(({ chosen }) => chosen).map((run) => this.planRun(run, matches.get(run))));
    return true;
  }

  /** For a plan that only refreshes. */
  async refresh(node: BlockNode): Promise<void> {
    if (node.config.mode === "provisioner" && node.config.expect)
      await refreshOutputs(this.planning, this.inspector, this.files, node);
  }

  /**
   * Finds the members and records of the blocks that a partial plan leaves out, where that decides what is undone or
   * paced. Call it once every resource is planned.
   */
  async matchLeftOut(): Promise<void> {
    const { draft, selection, session } = this.planning;
    const hosts = new Set(Array.from(draft.members.values(), ({ host }) => host));
    const isChanging = (machine: string | undefined): boolean =>
      this.fates.ofMachine(machine) !== "stays" || (draft.instances.get(machine ?? "")?.deposed.size ?? 0) > 0;
    // Any block may be new to a machine that is replaced, and so have no record that tells of it.
    const isAnyReplaced =
      draft.resources.some(({ action }) => action === "replace") ||
      [...draft.instances.values()].some(({ address, deposed }) => address.mode === "managed" && deposed.size > 0);
    for (const node of session.graph.blocks.values()) {
      if (node.config.mode !== "provisioner" || selection.has(node) || this.planning.deferrals.has(node)) continue;
      const isTouched = this.records
        .ofBlock(node.label)
        .some(({ machine, host }) => isChanging(machine) || (host && hosts.has(host)));
      const runs =
        isTouched || isAnyReplaced || node.config.rollout || this.records.hasStrays
          ? await this.wanted.leftOut(node)
          : undefined;
      if (runs) this.undos.note(node, runs, this.records.match(node.label, runs));
    }
  }

  /** Call it once every run is planned. */
  settlePruning(): void {
    const { runs, members } = this.planning.draft;
    spareHandedOver(runs, this.all, members);
  }

  /** Call it once every undo is planned. */
  settleTeardown(): void {
    const { draft, options, session } = this.planning;
    const isWanted = (address: InstanceAddress): boolean =>
      options.mode !== "destroy" &&
      session.graph.blocks.has(formatStatic(address)) &&
      !this.evaluated.has(formatStatic(address));
    const wanted = this.all.map(({ block, key }) => block.instance(key));
    spareTeardowns(draft, session.graph, { wanted, mayBeWanted: isWanted });
  }

  private async planRun(run: ChosenRun, match: Match | undefined): Promise<void> {
    const { draft } = this.planning;
    const { block, key, spec, member } = run;
    const address = block.instance(key);
    const id = block.instanceId(key);
    const { found, same = true } = match ?? {};
    const record = found?.record;
    const earlier = everSucceeded(record) ? record : undefined;
    const { changes, differs } = compareInputs(same ? earlier : undefined, spec.inputs);
    const isClaimed = (path: string): boolean =>
      this.claims.others(record && uploadHost(record), path, record?.salt ?? "").length > 0;
    const { kept, pruned } = leftFiles(same ? record : undefined, spec, isClaimed);
    const settled = this.planning.deferrals.isSettled(block.node) && record?.status === "done" && same === true;
    let decision = decideRun({
      settled,
      record,
      sameMember: same,
      differs: pruned.length > 0 || differs,
      tainted: found?.stored.tainted ?? false,
      requested: this.isRequested(address),
      when: spec.config.when,
      // A real machine that takes over an address does not take over what was installed there.
      otherMachine: match?.shifted === true && run.machineAddress !== undefined && !isStandIn(run.machineAddress),
    });
    const isIdle = !settled && (decision.action === "no-op" || decision.action === "may-run");
    const { drift, output } = record && isIdle ? await this.inspector.inspect(run, record) : NO_FINDINGS;
    if (record && same === true && !settled) await this.inspector.requireHost(run, record);
    const refreshed = record && output && storeProbed(this.planning, run, record, output);
    const adoption = record || this.isRequested(address) ? undefined : await this.inspector.adoption(run);
    const isDoneOnce = isIdle && spec.config.when === "once";
    if (isDoneOnce) warnOfOnce(this.planning.session, run, changes, drift);
    else if (drift) decision = { action: "run", reason: drift };
    if (decision.action !== "no-op") this.sources.note(spec, run.setting);
    else if (record) warnOfUnnoticedChange(this.planning.session, run, record, this.fates);
    const after =
      record && decision.action === "no-op"
        ? runValue(refreshed ?? record, spec.sensitive)
        : pendingRunValue(spec.sensitive, adoption?.kind === "holds" ? adoption.output : undefined);
    const moved = found && formatInstance(found.address) !== id ? found.address : undefined;
    draft.addRun({
      ...decision,
      address,
      previousAddress: (moved && draft.origins.get(formatInstance(moved))) ?? moved ?? draft.origins.get(id),
      type: spec.config.provisionerType,
      inputs: isDoneOnce || settled ? [] : changes,
      adoption,
      undoes: false,
      needs: run.needs,
      settled: settled || undefined,
      identityUnknown: (same !== false && isIdentityUnknown(run, this.fates)) || undefined,
      keptFiles: kept.length > 0 && !isDoneOnce ? kept : undefined,
      prunedFiles: pruned.length > 0 && !isDoneOnce ? pruned : undefined,
      object: member.machine,
      host: plannedHost(spec, this.planning.session.secrets),
      before: earlier ? runValue(refreshed ?? earlier, earlier.sensitive || spec.sensitive) : noRunValue(),
      after,
    });
    block.set(key, after);
  }

  /** `-replace` of a whole block means each of its runs. */
  private isRequested(address: InstanceAddress): boolean {
    const { requested } = this.planning.draft;
    return requested.has(formatInstance(address)) || requested.has(formatInstance({ ...address, key: undefined }));
  }
}
