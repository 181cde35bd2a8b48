import { quote } from "../../addresses/address.ts";
import type { FileFacts, RunRecord } from "../../state/run-record.ts";
import { digestOf, LONGEST_KEPT_TEXT, shortText } from "../hosts/local-files.ts";
import { sha256 } from "../model/hashing.ts";
import type { InputChange } from "../model/plan.ts";
import type { Host } from "../ports/transport.ts";
import type { Secrets } from "../secrets/secrets.ts";
import { saltedDigest } from "./inputs.ts";
import { looksSecret, type RunWork } from "./spec.ts";

/** Each diff costs a round trip, and more of them would swamp the plan. */
const MOST_DIFFS = 20;

/** The host's copy of each drifted upload against ours, where both are short text that anyone on the host may read. */
export async function driftDiffs(
  host: Host,
  drifted: readonly FileFacts[],
  { files, salt, sudo }: Pick<RunRecord, "files" | "salt" | "sudo">,
  { inputs, sensitive }: Pick<RunWork, "inputs" | "sensitive">,
  secrets: Secrets,
): Promise<InputChange[]> {
  const recorded = new Map(files.map((file) => [file.path, file.sha256]));
  const shown = (sensitive ? [] : drifted).flatMap(({ path, mode, sha256: found }) => {
    const name = `file ${quote(path)}`;
    const ours = inputs.get(name);
    if (ours?.kind !== "text" || ours.sensitive || ours.text.length > LONGEST_KEPT_TEXT) return [];
    const digest = sha256(ours.text);
    // A file that the run's commands went on to edit may have had a secret put into it.
    const wasOurs = recorded.get(path) === saltedDigest(salt, digest);
    const isPublic = /[4-7]$/.test(mode ?? "") && !looksSecret(ours.text, secrets);
    return wasOurs && isPublic && found !== undefined && found !== digest ? { name, path, after: ours.text } : [];
  });
  const diffs: InputChange[] = [];
  for (const { name, path, after } of shown.slice(0, MOST_DIFFS)) {
    const bytes = await host.read(path, sudo, LONGEST_KEPT_TEXT + 1);
    const before = bytes && shortText(digestOf(bytes));
    if (before !== undefined && !looksSecret(before, secrets)) diffs.push({ name, before, after });
  }
  return diffs;
}
