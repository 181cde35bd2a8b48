import type { InstanceAddress } from "../addresses/address.ts";
import type { ProviderConfigAddress } from "../addresses/provider.ts";
import type { Path, Value } from "../values/value.ts";
import type { RecordedHooks } from "./run-record.ts";

/** Keys that this version does not know, each with its JSON text. They are written back as they came. */
export type UnknownKeys = ReadonlyMap<string, string>;

/** Stemform's own notes on an instance, stored under its `stemform` key. */
export interface InstanceNotes {
  /** While it is not ready: how many of its creation provisioners have passed, and whether any has started. */
  readonly progress?: { readonly done: number; readonly started: boolean } | undefined;
  /** Salted hashes of the `replace_triggered_by` values that are not resources, by the expression's text. */
  readonly triggers?: ReadonlyMap<string, string> | undefined;
  /** Those of a rollout in its `lifecycle`, or in the call of its module. */
  readonly hooks?: RecordedHooks | undefined;
}

/** One remote object. Immutable, so its serialised form can be cached by identity. */
export interface StoredObject {
  readonly tainted: boolean;
  readonly schemaVersion: number;
  /** Compact JSON text, so that no number passes through a double and nothing is decoded without need. */
  readonly attributes: string;
  /** In place of `attributes`, in states from before Terraform 0.12. */
  readonly flatAttributes?: ReadonlyMap<string, string> | undefined;
  readonly sensitivePaths: readonly Path[];
  readonly private: Uint8Array | undefined;
  readonly identity?: { readonly version: number; readonly json: string } | undefined;
  /** As `formatStatic` gives them, sorted. */
  readonly dependencies: readonly string[];
  readonly createBeforeDestroy: boolean;
  readonly notes?: InstanceNotes | undefined;
  readonly unknownKeys?: UnknownKeys | undefined;
}

/** An instance has a current object, deposed ones, or both. A named run's address has the mode "provisioner". */
export interface StoredInstance {
  readonly address: InstanceAddress;
  readonly provider: ProviderConfigAddress;
  readonly current: StoredObject | undefined;
  readonly deposed: ReadonlyMap<string, StoredObject>;
  /** Those of the resource entry that held it. */
  readonly unknownKeys?: UnknownKeys | undefined;
}

export interface StoredOutput {
  /** Unmarked. */
  readonly value: Value;
  readonly sensitive: boolean;
  readonly unknownKeys?: UnknownKeys | undefined;
}

export type CheckStatus = "pass" | "fail" | "error" | "unknown";

/** The outcome of the conditions of one resource, output, variable or `check` block. */
export interface CheckResult {
  readonly kind: "resource" | "output" | "check" | "var";
  readonly address: string;
  readonly status: CheckStatus;
  readonly objects: readonly {
    readonly address: string;
    readonly status: CheckStatus;
    readonly messages: readonly string[];
  }[];
}

export interface State {
  /** Empty until the state is first written. */
  readonly lineage: string;
  readonly serial: number;
  /** By `formatInstance`, in no particular order. */
  readonly instances: ReadonlyMap<string, StoredInstance>;
  readonly outputs: ReadonlyMap<string, StoredOutput>;
  readonly checks: readonly CheckResult[];
  readonly unknownKeys?: UnknownKeys | undefined;
}

export const NO_DEPOSED: ReadonlyMap<string, StoredObject> = new Map();

export const EMPTY_STATE: State = { lineage: "", serial: 0, instances: new Map(), outputs: new Map(), checks: [] };
