import { type RecordedFile, type RunRecord, uploadHost } from "../../state/run-record.ts";
import { saltedFacts } from "./drift.ts";
import type { FileClaims } from "./file-claims.ts";
import type { JobResult } from "./run-job.ts";
import type { RunSpec } from "./spec.ts";

/** The files that one run has on record during an apply, and which of them it created and may therefore delete. */
export class RunFiles {
  private tracked: Set<string> | undefined;
  /** The paths at which a try found nothing, and was about to put a file. */
  private readonly creating = new Set<string>();

  constructor(
    private readonly claims: FileClaims,
    private readonly spec: RunSpec,
  ) {}

  isTracked(path: string): boolean {
    this.tracked ??= new Set(this.spec.uploads.filter((upload) => upload.tracked).map((upload) => upload.destination));
    return this.tracked.has(path);
  }

  noteCreating(paths: readonly string[]): void {
    for (const path of paths) this.creating.add(path);
  }

  /** For a retry on another host. */
  forgetCreating(): void {
    this.creating.clear();
  }

  /** The record to leave if the apply is killed. The next one would take the new files for somebody else's. */
  during(record: RunRecord): RunRecord {
    const others = record.files.filter(({ path }) => !this.creating.has(path));
    return { ...record, files: [...others, ...Array.from(this.creating, unconfirmed)] };
  }

  /** A file that the run created and no longer uploads stays on record, to be removed when the run goes. */
  after(record: RunRecord, job: Pick<JobResult, "files" | "failure">, pruned: readonly string[]): RecordedFile[] {
    const { files, salt } = record;
    const host = uploadHost(record);
    const after = new Map<string, RecordedFile>();
    for (const file of files) if (file.created) after.set(file.path, { ...file, tracked: false });
    if (!job.failure) for (const path of pruned) after.delete(path);
    // A host that refuses an upload says how far it got. After a lost link or a timeout, any of the files may be there.
    if (job.failure && job.failure.kind !== "upload")
      for (const path of this.creating) after.set(path, unconfirmed(path));
    const createdByAnother = (path: string): boolean =>
      this.claims
        .others(host, path, salt)
        .some((other) => other.files.some((file) => file.path === path && file.created));
    for (const found of job.files) {
      const { path, sha256, mode, owner } = saltedFacts(found, salt);
      const created = !found.existed || this.creating.has(path) || after.has(path) || createdByAnother(path);
      after.set(path, { path, sha256, mode, owner, created, tracked: this.isTracked(path) });
    }
    return [...after.values()];
  }
}

function unconfirmed(path: string): RecordedFile {
  return { path, created: true, tracked: false };
}
