import { closeSync, renameSync, rmSync } from "node:fs";
import { setImmediate as nextTurn } from "node:timers/promises";
import { formatInstance } from "../addresses/address.ts";
import { type Diagnostic, DiagnosticError, error, messageOf, throwIfErrors } from "../diagnostics/diagnostic.ts";
import type { Intent, StateEdit, StateWriter } from "../engine/ports/state-store.ts";
import { applyEdit, draftOf, type StateChange, type StateDraft, sameContent } from "../state/edit.ts";
import { serialiseState, stateChunks, textOf } from "../state/format.ts";
import { differInHooksOnly } from "../state/hook-changes.ts";
import type { State } from "../state/model.ts";
import { newLineage } from "./digest.ts";
import { replaceFile, StagedFile } from "./durable-file.ts";
import { GrowthLimit } from "./growth-limit.ts";
import { JournalAppender } from "./journal/appender.ts";
import { entriesLine, headerLine, type JournalEntry, type JournalHeader } from "./journal/format.ts";
import type { Recovered } from "./recovery.ts";
import { rescueState } from "./rescue.ts";
import type { Store } from "./store.ts";

const SNAPSHOT_INTERVAL_MS = 1000;
/** The pause between timed snapshots is at least this many times their cost, however large the state. */
const PAUSE_PER_COST = 15;

export interface WriterSetting {
  readonly store: Store;
  readonly journalPath: string;
  /** The file that `publish` names: the snapshot itself, or a copy of a remote one. */
  readonly publishedPath: string;
  readonly workingDirectory: string;
  /** Whether this command tells the user what is in doubt for the last time. */
  readonly settlesDoubts: boolean;
}

/** Edits go to the journal at once, and to the store as snapshots. */
export class JournaledWriter implements StateWriter {
  readonly inDoubt: readonly Intent[];
  readonly restored: boolean;
  position = 0;
  readonly #setting: WriterSetting;
  #draft: StateDraft;
  #limit: GrowthLimit;
  #stored: boolean;
  #journal: JournalAppender | undefined;
  /** Whether the journal on disk is this writer's to drop. */
  #ownsJournal = false;
  readonly #unfinished = new Map<number, Intent>();
  /** The positions of the last change, and of the last one in the store. */
  #changedAt = 0;
  #savedAt = 0;
  /** The positions, in order, of the changes that a local command may wait for and the published file lacks. */
  #unpublished: number[];
  #wroteCopy = false;
  #saving: Promise<void> = Promise.resolve();
  #timer: NodeJS.Timeout | undefined;
  #pauseMs = SNAPSHOT_INTERVAL_MS;
  #failure: DiagnosticError | undefined;
  #closing: Promise<void> | undefined;

  constructor(setting: WriterSetting, recovered: Recovered) {
    this.#setting = setting;
    this.#draft = draftOf(recovered.state);
    this.#limit = new GrowthLimit(this.#draft);
    this.restored = recovered.restored ?? false;
    this.#stored = recovered.stored;
    this.#unpublished = setting.store.file && recovered.stored && !setting.store.redirected ? [] : [0];
    // Negative, so that they never meet the ids of this apply.
    this.inDoubt = recovered.inDoubt.map((intent, index) => ({ ...intent, id: -1 - index }));
  }

  get state(): State {
    return this.#draft;
  }

  /** Writes what a journal held into the store, so that other tools see it and the journal can start afresh. */
  async storeRecovered({ journal, ahead }: Recovered): Promise<void> {
    if (!journal) return;
    this.#ownsJournal = true;
    if (!ahead) return;
    const { store, journalPath } = this.#setting;
    const announcement = { kind: "snapshot", serial: this.#draft.serial } as const;
    await this.#inTurn(async () => {
      await replaceFile(journalPath, headerLine(journal.header) + entriesLine([...journal.entries, announcement]));
      await store.write(serialiseState(this.#draft));
      this.#stored = true;
      await this.#resetJournal(this.inDoubt);
    });
  }

  record(edits: readonly StateEdit[]): Promise<void> {
    this.position++;
    const tooLarge = this.#limit.refusalOf(edits);
    this.#failure ??= tooLarge;
    const failure = this.#failure;
    const entries = edits.filter((edit) => {
      if (edit.kind === "end") return this.#unfinished.delete(edit.id);
      // An intent that is refused is never acted on.
      if (edit.kind === "begin") return !failure && this.#unfinished.set(edit.intent.id, edit.intent);
      // Unlike an object, an output can be worked out again.
      if (edit.kind === "outputs" && tooLarge) return false;
      this.#limit.count(edit);
      return this.#apply(edit);
    });
    this.#scheduleSnapshot();
    // If it was the store that failed, the journal still takes the results of what was under way.
    return this.#append(entries).then(
      () => failure && Promise.reject(failure),
      (cause) => {
        for (const entry of entries) if (entry.kind === "begin") this.#unfinished.delete(entry.intent.id);
        throw cause;
      },
    );
  }

