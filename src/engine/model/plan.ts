import { formatInstance, type InstanceAddress, type Target } from "../../addresses/address.ts";
import type { ProviderConfigAddress } from "../../addresses/provider.ts";
import type { SourceFile } from "../../diagnostics/range.ts";
import { draftOf } from "../../state/edit.ts";
import type { CheckResult, State } from "../../state/model.ts";
import type { RecordedMember } from "../../state/run-record.ts";
import type { Path, Value } from "../../values/value.ts";
import type { Deferred, EarlierRounds } from "./deferral.ts";
import type { Invocation, InvokeRequest } from "./invocation.ts";
import {
  NO_ORIGIN_TABLE,
  NO_OWNERSHIP,
  type OriginTable,
  type Ownership,
  type PlannedMember,
  type PlannedOn,
} from "./member.ts";

export type Action = "no-op" | "create" | "read" | "update" | "replace" | "delete" | "forget";

/** Named as in Terraform's JSON plans. */
export type ActionReason =
  | "replace_because_tainted"
  | "replace_by_request"
  | "replace_by_triggers"
  | "replace_because_cannot_update"
  | "delete_because_no_resource_config"
  | "delete_because_wrong_repetition"
  | "delete_because_count_index"
  | "delete_because_each_key"
  | "delete_because_enabled_false"
  | "delete_because_no_module"
  | "delete_because_no_move_target"
  | "read_because_config_unknown"
  | "read_because_dependency_pending"
  | "read_because_check_nested";

/** What happens to one object of a resource or data source. */
export interface ResourceChange {
  readonly address: InstanceAddress;
  /** Set when it moved. */
  readonly previousAddress?: InstanceAddress | undefined;
  readonly deposed?: string | undefined;
  readonly provider: ProviderConfigAddress;
  readonly action: Action;
  readonly reason?: ActionReason | undefined;
  /** As configured, inherited from a dependent, or stored. */
  readonly createBeforeDestroy: boolean;
  /** For a replacement under `lifecycle { destroy = false }`: the old object is forgotten. */
  readonly keepOld?: boolean | undefined;
  /** Both carry their sensitive marks, including those from the schema. Null where there is no object. */
  readonly before: Value;
  readonly after: Value;
  readonly replacePaths: readonly Path[];
  readonly private?: Uint8Array | undefined;
  /** What the object keeps if the change fails or touches only marks. */
  readonly beforePrivate?: Uint8Array | undefined;
  readonly beforeIdentity?: Value | undefined;
  readonly afterIdentity?: Value | undefined;
  readonly importing?: { readonly id: string } | { readonly identity: Value } | undefined;
  /** The `resource` block that `-generate-config-out` wrote for it. */
  readonly generatedConfig?: string | undefined;
  /** Its provisioners continue from this one (counting from 0), in place of a replacement. */
  readonly resumeFrom?: number | undefined;
  /** It is replaced for a provisioner that failed, and `-resume` would continue it instead. */
  readonly resumable?: boolean | undefined;
}

/** One block for `-generate-config-out`. It is there also if planning with it failed. */
export interface GeneratedConfig {
  readonly address: InstanceAddress;
  readonly file: SourceFile;
}

/** Undefined text is absent; `hidden` stands for text that is sensitive or was too long to keep. */
export type InputText = string | { readonly hidden: "sensitive" | "long" | "unknown" } | undefined;

export interface InputChange {
  /** Such as "inline", "environment.TOKEN" or `file "/etc/app.conf"`. */
  readonly name: string;
  readonly before: InputText;
  readonly after: InputText;
}

/** How an `expect` block failed. Its texts are masked. */
export interface UnmetExpect {
  /** Such as "exit status 1". */
  readonly problem: string;
  readonly command: string | undefined;
  /** The last that it printed. */
  readonly lines: readonly string[];
  /** The lines are only for `-show-sensitive`. */
  readonly sensitive: boolean;
}

/** What is no longer on a host as a run left it. */
export interface Drift {
  readonly kind: "drift";
  readonly files: readonly { readonly path: string; readonly difference: string }[];
  /** The files whose changed mode or owner the run does not set, and so will leave as it is. */
  readonly unrestored?: readonly string[] | undefined;
  /** The host's copy against ours, for the files that may be shown. */
  readonly diffs?: readonly InputChange[] | undefined;
  readonly unmet?: UnmetExpect | undefined;
}

