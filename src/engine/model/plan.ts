import type { InstanceAddress, Target } from "../../addresses/address.ts";
import type { ProviderConfigAddress } from "../../addresses/provider.ts";
import type { CheckResult, State } from "../../state/model.ts";
import type { Path, Value } from "../../values/value.ts";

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
  /** Its provisioners continue from this one (counting from 0), in place of a replacement. */
  readonly resumeFrom?: number | undefined;
  /** It is replaced for a provisioner that failed, and `-resume` would continue it instead. */
  readonly resumable?: boolean | undefined;
}

/** Undefined text is absent; `hidden` stands for text that is sensitive or was too long to keep. */
export type InputText = string | { readonly hidden: "sensitive" | "long" | "unknown" } | undefined;

export interface InputChange {
  /** Such as "inline", "environment.TOKEN" or `file "/etc/app.conf"`. */
  readonly name: string;
  readonly before: InputText;
  readonly after: InputText;
}

export type RunReason =
  | { readonly kind: "first" | "object-replaced" | "failed" | "interrupted" | "tainted" | "requested" | "always" }
  | { readonly kind: "inputs-changed" | "inputs-unknown" }
  | { readonly kind: "drift"; readonly files: readonly { readonly path: string; readonly difference: string }[] }
  | { readonly kind: "object-deleted" | "key-gone" | "block-gone" | "destroy" };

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
  /** Whether undoing the old run executes anything, and does not only drop its record. */
  readonly undoes: boolean;
  /** The address of the resource instance that it belongs to, if any. */
  readonly object: string | undefined;
  /** The same for the run that is undone. */
  readonly previousObject?: string | undefined;
  /** The run that is undone was on an object or host that is no resource, and that its block no longer has. */
  readonly objectGone?: boolean | undefined;
  /** "host" or "host:port", or "local", when it is known and not sensitive. */
  readonly host: string | undefined;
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
  readonly maxFailures: number;
  /** New members that go all at once, before the first batch. */
  readonly ahead: readonly string[];
  readonly batches: readonly (readonly string[])[];
}

export interface PlanOptions {
  readonly mode: "normal" | "destroy" | "refresh-only";
  readonly refresh: boolean;
  readonly targets: readonly Target[];
  readonly excludes: readonly Target[];
  readonly replace: readonly InstanceAddress[];
  readonly resume: boolean;
  /** False for `-rollout=false`. */
  readonly rollout: boolean;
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
  /** The hashes of the scripts and sources that those runs were planned from, by path. */
  readonly sources: ReadonlyMap<string, string>;
  /** The `verify` instances that apply will run. */
  readonly verifications: readonly InstanceAddress[];
  readonly outputs: readonly OutputChange[];
  /** What refresh found changed ("update"), gone ("delete") or only moved ("no-op"). */
  readonly drift: readonly ResourceChange[];
  /** The attributes that the changes were worked out from. Drift elsewhere is not shown in a normal plan. */
  readonly relevantAttributes: readonly { readonly address: InstanceAddress; readonly path: Path }[];
  readonly checks: readonly CheckResult[];
  readonly rollouts: readonly RolloutSummary[];
  /** Sentences for the reader, such as which waits were lowered from ready to created. */
  readonly notes: readonly string[];
  /** An errored plan is partial: it can be shown, not applied. */
  readonly errored: boolean;
}

export function isPartial({ targets, excludes }: Pick<PlanOptions, "targets" | "excludes">): boolean {
  return targets.length + excludes.length > 0;
}

/** The drift that the machine formats list. A mere move counts only in a refresh-only plan. */
export function reportedDrift({ drift, options }: Plan): ResourceChange[] {
  return drift.filter(({ action }) => action !== "no-op" || options.mode === "refresh-only");
}

/** Whether there is anything to approve. Checks alone never make it so. */
export function hasChanges(plan: Plan): boolean {
  if (plan.outputs.some((change) => change.action !== "no-op")) return true;
  if (plan.options.mode === "refresh-only") return plan.drift.some((change) => change.action !== "no-op");
  return (
    plan.resources.some(
      (change) =>
        change.action !== "no-op" || change.previousAddress || change.importing || change.resumeFrom !== undefined,
    ) || plan.runs.some((change) => change.action !== "no-op" || change.previousAddress)
  );
}
