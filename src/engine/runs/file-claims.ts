import { type RecordedHost, type RunRecord, uploadHost } from "../../state/run-record.ts";
import { hostId } from "../hosts/connection.ts";
import { memo } from "../model/maps.ts";

/** Which runs have a file on record, so that none deletes what another one uploads. */
export class FileClaims {
  /** By host and path, then by the record's salt. */
  private readonly holders = new Map<string, Map<string, RunRecord>>();
  private readonly indexed = new Map<string, RunRecord>();
  /** A record is noted again at every change, so its files are indexed only once another run asks. */
  private readonly waiting = new Map<string, RunRecord>();

  /** In place of what the record held before. */
  note(record: RunRecord): void {
    this.drop(record.salt);
    this.waiting.set(record.salt, record);
  }

  drop(salt: string): void {
    const record = this.indexed.get(salt);
    for (const place of record ? placesOf(record) : []) this.holders.get(place)?.delete(salt);
    this.indexed.delete(salt);
    this.waiting.delete(salt);
  }

  others(host: RecordedHost | undefined, path: string, salt: string): RunRecord[] {
    for (const record of this.waiting.values()) if (record.salt !== salt) this.index(record);
    const holders = host && this.holders.get(`${hostId(host)} ${path}`);
    return [...(holders?.values() ?? [])].filter((record) => record.salt !== salt);
  }

  private index(record: RunRecord): void {
    this.waiting.delete(record.salt);
    this.indexed.set(record.salt, record);
    for (const place of placesOf(record)) memo(this.holders, place, () => new Map()).set(record.salt, record);
  }
}

function placesOf(record: RunRecord): string[] {
  const host = uploadHost(record);
  if (!host) return [];
  const id = hostId(host);
  return record.files.map(({ path }) => `${id} ${path}`);
}