/** What the plan found of a first run with `adopt = true`. One that "holds" never executes. Apply asks the others again. */
export type Adoption =
  | { readonly kind: "holds"; readonly output: ReadonlyMap<string, string> }
  | { readonly kind: "unmet"; readonly unmet: UnmetExpect }
  | { readonly kind: "untried" };

/** The outputs of one run that its `expect` block has replaced in the prior state. */
export interface ProbedOutputs {
  readonly address: InstanceAddress;
  readonly names: readonly string[];
}

export type RunReason =
  /** `undone` says that an earlier apply undid the run before this one, and ended there. */
  | { readonly kind: "first"; readonly undone?: boolean }
  | { readonly kind: "object-replaced" | "failed" | "interrupted" | "tainted" | "requested" | "always" }
  | { readonly kind: "inputs-changed" | "inputs-unknown" }
  | Drift
  | { readonly kind: "object-deleted" | "key-gone" | "block-gone" | "destroy" }
  /** Its key now has another host, and no key has this one. */
  | { readonly kind: "host-gone" };

/** What a run needs, by origin: addresses of instances and of module instances, and labels of whole blocks. */
export interface RunNeeds {
  readonly instances: readonly string[];
  readonly blocks: readonly string[];
}

/** "gone" is a machine that a refresh did not find. */
export type Fate = "stays" | "deleted" | "forgotten" | "gone";

/** The end of a run that is on record. */
export interface PlannedUndo {
  /** The record's salt, by which it is found wherever it has moved. */
  readonly record: string;
  readonly member: RecordedMember;
  /** False if the record is only dropped. */
  readonly executes: boolean;
  /** Its `destroy` block is skipped, because that has `teardown = false` and the whole group goes. */
  readonly teardown?: boolean | undefined;
  /** False if it depends on an unknown, and is decided at apply. */
  readonly certain: boolean;
  /** Where it executes, masked: "host", "host:port" or "local". */
  readonly host: string;
  /** Set if its commands execute where an `on` says. */
  readonly on?: PlannedOn | undefined;
  /** The same as `hostAddress` gives it. */
  readonly executesOn: string | undefined;
  /** What becomes of that host. Unless it stays, the undo is skipped there if nothing answers. */
  readonly hostFate: Fate;
  /** The run's own host leaves the configuration with no machine being deleted, perhaps because it is dead. */
  readonly hostLeaves: boolean;
  /** A refresh did not find its member's machine. */
  readonly machineGone: boolean;
  readonly removesFiles: boolean;
  /** The files that it then deletes, unless another run uploads them. */
  readonly createdFiles?: readonly string[] | undefined;
  /** Its machine is replaced under `create_before_destroy`, by this apply or an earlier one. */
  readonly hasSuccessor: boolean;
  /** A run that is due would be undone by it, so it must come first. */
  readonly precedesRuns: boolean;
  /** The run that has its key now has the very same undo, so on a shared host this one would undo that run. */
  readonly readsAsSuccessors: boolean;
}

/** What happens to one run of a named provisioner. */
export interface RunChange {
  readonly address: InstanceAddress;
  readonly previousAddress?: InstanceAddress | undefined;
  readonly deposed?: string | undefined;
  readonly type: "local-exec" | "remote-exec" | "file";
  /** "replace" undoes the old run and makes a new one; "may-run" is decided at apply. */
  readonly action: "no-op" | "run" | "may-run" | "replace" | "undo" | "forget";
  readonly reason: RunReason | undefined;
  readonly inputs: readonly InputChange[];
  readonly adoption?: Adoption | undefined;
  /** Whether undoing the old run executes anything, and does not only drop its record. */
  readonly undoes: boolean;
  /** Set when a record ends, or may. A replacement lacks it if a partial plan leaves the old machine in service. */
  readonly undo?: PlannedUndo | undefined;
  /** For a run that the configuration has. */
  readonly needs?: RunNeeds | undefined;
  /** An earlier round of this apply has dealt with it. */
  readonly settled?: boolean | undefined;
  /** It is not known until apply which member the run is for. */
  readonly identityUnknown?: boolean | undefined;
  /** Files that it no longer uploads, and that stay on the host. */
  readonly keptFiles?: readonly string[] | undefined;
  /** Those that `prune` deletes. */
  readonly prunedFiles?: readonly string[] | undefined;
  /** The address of its machine, if it has one. */
  readonly object: string | undefined;
  /** The same for the run that is undone. */
  readonly previousObject?: string | undefined;
  /** "host" or "host:port", or "local", when it is known and not sensitive. */
  readonly host: string | undefined;
  readonly on?: PlannedOn | undefined;
  /** `{ id, output }`, or null where there is no run. */
  readonly before: Value;
  readonly after: Value;
}