  /** Whether it made a difference. */
  #apply(edit: StateChange): boolean {
    const old = edit.kind === "put" ? this.#draft.instances.get(formatInstance(edit.instance.address)) : undefined;
    if (!applyEdit(this.#draft, edit)) return false;
    this.#changedAt = this.position;
    // A rollout marks its member before and after each hook. That is for recovery, so the journal is enough.
    const isMark = edit.kind === "put" && differInHooksOnly(old, edit.instance);
    if (!isMark) this.#unpublished.push(this.position);
    return true;
  }

  async publish(position: number): Promise<string> {
    const { store, publishedPath } = this.#setting;
    const current = (): boolean => (this.#unpublished[0] ?? Number.POSITIVE_INFINITY) > position;
    if (current()) return publishedPath;
    if (store.file) await this.#inTurn(() => (current() ? undefined : this.#snapshot()));
    else {
      await nextTurn();
      if (!current()) this.#writeCopy();
    }
    return publishedPath;
  }

  /** Stores a whole state in one step. Its serial is raised if it would not be the newest. */
  async replace(state: State): Promise<void> {
    await this.#inTurn(async () => {
      const old = this.#draft;
      const related = state.lineage === old.lineage || state.lineage === "";
      const lineage = state.lineage || old.lineage || newLineage();
      const saved = this.#stored && !this.#unsaved;
      if (saved && related && state.serial <= old.serial && sameContent(state, old)) return;
      const serial = related ? Math.max(state.serial, old.serial + 1) : state.serial;
      const draft = draftOf({ ...state, lineage, serial });
      if (this.inDoubt.length > 0) await this.#append([{ kind: "snapshot", serial }]);
      await this.#setting.store.write(serialiseState(draft));
      this.#draft = draft;
      this.#limit = new GrowthLimit(draft);
      this.#stored = true;
      this.#savedAt = this.#changedAt;
      await this.#resetJournal(this.inDoubt);
    });
  }

  close(): Promise<void> {
    this.#closing ??= this.#close();
    return this.#closing;
  }

