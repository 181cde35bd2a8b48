import { formatBlock, formatInstance, formatStatic, type InstanceAddress } from "../../addresses/address.ts";
import { warning } from "../../diagnostics/diagnostic.ts";
import type { StoredInstance, StoredObject } from "../../state/model.ts";
import { decodeRun } from "../../state/run-codec.ts";
import type { RunRecord } from "../../state/run-record.ts";
import type { Planning } from "../dependencies/planning.ts";
import { removalOf } from "../dependencies/removals.ts";
import type { BlockInstance } from "../evaluate/block-instance.ts";
import { connectionFrom, hostLabel } from "../hosts/connection.ts";
import { LocalFiles } from "../hosts/local-files.ts";
import { recordedConnection } from "../hosts/recorded-connection.ts";
import { type Identity, idOf } from "../model/object-id.ts";
import type { RunReason } from "../model/plan.ts";
import { decideRun, hasUndoWork, type RunDecision } from "./decision.ts";
import { DriftReader } from "./drift.ts";
import { compareInputs } from "./inputs.ts";
import { type Fate, Machines } from "./machines.ts";
import { plannedFiles } from "./planned-files.ts";
import { type FoundRecord, RecordFinder, tokenOf, type WantedRun } from "./record-finder.ts";
import { everSucceeded, noRunValue, pendingRunValue, runValue } from "./run-value.ts";
import { Sources } from "./sources.ts";
import { evaluateRun, type RunSpec, type SpecSetting } from "./spec.ts";

/** Plans the runs of named provisioners, and the undoing of those that go away. */
export class RunPlanner {
  readonly sources: Sources;
  private readonly files: LocalFiles;
  private readonly machines: Machines;
  private readonly records: RecordFinder;
  private readonly drift: DriftReader;
  private readonly wanted = new Set<string>();
  /** For each block over objects that are no resources: the identities that it now has. */
  private readonly identities = new Map<string, Set<Identity>>();

  constructor(private readonly planning: Planning) {
    const { draft, session } = planning;
    this.files = new LocalFiles(session.context.files);
    this.sources = new Sources(session.diagnostics);
    this.machines = new Machines(draft);
    this.records = new RecordFinder(planning);
    this.drift = new DriftReader(session, draft.instances.values());
  }

  /** Takes all instances of one block, across the instances of its module. */
  async plan(blocks: readonly BlockInstance[]): Promise<boolean> {
    const { evaluator, selection, session } = this.planning;
    if (!blocks[0]) return true;
    const settingFor = plannedFiles(this.planning, blocks[0].node, this.files);
    const decisions: Promise<void>[] = [];
    let passed = true;
    for (const block of blocks) {
      const wanted: WantedRun[] = [];
      for (const member of block.expansion().members.values()) {
        // A run that is left out only has to find its record, and may refer to what is left out with it.
        const included = selection.includes(block.instance(member.key), block.node);
        const diagnostics = included ? session.diagnostics : [];
        const spec = await evaluator.run(diagnostics, (own) => evaluateRun(block, member, settingFor(member), own));
        if (spec) wanted.push({ key: member.key, token: tokenOf(spec), spec });
        else if (included) passed = false;
      }
      if (!passed) break;
      if (block.node.attachment?.kind === "objects")
        this.identities.set(block.id, new Set(wanted.map(({ spec }) => spec.identity)));
      const pairs = this.records.match(block, wanted);
      for (const run of wanted) {
        if (selection.includes(block.instance(run.key), block.node))
          decisions.push(this.planRun(block, run, pairs.get(run), settingFor(block.member(run.key))));
      }
    }
    await Promise.all(decisions);
    return passed;
  }

  /** Call it once every resource is planned. `chosen` says which records the plan may touch of its own accord. */
  planUndos(chosen: (instance: StoredInstance) => boolean): void {
    const { draft } = this.planning;
    for (const instance of draft.instances.values()) {
      const { address, current, deposed } = instance;
      if (address.mode !== "provisioner") continue;
      if (current && !this.wanted.has(formatInstance(address)))
        this.planUndo(address, current, undefined, chosen(instance));
      for (const [key, object] of deposed) this.planUndo(address, object, key, chosen(instance));
    }
  }

  private async planRun(
    block: BlockInstance,
    { key, spec }: WantedRun,
    found: FoundRecord | undefined,
    setting: SpecSetting,
  ): Promise<void> {
    const { draft } = this.planning;
    const address = block.instance(key);
    const id = block.instanceId(key);
    this.wanted.add(id);
    const record = found?.record;
    const machine = found && this.machines.of(found.record, found.stored.dependencies);
    const sameObject = record ? this.sameObject(record, spec, machine) : true;
    const earlier = everSucceeded(record) ? record : undefined;
    const { changes, differs } = compareInputs(sameObject ? earlier : undefined, spec.inputs);
    const facts = {
      tainted: found?.stored.tainted ?? false,
      requested: this.isRequested(address),
      always: spec.config.always,
    };
    let decision = decideRun({ record, sameObject, differs, ...facts });
    if (record && (decision.action === "no-op" || decision.action === "may-run")) {
      decision = (await this.drifted(address, record, spec)) ?? decision;
    }
    const host = this.hostOf(spec);
    if (decision.action !== "no-op") this.sources.note(spec, setting);
    else if (record && host !== undefined) this.warnOfOtherHost(id, record, spec);
    const fate = this.machines.fate(machine);
    const replaces = record !== undefined && decision.action === "replace";
    const after =
      record && decision.action === "no-op" ? runValue(record, spec.sensitive) : pendingRunValue(spec.sensitive);
    const moved = found && formatInstance(found.address) !== id ? found.address : undefined;
    draft.addRun({
      ...decision,
      address,
      previousAddress: (moved && draft.origins.get(formatInstance(moved))) ?? moved ?? draft.origins.get(id),
      type: spec.config.provisionerType,
      inputs: changes,
      undoes: replaces && fate !== "forgotten" && hasUndoWork(record, fate === "stays"),
      object: spec.object ?? (replaces && fate === "stays" ? undefined : machine),
      previousObject: replaces ? machine : undefined,
      objectGone: replaces && machine === undefined,
      host,
      before: earlier ? runValue(earlier, earlier.sensitive || spec.sensitive) : noRunValue(),
      after,
    });
    block.set(key, after);
  }

