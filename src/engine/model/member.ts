import type { InstanceAddress } from "../../addresses/address.ts";
import type { RecordedMember } from "../../state/run-record.ts";

/** An `on` argument, as far as the plan can tell. Apply chooses among the hosts. */
export interface PlannedOn {
  /** It is the block's own group, so the step executes on another member. */
  readonly group: boolean;
  /** Otherwise each host, masked: "host" or "host:port", or its machine's address while that is not known. */
  readonly hosts: readonly string[];
  /** The addresses of their machines. */
  readonly machines: readonly string[];
}

/** What a run or a check is for. The plan resolves it once, and a run's record keeps it. */
export interface PlannedMember extends RecordedMember {
  /** Of the run or the check. */
  readonly address: InstanceAddress;
  /** The instance whose `connection` leads to the member's own host. Apply asks it where `host` is not known yet. */
  readonly hostFrom?: InstanceAddress | undefined;
  /** Where the commands execute, as `hostAddress` gives it, if that is known. It need not be the member's own host. */
  readonly executesOn?: string | undefined;
  /** For a check. A run's is in its change. */
  readonly on?: PlannedOn | undefined;
}

/** The member of a rollout that each instance is paced with. Both maps give a member's name by an instance's address. */
export interface Ownership {
  /** For what the configuration has. */
  readonly present: ReadonlyMap<string, string>;
  /** For the objects that the plan deletes. */
  readonly former: ReadonlyMap<string, string>;
}

export const NO_OWNERSHIP: Ownership = { present: new Map(), former: new Map() };

/** One part of an `OriginTable`: an instance, or several other parts by their index. */
export interface StoredOrigins {
  readonly instance?: InstanceAddress | undefined;
  readonly parts: readonly number[];
  /** The value was known while planning. */
  readonly known: boolean;
}

/** The origins that the order of an apply depends on, as plain data. Each map gives an index by an instance's address. */
export interface OriginTable {
  readonly parts: readonly StoredOrigins[];
  /** Of its arguments. */
  readonly values: ReadonlyMap<string, number>;
  /** Of the provisioners inside a resource. */
  readonly provisioners: ReadonlyMap<string, number>;
  /** Of the `id` or host by which a run knows its member, where that is unknown while planning. */
  readonly identities: ReadonlyMap<string, number>;
}

export const NO_ORIGIN_TABLE: OriginTable = {
  parts: [],
  values: new Map(),
  provisioners: new Map(),
  identities: new Map(),
};
