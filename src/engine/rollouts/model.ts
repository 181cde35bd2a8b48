import type { InstanceAddress } from "../../addresses/address.ts";
import type { Range } from "../../diagnostics/range.ts";
import type { Operation } from "../order/operations.ts";

export type BatchSize = { readonly count: number } | { readonly percent: number };

export interface RolloutSettings {
  /** The last entry repeats. */
  readonly sizes: readonly BatchSize[];
  readonly maxFailures: number;
  readonly paceNew: boolean;
}

/** One machine with all that happens to it. */
export interface Unit {
  readonly name: string;
  /** Decides its place in key order. */
  readonly order: InstanceAddress;
  /** These start only when its batch does. */
  readonly paced: Operation[];
  /** Runs without a rollout of their own. They are held back with the batch unless a barrier forbids it. */
  readonly companions: Operation[];
  /** First runs and creations under `pace_new = false`. */
  readonly ahead: Operation[];
  /** The other runs and checks on it, which are only told which batch they are in. */
  readonly bystanders: Operation[];
  readonly gates: Operation[];
  /** A lost machine has vanished or was left half made, so it is down without any gate saying so. */
  readonly presence: "new" | "existing" | "lost";
}

/** All rollouts over the same machines share one sequence of batches. */
export interface Sequence {
  readonly name: string;
  readonly range: Range;
  readonly settings: readonly RolloutSettings[];
  readonly gates: readonly string[];
  readonly maxFailures: number;
  /** In key order. */
  readonly units: readonly Unit[];
}

/** What trying the gates before the first batch found. */
export interface Health {
  /** Units that need a change and are down already. */
  readonly down: ReadonlySet<string>;
  /** Those of them that an earlier apply left failing. The others may fail only for lack of this change. */
  readonly broken: ReadonlySet<string>;
  /** Sequences that may not start, because a unit that needs no change is down. */
  readonly halted: ReadonlySet<string>;
}

export const HEALTHY: Health = { down: new Set(), broken: new Set(), halted: new Set() };

export function needsBatch(unit: Unit): boolean {
  return unit.paced.length + unit.companions.length > 0;
}
