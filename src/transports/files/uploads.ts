import type { Failure, Job, Outcome, Upload } from "../../engine/ports/transport.ts";
import type { Batch, Blame } from "../shell/batch.ts";
import type { Machine } from "../shell/machine.ts";
import { pathWord, quote } from "../shell/quote.ts";
import { FactReader } from "./facts.ts";

/** The uploads of one job: sends them, and tells afterwards what became of each file. */
export class JobUploads {
  readonly #machine: Machine;
  readonly #job: Pick<Job, "uploads">;
  readonly #uploaded: { path: string; existed: boolean }[] = [];

  constructor(machine: Machine, job: Pick<Job, "uploads">) {
    this.#machine = machine;
    this.#job = job;
  }

  /** The last steps may still wait in `batch`. */
  async send(batch: Batch): Promise<void> {
    for (const [index, upload] of this.#job.uploads.entries()) await this.#upload(batch, upload, index);
  }

  /** Must hear the notes of the batch. */
  note(name: string, text: string): void {
    if (name !== "uploaded") return;
    const [index, existed] = text.split(" ");
    const upload = this.#job.uploads[Number(index)];
    if (upload) this.#uploaded.push({ path: upload.destination, existed: existed !== undefined });
  }

  /** Reads the uploaded files as the commands have left them. */
  reader(): FactReader {
    return new FactReader(this.#uploaded.map(({ path }) => path));
  }

  /** `unread` is set if the reader got no complete answer. */
  result(reader: FactReader): { files: Outcome["files"]; unread: Failure | undefined } {
    const known = reader.result();
    const message = "could not read the uploaded files back: the host needs stat and sha256sum";
    return {
      files: this.#uploaded.map((file, at) => ({ ...known?.[at], ...file })),
      unread: known ? undefined : { kind: "upload", message },
    };
  }

  async #upload(batch: Batch, upload: Upload, index: number): Promise<void> {
    const { destination, content, mode = "", owner = "", group = "" } = upload;
    const blame: Blame = (reason) => {
      const cause = reason.replace(/\.stemform-[0-9a-f]+/g, () => destination.split("/").at(-1) ?? "");
      return { kind: "upload", index, message: `could not write ${destination}: ${cause}` };
    };
    const settings = [mode, owner, group].map(quote).join(" ");
    if ("folder" in content) return batch.add(`sf_folder ${pathWord(destination)} ${settings}`, blame);
    if (destination.endsWith("/")) return batch.add("echo 'it names a folder, not a file' >&2; false", blame);
    const steps = {
      open: `sf_open ${pathWord(destination)} ${quote(mode)}`,
      file: '"$sf_tmp"',
      close: `sf_close ${index} ${settings}`,
    };
    await batch.write(
      "bytes" in content ? content : { localPath: this.#machine.localPath(content.localPath) },
      steps,
      blame,
    );
  }
}