export interface OutputChange {
  readonly name: string;
  readonly action: "no-op" | "create" | "update" | "delete";
  /** Marked as a whole when the output is sensitive. */
  readonly before: Value;
  readonly after: Value;
}

/** One sequence of batches. Members are named by the address of their machine, or of their run if they have none. */
export interface RolloutSummary {
  readonly name: string;
  readonly gates: readonly string[];
  /** Which of `last`, `before` and `after` it has. */
  readonly hooks: readonly string[];
  /** The members that an earlier apply left out of service, and whose `after` this one runs. */
  readonly owed: readonly string[];
  readonly soakMs: number;
  readonly maxFailures: number;
  /** New members that go all at once, before the first batch. */
  readonly ahead: readonly string[];
  readonly batches: readonly (readonly string[])[];
  /** The first runs of other blocks on new members, which wait for no batch. */
  readonly unpaced: readonly string[];
  /** The provisioners that may run twice on a member, because they read a peer list. */
  readonly repeated: readonly string[];
}

export interface PlanOptions {
  readonly mode: "normal" | "destroy" | "refresh-only";
  readonly refresh: boolean;
  /** Goes with a false `refresh`: an object is refreshed all the same if it would change. */
  readonly minimalRefresh?: boolean | undefined;
  readonly targets: readonly Target[];
  readonly excludes: readonly Target[];
  readonly replace: readonly InstanceAddress[];
  readonly resume: boolean;
  /** False for `-rollout=false`. */
  readonly rollout: boolean;
  /** A host that cannot be read is an error. */
  readonly requireHosts?: boolean | undefined;
  /** False for `-defer=false`. */
  readonly defer: boolean;
  /** Such a plan only refreshes, and only what the action reads. */
  readonly invoke?: InvokeRequest | undefined;
  /** For the cleanup after a test. */
  readonly ignorePreventDestroy?: boolean;
  /** For the `import` command: an instance's address, and the id of the object to read into it. */
  readonly importing?: { readonly name: string; readonly id: string };
}

export interface Plan {
  readonly options: PlanOptions;
  readonly timestamp: string;
  /** The root variables as given or defaulted, unmarked, without the ephemeral ones. */
  readonly variables: ReadonlyMap<string, Value>;
  /** The state that was read. A saved plan is stale once the lineage or serial differs. */
  readonly previousState: State;
  /** That state after moves, upgrades, imports, refreshes and data source reads. */
  readonly priorState: State;
  /** Sorted by address, no-ops included. A data source is here only if it is read during apply. */
  readonly resources: readonly ResourceChange[];
  readonly runs: readonly RunChange[];
  /** Those of one resource instance are in the order of its triggers. */
  readonly invocations: readonly Invocation[];
  /** By the address of each run and check. Runs that a partial plan leaves out are here if their rollout matters. */
  readonly members: ReadonlyMap<string, PlannedMember>;
  readonly ownership: Ownership;
  readonly origins: OriginTable;
  /** The old objects that a partial plan leaves deposed, by `objectKey`. */
  readonly leftDeposed: readonly string[];
  /** The hashes of the scripts and sources that those runs were planned from, by path. */
  readonly sources: ReadonlyMap<string, string>;
  /** The `verify` instances that apply will run. */
  readonly verifications: readonly InstanceAddress[];
  readonly outputs: readonly OutputChange[];
  /** What refresh found changed ("update"), gone ("delete") or only moved ("no-op"). */
  readonly drift: readonly ResourceChange[];
  readonly probedOutputs?: readonly ProbedOutputs[] | undefined;
  /** The attributes that the changes were worked out from. Drift elsewhere is not shown in a normal plan. */
  readonly relevantAttributes: readonly { readonly address: InstanceAddress; readonly path: Path }[];
  readonly checks: readonly CheckResult[];
  readonly rollouts: readonly RolloutSummary[];
  /** Sorted by address. */
  readonly generated?: readonly GeneratedConfig[] | undefined;
  /** Sentences for the reader, such as which waits were lowered from ready to created. */
  readonly notes: readonly string[];
  /** Which round of its apply this is, counting from 1. */
  readonly round: number;
  /** What is left to later rounds. */
  readonly deferred: readonly Deferred[];
  /** The labels of all deferred nodes of the reference graph, values included. */
  readonly unplanned: readonly string[];
  /** An errored plan is partial: it can be shown, not applied. */
  readonly errored: boolean;
}