  /** An update in place is no reason to run, but a list of hosts that has shifted looks just like one. */
  private warnOfOtherHost(id: string, { host }: RunRecord, { config, connection }: RunSpec): void {
    const { diagnostics, secrets } = this.planning.session;
    const now = connection?.text("host");
    if (host?.type !== "ssh" || now === undefined || now === host.host) return;
    const detail =
      `It ran on ${host.host}, and its connection now leads to ${now}. That is taken for a new address of the same ` +
      "machine, so nothing is run or undone. If it is another machine, replace its resource with triggers_replace or -replace.";
    diagnostics.push(warning(`The host of ${id} has changed`, secrets.mask(detail), config.range));
  }

  /** `-replace` of a whole block means each of its runs. */
  private isRequested(address: InstanceAddress): boolean {
    const { requested } = this.planning.draft;
    return requested.has(formatInstance(address)) || requested.has(formatInstance({ ...address, key: undefined }));
  }

  private sameObject(record: RunRecord, spec: RunSpec, machine: string | undefined): boolean | "maybe" {
    const { identity, object } = spec;
    if (object === undefined) {
      if (typeof identity !== "object")
        return identity === record.identity || identity === undefined || record.identity === undefined;
      return this.machines.fate(machine) === "stays" ? "maybe" : false;
    }
    if (this.machines.fate(object) !== "stays") return false;
    // An id that changes in an update is no reason, so it is compared with the one from before the plan.
    const { draft } = this.planning;
    const before = this.planning.session.storedValue(
      draft.changes.has(object) ? undefined : draft.instances.get(object),
    );
    const id = idOf(draft.changes.get(object)?.before ?? before);
    return record.object === object
      ? record.identity === id || this.wasRefreshed(object, record)
      : record.identity === id && id !== undefined;
  }

  private wasRefreshed(object: string, record: RunRecord): boolean {
    return this.planning.draft.drift.some(
      (change) => idOf(change.before) === record.identity && formatInstance(change.address) === object,
    );
  }

  private async drifted(address: InstanceAddress, record: RunRecord, spec: RunSpec): Promise<RunDecision | undefined> {
    const { draft, evaluator, options, session } = this.planning;
    if (!options.refresh) return undefined;
    const untracked = new Set(spec.uploads.filter((upload) => !upload.tracked).map((upload) => upload.destination));
    const tracked = new Set(record.files.map((file) => file.path).filter((path) => !untracked.has(path)));
    const files = await this.drift.drifted(address, record, tracked, async (host) =>
      spec.connection?.value.whollyKnown
        ? connectionFrom(spec.connection, session.secrets)
        : recordedConnection(
            evaluator,
            session.secrets,
            address,
            record,
            host,
            draft.changes.get(record.object ?? "")?.before,
          ),
    );
    return files.length > 0 ? { action: "run", reason: { kind: "drift", files } } : undefined;
  }

  private hostOf({ config, connection }: RunSpec): string | undefined {
    if (config.provisionerType === "local-exec" || !connection) return "local";
    const parts = ["type", "host", "port"].map((name) => connection.get(name));
    if (parts.some((part) => part.kind === "unknown" || part.marks)) return undefined;
    return hostLabel(connectionFrom(connection, this.planning.session.secrets));
  }

  private planUndo(address: InstanceAddress, stored: StoredObject, deposed: string | undefined, chosen: boolean): void {
    const { draft, options, session } = this.planning;
    const record = decodeRun(stored, address);
    const machine = this.machines.of(record, stored.dependencies);
    const withDeposedMachine = deposed !== undefined && (draft.instances.get(machine ?? "")?.deposed.size ?? 0) > 0;
    const fate = withDeposedMachine ? "deleted" : this.machines.fate(machine);
    // However narrow the plan, a machine is not deleted with its runs still on it.
    if (!chosen && (withDeposedMachine || (fate !== "deleted" && fate !== "forgotten"))) return;
    const declared = session.graph.blocks.has(formatStatic(address));
    const forget =
      fate === "forgotten" ||
      (!declared && removalOf(session.context.configuration.root, address)?.removed.destroy === false);
    draft.addRun({
      address,
      deposed,
      type: record.type,
      action: forget ? "forget" : "undo",
      reason: reasonToUndo(options.mode === "destroy", fate, declared),
      inputs: [],
      undoes: !forget && hasUndoWork(record, fate === "stays"),
      object: undefined,
      previousObject: machine,
      objectGone: machine === undefined && this.identities.get(formatBlock(address))?.has(record.identity) === false,
      host: session.secrets.mask(record.host ? hostLabel(record.host) : "local"),
      before: runValue(record),
      after: noRunValue(),
    });
  }
}

function reasonToUndo(destroying: boolean, fate: Fate, declared: boolean): RunReason {
  if (destroying) return { kind: "destroy" };
  if (fate !== "stays") return { kind: "object-deleted" };
  return { kind: declared ? "key-gone" : "block-gone" };
}
