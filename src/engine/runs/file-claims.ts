import type { RecordedHost, RunRecord } from "../../state/run-record.ts";
import { hostId } from "../hosts/connection.ts";
import { memo } from "../model/maps.ts";

/** Which runs have a file on record, so that none deletes what another one uploads. */
export class FileClaims {
  /** By host and path, then by the record's salt. */
  private readonly holders = new Map<string, Map<string, RunRecord>>();
  private readonly noted = new Map<string, RunRecord>();

  /** In place of what the record held before. */
  note(record: RunRecord): void {
    this.drop(record.salt);
    this.noted.set(record.salt, record);
    for (const place of placesOf(record)) memo(this.holders, place, () => new Map()).set(record.salt, record);
  }

  drop(salt: string): void {
    const record = this.noted.get(salt);
    for (const place of record ? placesOf(record) : []) this.holders.get(place)?.delete(salt);
  }

  others(host: RecordedHost | undefined, path: string, salt: string): RunRecord[] {
    const holders = host && this.holders.get(`${hostId(host)} ${path}`);
    return [...(holders?.values() ?? [])].filter((record) => record.salt !== salt);
  }
}

function placesOf({ host, files }: RunRecord): string[] {
  return host ? files.map(({ path }) => `${hostId(host)} ${path}`) : [];
}
