import type { InstanceKey } from "../../addresses/address.ts";
import { append } from "../model/maps.ts";

export interface Claim {
  readonly key: InstanceKey;
  /** What it is on: a resource's address, or an identity. Undefined when it has none, or that is unknown. */
  readonly token: string | undefined;
}

/**
 * Pairs wanted runs with records. A record stays at its key if its object is still there, else follows its
 * object to another key, and else is what the run at its key replaces.
 */
export function matchRecords<W extends Claim, R extends Claim>(
  wanted: readonly W[],
  records: readonly R[],
  mayMove: boolean,
): Map<W, R> {
  const pairs = new Map<W, R>();
  const free = new Map(records.map((record) => [record.key, record]));
  const pair = (run: W, record: R | undefined): void => {
    if (!record) return;
    pairs.set(run, record);
    free.delete(record.key);
  };
  for (const run of wanted)
    if (free.get(run.key)?.token === run.token && run.token !== undefined) pair(run, free.get(run.key));
  if (mayMove) {
    const byToken = new Map<string | undefined, R[]>();
    const sharers = new Map<string | undefined, R[]>();
    for (const record of records) append(sharers, record.token, record);
    // Where several objects are on one host only their names tell them apart, and a new name is a new object.
    const movable = (record: R): boolean => typeof record.key !== "string" || sharers.get(record.token)?.length === 1;
    for (const record of [...free.values()].filter(movable).reverse()) append(byToken, record.token, record);
    for (const run of wanted) if (!pairs.has(run) && run.token !== undefined) pair(run, byToken.get(run.token)?.pop());
  }
  for (const run of wanted) if (!pairs.has(run)) pair(run, free.get(run.key));
  return pairs;
}