  /** A backend that is down fails both steps, and the user must hear of both. */
  async #close(): Promise<void> {
    const { store } = this.#setting;
    const problems: Diagnostic[] = [];
    const note = (cause: unknown): void => {
      if (cause instanceof DiagnosticError) problems.push(...cause.diagnostics);
      else problems.push(error("Failed to close state", `${store.name}: ${messageOf(cause)}`));
    };
    await this.#finish().catch(note);
    await store.release().catch(note);
    throwIfErrors(problems);
  }

  async #finish(): Promise<void> {
    const { store, journalPath, publishedPath, settlesDoubts, workingDirectory } = this.#setting;
    clearTimeout(this.#timer);
    await this.#saving;
    if (this.#wroteCopy) rmSync(publishedPath, { force: true });
    try {
      // An apply leaves a state where it was told to, even one that changed nothing.
      const owed = this.position > 0 && (!this.#stored || (store.redirected && this.#savedAt === 0));
      if (this.#unsaved || owed) await this.#snapshot({ evenUnannounced: true });
    } catch (cause) {
      await this.#journal?.close();
      // Past any serial that the journal may still lead to, so that `state push` takes it.
      const state = { ...this.#draft, serial: this.#draft.serial + 2 };
      throw await rescueState(state, cause, { name: store.name, workingDirectory, journalPath });
    }
    if (this.#ownsJournal) {
      await this.#resetJournal([...(settlesDoubts ? [] : this.inDoubt), ...this.#unfinished.values()]);
    }
  }

  get #unsaved(): boolean {
    return this.#changedAt > this.#savedAt;
  }

  #header(): JournalHeader {
    this.#draft.lineage ||= newLineage();
    const { lineage, serial } = this.#draft;
    return { lineage, serial, fresh: !this.#stored };
  }

  async #append(entries: readonly JournalEntry[]): Promise<void> {
    try {
      if (!this.#journal && entries.length > 0) {
        this.#journal = new JournalAppender(this.#setting.journalPath, this.#header());
        this.#ownsJournal = true;
        return await this.#journal.append([...this.inDoubt.map(beginning), ...entries]);
      }
      await this.#journal?.append(entries);
    } catch (cause) {
      throw this.#stop(this.#setting.journalPath, cause);
    }
  }

  /** Leaves only the doubts in the journal, and no journal if there are none. The store must be up to date. */
  async #resetJournal(doubts: readonly Intent[]): Promise<void> {
    const { journalPath } = this.#setting;
    await this.#journal?.close();
    this.#journal = undefined;
    this.#ownsJournal = true;
    if (doubts.length === 0) rmSync(journalPath, { force: true });
    else await replaceFile(journalPath, headerLine(this.#header()) + entriesLine(doubts.map(beginning)));
  }

  #scheduleSnapshot(): void {
    if (this.#timer || this.#closing || this.#failure || !this.#unsaved) return;
    this.#timer = setTimeout(async () => {
      // A failure is kept, and reported by the next edit.
      await Promise.allSettled([this.#inTurn(() => (this.#unsaved ? this.#snapshot() : undefined))]);
      this.#timer = undefined;
      this.#scheduleSnapshot();
    }, this.#pauseMs).unref();
  }

  /** One write to the store at a time. The turn's pause lets the callers of this instant share one. */
  #inTurn(work: () => Promise<void> | undefined): Promise<void> {
    const done = this.#saving
      .then(() => nextTurn())
      .then(work)
      .catch((cause) => Promise.reject(this.#stop(this.#setting.store.name, cause)));
    this.#saving = done.catch(() => undefined);
    return done;
  }

  async #snapshot({ evenUnannounced = false } = {}): Promise<void> {
    const { store } = this.#setting;
    const { position } = this;
    const started = performance.now();
    const lineage = this.#header().lineage;
    const serial = this.#draft.serial + (this.#unsaved || !this.#stored ? 1 : 0);
    const chunks = stateChunks({ ...this.#draft, lineage, serial });
    const write = store.writeChunks?.bind(store, chunks) ?? store.write.bind(store, textOf(chunks));
    const costMs = performance.now() - started;
    // When the journal's disk is full, the last snapshot may still fit where it goes.
    await this.#append([{ kind: "snapshot", serial }]).catch((cause) => evenUnannounced || Promise.reject(cause));
    await write();
    this.#draft.serial = serial;
    this.#stored = true;
    this.#savedAt = position;
    if (store.file) this.#unpublished = this.#unpublished.filter((later) => later > position);
    this.#pauseMs = Math.max(SNAPSHOT_INTERVAL_MS, costMs * PAUSE_PER_COST, performance.now() - started);
  }

  #writeCopy(): void {
    const { publishedPath } = this.#setting;
    try {
      const staged = new StagedFile(publishedPath, stateChunks(this.#draft));
      closeSync(staged.descriptor);
      renameSync(staged.path, publishedPath);
      this.#unpublished = [];
      this.#wroteCopy = true;
    } catch (cause) {
      throw this.#stop(publishedPath, cause);
    }
  }

  #stop(place: string, cause: unknown): DiagnosticError {
    const detail = `${place} could not be written: ${messageOf(cause)}\nNo further changes are made.`;
    this.#failure ??= new DiagnosticError([error("Failed to write state", detail)]);
    return this.#failure;
  }
}

function beginning(intent: Intent): JournalEntry {
  return { kind: "begin", intent };
}
