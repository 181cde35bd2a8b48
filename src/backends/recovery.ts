import { DiagnosticError, fail, failWithCode, hasCode } from "../diagnostics/diagnostic.ts";
import { parseState } from "../state/format.ts";
import { EMPTY_STATE, type State } from "../state/model.ts";
import { errorCode, readBytes } from "./durable-file.ts";
import { type Journal, parseJournal } from "./journal/format.ts";
import { missingFrom, type Replayed, replay } from "./journal/replay.ts";
import type { Store } from "./store.ts";

const MOST_LISTED = 20;

export interface Recovered extends Replayed {
  /** Whether the store holds a snapshot. */
  readonly stored: boolean;
  readonly journal: Journal | undefined;
  readonly restored?: boolean;
}

const NOTHING_RECOVERED: Recovered = {
  state: EMPTY_STATE,
  ahead: false,
  inDoubt: [],
  stored: false,
  journal: undefined,
};

/** The snapshot with its journal played on top. It writes nothing. */
export async function recover(store: Store, journalPath: string): Promise<Recovered> {
  // In this order, because a running apply announces a snapshot in its journal before it writes it.
  const snapshot = await readSnapshot(store);
  const journalBytes = readBytes(journalPath);
  const stored = snapshot !== undefined;
  if (journalBytes === undefined) {
    if (!snapshot) refuseIfBackedUp(store);
    return { ...NOTHING_RECOVERED, state: snapshot ?? EMPTY_STATE, stored };
  }
  const journal = parseJournal(journalBytes, journalPath);
  const replayed = replay(snapshot, journal) ?? refuseMismatch(store, snapshot, journal, journalPath);
  return { ...replayed, stored, journal };
}

/** With the snapshot lost, its journal is played on the copy that is being restored. */
export function recoverOnto(copy: State, store: Store, journalPath: string): Recovered {
  const bytes = readBytes(journalPath);
  if (bytes === undefined) return NOTHING_RECOVERED;
  const journal = parseJournal(bytes, journalPath);
  const replayed = replay(copy, journal) ?? refuseMismatch(store, copy, journal, journalPath);
  return { ...replayed, ahead: true, stored: false, journal, restored: true };
}

async function readSnapshot(store: Store): Promise<State | undefined> {
  const text = await store.read().catch((cause) => {
    if (!/^ERR_(STRING_TOO_LONG|FS_FILE_TOO_LARGE)$/.test(errorCode(cause) ?? "")) throw cause;
    return fail(
      "State too large",
      `${store.name} is over 512 MiB, which is more than Stemform can read. Split it with the "state mv" of Terraform or OpenTofu.`,
    );
  });
  if (text === undefined || text.trim() === "") return undefined;
  try {
    return parseState(text, store.name);
  } catch (cause) {
    if (!hasCode(cause, ["damaged-state"])) throw cause;
    const advice = restoreAdvice(store);
    throw new DiagnosticError(
      cause.diagnostics.map((problem) => ({ ...problem, detail: `${problem.detail} ${advice}` })),
    );
  }
}

function restoreAdvice(store: Store): string {
  const backup = store.usableBackup?.();
  return backup === undefined
    ? 'Restore a good copy with "stemform state push -force FILE".'
    : `${backup} holds the state from before the last change. Restore it with "stemform state push -force ${backup}".`;
}

function refuseIfBackedUp(store: Store): void {
  if (store.usableBackup?.() === undefined) return;
  failWithCode(
    "missing-state",
    "Missing state",
    `${store.name} is missing or empty, and going on would create everything a second time. ${restoreAdvice(store)} To start from nothing, delete the backup.`,
  );
}

function refuseMismatch(store: Store, snapshot: State | undefined, journal: Journal, path: string): never {
  const { lineage, serial } = journal.header;
  const origin = `${path} holds the work of an interrupted apply, which started from serial ${serial} of lineage ${lineage}.`;
  if (!snapshot) {
    failWithCode(
      "missing-state",
      "Missing state",
      `${store.name} is missing or empty, but ${origin} ${restoreAdvice(store)} To start from nothing, delete the journal and any backup.`,
    );
  }
  const missing = missingFrom(snapshot, journal);
  const more = missing.length > MOST_LISTED ? `\n  and ${missing.length - MOST_LISTED} more` : "";
  const listed = missing.slice(0, MOST_LISTED).map((address) => `\n  ${address}`);
  const losses =
    missing.length > 0 ? ` Then import or delete these, which only it knows of:${listed.join("")}${more}` : "";
  return failWithCode(
    "changed-state",
    "State changed since an interrupted apply",
    `${origin} Something else has written ${store.name} since: it has serial ${snapshot.serial} of lineage ${snapshot.lineage}. The two cannot be merged safely. To go on from the state as it is now, move the journal away.${losses}`,
  );
}
