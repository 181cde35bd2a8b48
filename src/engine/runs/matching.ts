import type { InstanceKey } from "../../addresses/address.ts";
import { append } from "../model/maps.ts";

/** A run that is wanted, or a record. */
export interface Claim {
  readonly key: InstanceKey;
  /** The `id` or host that it knows its member by. Undefined if there is none, or that is unknown. */
  readonly identity: string | undefined;
  readonly machine: string | undefined;
}

/**
 * Pairs wanted runs with records. A record stays at its key if its member is still there, else follows its
 * member to another key, and else is what the run at its key replaces.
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
  for (const by of ["identity", "machine"] as const) {
    const unpaired = (): W[] => wanted.filter((run) => !pairs.has(run) && run[by] !== undefined);
    for (const run of unpaired()) if (free.get(run.key)?.[by] === run[by]) pair(run, free.get(run.key));
    if (!mayMove) continue;
    const byToken = new Map<string | undefined, R[]>();
    const sharers = new Map<string | undefined, R[]>();
    for (const record of records) append(sharers, record[by], record);
    // Where several objects are on one host only their names tell them apart, and a new name is a new object.
    const movable = (record: R): boolean => typeof record.key !== "string" || sharers.get(record[by])?.length === 1;
    for (const record of [...free.values()].filter(movable).reverse()) append(byToken, record[by], record);
    for (const run of unpaired()) pair(run, byToken.get(run[by])?.pop());
  }
  for (const run of wanted) if (!pairs.has(run)) pair(run, free.get(run.key));
  return pairs;
}

export interface Placed {
  /** Its member's own host. */
  readonly host: string | undefined;
}

export interface Shifts<W, R> {
  /** The record that each run has afterwards, where that is another than before. */
  readonly taken: Map<W, R | undefined>;
  /** The records that no run has afterwards, because their host has left. */
  readonly left: Set<R>;
}

export interface ShiftRules<W, R> {
  /** Whether a run's host may change without its machine being replaced. */
  movesInPlace(run: W, record: R): boolean;
  /** Whether the record is another machine's, and is paired with the run only by its place in a list. */
  sharesOnlyKey(run: W, record: R): boolean;
  mayTake(run: W, record: R): boolean;
}

/**
 * Makes records follow their hosts where those shift between keys, as when `[A, B, C]` becomes `[A, C]`. A new address
 * that is no other member's, before or after, is the same host under another name, and is no shift.
 */
export function followHosts<W extends Placed, R extends Placed>(
  wanted: readonly W[],
  pairs: ReadonlyMap<W, R>,
  spare: readonly R[],
  rules: ShiftRules<W, R>,
): Shifts<W, R> {
  const before = new Set([...pairs.values(), ...spare].map(({ host }) => host));
  const after = new Set(wanted.map(({ host }) => host));
  const moving = new Map(
    [...pairs].filter(([run, record]) => {
      if (run.host === undefined || record.host === undefined || run.host === record.host) return false;
      return (before.has(run.host) || after.has(record.host)) && rules.movesInPlace(run, record);
    }),
  );
  const left = new Set(moving.values());
  const taken = new Map<W, R | undefined>(Array.from(moving.keys(), (run) => [run, undefined]));
  const free = new Map(moving.size > 0 ? [...spare, ...left].map((record) => [record.host, record]) : []);
  for (const run of wanted) {
    const record = run.host === undefined ? undefined : free.get(run.host);
    const own = pairs.get(run);
    const isNew = !own || rules.sharesOnlyKey(run, own);
    if (!record || !(moving.has(run) || (isNew && left.has(record))) || !rules.mayTake(run, record)) continue;
    taken.set(run, record);
    left.delete(record);
  }
  return { taken, left };
}
