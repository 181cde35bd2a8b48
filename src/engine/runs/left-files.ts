import { quote } from "../../addresses/address.ts";
import type { RunRecord } from "../../state/run-record.ts";
import type { RunSpec } from "./spec.ts";
import { filesOf } from "./uploads.ts";

export interface LeftFiles {
  /** The last run uploaded them, and they stay on the host. */
  readonly kept: readonly string[];
  /** The run made them, at whatever time, and `prune` deletes them. */
  readonly pruned: readonly string[];
}

/** The files on record that a run no longer uploads. `isClaimed` says whether another run uploads one. */
export function leftFiles(
  record: RunRecord | undefined,
  { given, inputs, uploads }: RunSpec,
  isClaimed: (path: string) => boolean,
): LeftFiles {
  if (!record || inputs.get("file")?.kind === "unknown") return { kept: [], pruned: [] };
  const wanted = new Set(filesOf(uploads));
  const left = record.files.filter(({ path }) => !wanted.has(path));
  const pruned = given.flag("prune") ? left.filter(({ path, created }) => created && !isClaimed(path)) : [];
  const kept = left.filter((file) => !pruned.includes(file) && record.inputs.has(`file ${quote(file.path)}`));
  return { kept: kept.map(({ path }) => path), pruned: pruned.map(({ path }) => path) };
}
