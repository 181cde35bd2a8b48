import type { BlockName, InstanceAddress } from "../../addresses/address.ts";
import type { ProviderConfigAddress } from "../../addresses/provider.ts";

/** Why something is left to a later round. `subject` is always an address without keys. */
export type DeferralCause = {
  /** The values or blocks that an apply has to settle first. */
  readonly waitsFor: readonly string[];
} & (
  | { readonly kind: "keys"; readonly subject: string; readonly argument: string }
  /** The provider's configuration is unknown. `message` is its error, if it was tried. */
  | { readonly kind: "provider"; readonly subject: string; readonly message?: string | undefined }
  /** The resource's provider could not plan it. */
  | { readonly kind: "unplannable"; readonly subject: string; readonly message: string }
  /** It could be planned, but must not change without `subject`, which cannot. */
  | { readonly kind: "held"; readonly subject: string }
);

/** A block, in all instances of its module, or one object that has to outlive such a block. */
export interface Deferred {
  /** As `formatStatic` gives it for a block, and `formatInstance` for an object. */
  readonly label: string;
  readonly name: BlockName;
  /** With `[*]` for the keys, as Terraform writes it. The module's is empty for the root. */
  readonly address: string;
  readonly module: string;
  readonly provider: ProviderConfigAddress | undefined;
  /** It is no longer in the configuration, and a later round destroys or undoes it. */
  readonly ends: boolean;
  readonly cause: DeferralCause;
  /** False if it only depends on the cause's subject. */
  readonly direct: boolean;
  /** The instances in the state, which this round leaves alone. */
  readonly existing: readonly InstanceAddress[];
}

/** What the rounds so far leave to the next one. */
export interface EarlierRounds {
  readonly count: number;
  /** `plantimestamp()` is the same throughout an apply. */
  readonly timestamp: string;
  /** The labels of the nodes that every round so far has deferred. All others are settled. */
  readonly unplanned: ReadonlySet<string>;
}
