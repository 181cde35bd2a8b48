import { formatInstance } from "../../addresses/address.ts";
import type { Intent } from "../../engine/ports/state-store.ts";
import { applyEdit, draftOf, isBlank, sameContent } from "../../state/edit.ts";
import { EMPTY_STATE, type State } from "../../state/model.ts";
import type { Journal, JournalEntry } from "./format.ts";

export interface Replayed {
  readonly state: State;
  /** Whether the state holds anything that the snapshot does not. */
  readonly ahead: boolean;
  readonly inDoubt: readonly Intent[];
}

/** Undefined if the snapshot is neither the one that the journal starts from nor one that it announced. */
export function replay(snapshot: State | undefined, { header, entries }: Journal): Replayed | undefined {
  const fresh = header.fresh && (!snapshot || (snapshot.serial === 0 && isBlank(snapshot)));
  const base = fresh ? { ...EMPTY_STATE, lineage: header.lineage } : snapshot;
  if (base?.lineage !== header.lineage) return undefined;
  const draft = draftOf(base);
  const play = (part: readonly JournalEntry[]): void => {
    for (const entry of part) if (entry.kind !== "snapshot") applyEdit(draft, entry);
  };
  let held = 0;
  if (base.serial !== header.serial) {
    held = entries.findLastIndex((entry) => entry.kind === "snapshot" && entry.serial === base.serial);
    if (held < 0) return undefined;
    // An announced snapshot may never have been written, and another tool may have used its serial since.
    play(entries.slice(0, held));
    if (!sameContent(draft, base)) return undefined;
  }
  play(entries.slice(held));
  const ahead = !sameContent(draft, base);
  const state = ahead ? { ...draft, serial: base.serial + 1 } : (snapshot ?? EMPTY_STATE);
  return { state, ahead, inDoubt: openIntents(entries) };
}

function openIntents(entries: readonly JournalEntry[]): Intent[] {
  const open = new Map<number, Intent>();
  for (const entry of entries) {
    if (entry.kind === "begin") open.set(entry.intent.id, entry.intent);
    else if (entry.kind === "end") open.delete(entry.id);
  }
  return [...open.values()];
}

/** The instances that the journal has, or was creating, and the snapshot has not. */
export function missingFrom(snapshot: State | undefined, { entries }: Journal): string[] {
  const draft = draftOf(EMPTY_STATE);
  for (const entry of entries) if (entry.kind === "put" || entry.kind === "remove") applyEdit(draft, entry);
  const recorded = [...draft.instances.values()].map(({ address }) => formatInstance(address));
  const begun = openIntents(entries).flatMap(({ action, address }) => (action === "create" ? [address] : []));
  return [...new Set([...recorded, ...begun])].filter((address) => !snapshot?.instances.has(address));
}
