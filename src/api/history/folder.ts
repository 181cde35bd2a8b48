import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { type OperationRecord, parseRecord } from "../../render/report/record.ts";

export const RECORD_FILE = "record.jsonl";

/** Of each kind, so that frequent checks and runbooks do not push out the last applies that changed something. */
const KEPT_RECORDS = 10;

export type RecordKind = "changes" | "checks" | "runs";

export function historyFolder(dataDirectory: string, workspace: string): string {
  return join(dataDirectory, "stemform", "history", encodeURIComponent(workspace));
}

/** Newest first. */
export function listRecords(history: string): string[] {
  const names = existsSync(history) ? readdirSync(history) : [];
  const own = names.filter((name) => /^\d{8}T\d{9}Z-\d+-(changes|checks|runs)$/.test(name));
  return own
    .sort()
    .reverse()
    .map((name) => join(history, name));
}

/** Makes room by dropping the oldest of its kind. */
export function createRecordFolder(history: string, kind: RecordKind, startedAt: number): string {
  const earlier = listRecords(history).filter((folder) => folder.endsWith(kind));
  for (const folder of earlier.slice(KEPT_RECORDS - 1)) rmSync(folder, { recursive: true, force: true });
  // Only the history is private: the data directory around it may be shared.
  mkdirSync(join(history, "..", ".."), { recursive: true });
  const folder = join(history, `${new Date(startedAt).toISOString().replace(/[-:.]/g, "")}-${process.pid}-${kind}`);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  return folder;
}

export function logPath(folder: string, step: number): string {
  return join(folder, `${step}.log`);
}

export function readRecord(folder: string): OperationRecord | undefined {
  return parseRecord(readIfThere(join(folder, RECORD_FILE)));
}

export function readLog(folder: string, step: number): string {
  return readIfThere(logPath(folder, step));
}

function readIfThere(path: string): string {
  return existsSync(path) ? readFileSync(path, "utf8") : "";
}