/** A plan that has nothing in it yet, and so counts as errored. */
export function emptyPlan(state: State, options: PlanOptions, earlier?: EarlierRounds): Plan {
  return {
    options,
    timestamp: earlier?.timestamp ?? new Date().toISOString().replace(/\.\d+Z$/, "Z"),
    variables: new Map(),
    // A copy, since an apply may go on to edit the given one in place.
    previousState: draftOf(state),
    priorState: state,
    resources: [],
    runs: [],
    invocations: [],
    members: new Map(),
    ownership: NO_OWNERSHIP,
    origins: NO_ORIGIN_TABLE,
    leftDeposed: [],
    sources: new Map(),
    verifications: [],
    outputs: [],
    drift: [],
    relevantAttributes: [],
    checks: [],
    rollouts: [],
    notes: [],
    round: (earlier?.count ?? 0) + 1,
    deferred: [],
    unplanned: [],
    errored: true,
  };
}

/** Tells the objects of one instance apart. */
export function objectKey({ address, deposed }: Pick<ResourceChange, "address" | "deposed">): string {
  return `${formatInstance(address)} ${deposed ?? ""}`;
}

/** How a run's `expect` block failed while planning, if it did. */
export function unmetExpect({ reason, adoption }: RunChange): UnmetExpect | undefined {
  if (adoption?.kind === "unmet") return adoption.unmet;
  return reason?.kind === "drift" ? reason.unmet : undefined;
}

/** Whether the old object outlives the creation of what follows it. */
export function deletesLate(change: ResourceChange): boolean {
  return change.createBeforeDestroy || change.deposed !== undefined;
}

/** Whether the instance itself is deleted, with no successor. */
export function deletesForGood({ action, deposed }: ResourceChange): boolean {
  return action === "delete" && deposed === undefined;
}

export function isPartial({ targets, excludes }: Pick<PlanOptions, "targets" | "excludes">): boolean {
  return targets.length + excludes.length > 0;
}

/** Whether no further round has to follow. */
export function isComplete({ deferred, unplanned }: Plan): boolean {
  return deferred.length + unplanned.length === 0;
}

/** Whether it is the only round of its apply, and so has every check. */
export function isOnlyRound(plan: Plan): boolean {
  return plan.round === 1 && isComplete(plan);
}

/** The drift that the machine formats list. A mere move counts only in a refresh-only plan. */
export function reportedDrift({ drift, options }: Plan): ResourceChange[] {
  return drift.filter(({ action }) => action !== "no-op" || options.mode === "refresh-only");
}

/** Whether there is anything to approve. Checks alone never make it so. */
export function hasChanges(plan: Plan): boolean {
  if (plan.rollouts.some(({ owed }) => owed.length > 0)) return true;
  if (plan.invocations.length > 0 || plan.outputs.some((change) => change.action !== "no-op")) return true;
  if (plan.options.mode === "refresh-only")
    return plan.drift.some((change) => change.action !== "no-op") || (plan.probedOutputs ?? []).length > 0;
  return (
    plan.resources.some(
      (change) =>
        change.action !== "no-op" || change.previousAddress || change.importing || change.resumeFrom !== undefined,
    ) || plan.runs.some((change) => change.action !== "no-op" || change.previousAddress)
  );
}
