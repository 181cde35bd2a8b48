import type { Failure, Job, Outcome, Upload } from "../../engine/ports/transport.ts";
import type { Batch } from "../shell/batch.ts";
import type { Machine } from "../shell/machine.ts";
import { type Change, changeFor, groupBy, inTrees, type Numbered, withoutRepeats } from "./changes.ts";
import { hashOf } from "./content.ts";
import { FactReader, UNREADABLE } from "./facts.ts";
import { clearingSteps, removalSteps } from "./removals.ts";
import { blameFor, FEWEST_ARCHIVED, TreeWriter } from "./tree.ts";

type FileWork = Pick<Job, "uploads" | "removals" | "beforeCreating"> & { readonly program: unknown };

/** Uploads with no destination twice, and the question of what is at those. */
interface Part {
  readonly uploads: readonly Numbered[];
  readonly reader: FactReader;
}

/** The uploads of one job: asks the host what it has, sends what differs, and tells afterwards what became of each file. */
export class JobUploads {
  readonly #machine: Machine;
  readonly #job: FileWork;
  readonly #parts: readonly Part[];
  /** Nothing else in the job writes to a file after its upload. */
  readonly #isFinal: boolean;
  /** The files that one step installs, by the number in its notes. */
  readonly #steps: (readonly Change[])[] = [];
  readonly #inPlace: Change[] = [];
  /** New files that one step installed with the same settings have one mode and owner, so the first is read for all. */
  readonly #samples = new Map<Change, Change>();
  /** The new files of a step that has begun and not ended. Any of them may be there. */
  #inDoubt: readonly Change[] = [];
  #hasTar = false;

  constructor(machine: Machine, job: FileWork) {
    this.#machine = machine;
    this.#job = job;
    this.#parts = withoutRepeats(job.uploads).map((uploads) => ({
      uploads,
      reader: new FactReader(uploads.map(({ destination }) => ({ path: destination }))),
    }));
    this.#isFinal = !job.program && this.#parts.length === 1;
  }

  /** The last steps may still wait in `batch`. */
  async send(batch: Batch): Promise<void> {
    const { removals = [], uploads, beforeCreating } = this.#job;
    for (const step of [...removalSteps(removals), ...clearingSteps(removals, uploads)])
      batch.add(step, (reason) => ({ kind: "setup", message: `could not remove a file: ${reason}` }));
    let unannounced: string[] = [];
    const report = (changes: readonly Change[], step: string): string => {
      const paths = unannounced.splice(0);
      if (paths.length > 0) batch.addPrerequisite(() => beforeCreating?.(paths));
      const number = this.#steps.push(changes) - 1;
      return `sf_say installing ${number}; ${step} && sf_say installed ${number}`;
    };
    for (const part of this.#parts) {
      const { changes, refused } = await this.#survey(batch, part);
      for (const change of changes) if (change.action === "keep") this.#inPlace.push(change);
      const created = changes.filter(({ action, found }) => action === "add" && !found.isLink);
      unannounced = created.map(({ upload }) => upload.destination);
      const host = { machine: this.#machine, hasTar: this.#hasTar };
      for (const tree of inTrees(changes)) await new TreeWriter(batch, host, report).write(tree);
      if (refused) await batch.fail(refused);
    }
  }

  /** Must hear the notes of the batch. */
  note(name: string, text: string): void {
    this.#hasTar ||= name === "tar";
    if (name !== "installing" && name !== "installed") return;
    const changes = this.#steps[Number(text)] ?? [];
    this.#inDoubt = name === "installing" ? changes.filter(({ action }) => action === "add") : [];
    if (name === "installing") return;
    this.#inPlace.push(...changes);
    if (!this.#isFinal || changes[0]?.action !== "add") return;
    for (const [first, ...others] of groupBy(changes, ({ mode, owner }) => `${mode} ${owner}`)) {
      for (const other of others) if (hasKnownHash(other.upload)) this.#samples.set(other, first);
    }
  }

  /** Reads the uploaded files as the job has left them. Without commands, most of that is known. */
  reader(): FactReader {
    const trusted = this.#isFinal && this.#inDoubt.length === 0;
    const questions = this.#toRead().map(({ upload, action }) => ({
      path: upload.destination,
      sha256: trusted && action === "add" ? contentHash(upload) : undefined,
    }));
    return new FactReader(questions);
  }

  /** `unread` is set if the reader got no complete answer. */
  result(reader: FactReader): { files: Outcome["files"]; unread: Failure | undefined } {
    const answers = reader.result();
    const read = new Map(this.#toRead().map((change, at) => [change, answers?.[at]]));
    const inDoubt = new Set(this.#inDoubt);
    const files = this.#reported().flatMap((change) => {
      const { upload, found } = change;
      const sample = this.#samples.get(change);
      const now = sample ? read.get(sample) : read.has(change) ? read.get(change) : found;
      if (now?.kind === "nothing" && inDoubt.has(change)) return [];
      const facts = sample && now?.facts.sha256 ? { ...now.facts, sha256: contentHash(upload) } : now?.facts;
      return { ...facts, path: upload.destination, existed: found.kind !== "nothing" || found.isLink };
    });
    const message = `could not read the uploaded files back: ${UNREADABLE}`;
    return { files, unread: answers ? undefined : { kind: "upload", message } };
  }

  /** The changes up to the first upload that cannot be made. */
  async #survey(batch: Batch, { uploads, reader }: Part): Promise<{ changes: Change[]; refused?: Failure }> {
    if (uploads.length >= FEWEST_ARCHIVED) batch.add("sf_look_for_tar", blameFor(uploads[0] as Numbered));
    await batch.finishWith(`sf_mounts=; exec 5<&-\n${reader.script}sf_both done`, reader.listener);
    const answers = reader.result();
    const changes: Change[] = [];
    for (const [at, upload] of uploads.entries()) {
      const found = answers?.[at];
      if (!found) return { changes, refused: blameFor(upload)(UNREADABLE) };
      const change = changeFor(upload, found, found.kind === "file" ? contentHash(upload) : undefined);
      if ("refusal" in change) return { changes, refused: blameFor(upload)(change.refusal) };
      changes.push(change);
    }
    return { changes };
  }

  #reported(): Change[] {
    return [...this.#inPlace, ...this.#inDoubt].sort((left, right) => left.upload.index - right.upload.index);
  }

  #toRead(): Change[] {
    const isUntouched = ({ action, mode, owner }: Change): boolean => action === "keep" && mode + owner === "";
    return this.#reported().filter((change) => !(this.#isFinal && isUntouched(change)) && !this.#samples.has(change));
  }
}

function hasKnownHash({ content }: Upload): boolean {
  return "localPath" in content && content.sha256 !== undefined;
}

function contentHash({ content }: Upload): string | undefined {
  return "bytes" in content ? hashOf(content.bytes) : "localPath" in content ? content.sha256 : undefined;
}
