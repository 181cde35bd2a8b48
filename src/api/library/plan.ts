// The plan as the library released it. The engine's own plan may change; these types may only gain fields.
import type { InstanceAddress, Target } from "../../addresses/address.ts";
import type { ProviderConfigAddress } from "../../addresses/provider.ts";
import type { CheckResult, State } from "../../state/model.ts";
import type { Path, Value } from "../../values/value.ts";

/** What happens to one object of a resource or data source. */
export interface ResourceChange {
  readonly address: InstanceAddress;
  /** Set when it moved. */
  readonly previousAddress?: InstanceAddress | undefined;
  readonly deposed?: string | undefined;
  readonly provider: ProviderConfigAddress;
  readonly action: "no-op" | "create" | "read" | "update" | "replace" | "delete" | "forget";
  readonly reason?: ActionReason | undefined;
  readonly createBeforeDestroy: boolean;
  readonly keepOld?: boolean | undefined;
  /** Null where there is no object. */
  readonly before: Value;
  readonly after: Value;
  readonly replacePaths: readonly Path[];
  readonly private?: Uint8Array | undefined;
  readonly beforePrivate?: Uint8Array | undefined;
  readonly beforeIdentity?: Value | undefined;
  readonly afterIdentity?: Value | undefined;
  readonly importing?: { readonly id: string } | { readonly identity: Value } | undefined;
  readonly resumeFrom?: number | undefined;
  readonly resumable?: boolean | undefined;
}

/** Named as in Terraform's JSON plans. */
type ActionReason =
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

/** What happens to one run of a named provisioner. */
export interface RunChange {
  readonly address: InstanceAddress;
  readonly previousAddress?: InstanceAddress | undefined;
  readonly deposed?: string | undefined;
  readonly type: "local-exec" | "remote-exec" | "file";
  /** "replace" undoes the old run and makes a new one; "may-run" is decided at apply. */
  readonly action: "no-op" | "run" | "may-run" | "replace" | "undo" | "forget";
  readonly reason: RunReason | undefined;
  readonly inputs: readonly { readonly name: string; readonly before: InputText; readonly after: InputText }[];
  /** For a first run with `adopt = true`: what its `expect` block said while planning. One that "holds" never executes. */
  readonly adoption?: "holds" | "unmet" | "untried" | undefined;
  /** How its `expect` block failed while planning. A sensitive run has no lines. */
  readonly unmet?:
    | { readonly problem: string; readonly command: string | undefined; readonly lines: readonly string[] }
    | undefined;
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

type InputText = string | { readonly hidden: "sensitive" | "long" | "unknown" } | undefined;

type RunReason =
  | { readonly kind: "first" | "object-replaced" | "failed" | "interrupted" | "tainted" | "requested" | "always" }
  | { readonly kind: "inputs-changed" | "inputs-unknown" }
  | { readonly kind: "drift"; readonly files: readonly { readonly path: string; readonly difference: string }[] }
  | { readonly kind: "object-deleted" | "key-gone" | "block-gone" | "destroy" };

/** One sequence of batches. */
export interface RolloutSummary {
  readonly name: string;
  readonly gates: readonly string[];
  readonly maxFailures: number;
  /** New members that go all at once, before the first batch. */
  readonly ahead: readonly string[];
  readonly batches: readonly (readonly string[])[];
}

/** New programs read it through `planJson`. */
export interface Plan {
  readonly options: {
    readonly mode: "normal" | "destroy" | "refresh-only";
    readonly refresh: boolean;
    readonly targets: readonly Target[];
    readonly excludes: readonly Target[];
    readonly replace: readonly InstanceAddress[];
    readonly resume: boolean;
    readonly rollout: boolean;
  };
  readonly timestamp: string;
  readonly variables: ReadonlyMap<string, Value>;
  readonly previousState: State;
  readonly priorState: State;
  /** Sorted by address, no-ops included. */
  readonly resources: readonly ResourceChange[];
  readonly runs: readonly RunChange[];
  readonly sources: ReadonlyMap<string, string>;
  readonly verifications: readonly InstanceAddress[];
  readonly outputs: readonly {
    readonly name: string;
    readonly action: "no-op" | "create" | "update" | "delete";
    readonly before: Value;
    readonly after: Value;
  }[];
  readonly drift: readonly ResourceChange[];
  readonly relevantAttributes: readonly { readonly address: InstanceAddress; readonly path: Path }[];
  readonly checks: readonly CheckResult[];
  readonly rollouts: readonly RolloutSummary[];
  readonly notes: readonly string[];
  /** Which round of its apply this is, counting from 1. */
  readonly round?: number;
  /** The blocks and objects that are left to later rounds, each with the values that it waits for. */
  readonly deferred?: readonly { readonly address: string; readonly waitsFor: readonly string[] }[];
  /** An errored plan is partial: it can be shown, not applied. */
  readonly errored: boolean;
}
