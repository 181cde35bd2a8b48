import { posix } from "node:path";
import { messageOf } from "../../diagnostics/diagnostic.ts";
import { type Batch, type Blame, LARGEST_INLINE } from "../shell/batch.ts";
import type { Machine } from "../shell/machine.ts";
import { pathWord, quote } from "../shell/quote.ts";
import { archivesOf, fitsArchive, inArchives } from "./archive.ts";
import { type Change, type Group, groupBy, type Numbered, type Settings } from "./changes.ts";
import { type Sized, sized } from "./content.ts";
import { inCalls } from "./facts.ts";

/** The room that a pack or an archive may take on the host, beside the files that come out of it. */
const LARGEST_PACK = 32 * 1024 * 1024;
/** Files too large for a request travel in packs, which cost the round trips that one of them would alone. */
const LARGEST_PACKED = 4 * 1024 * 1024;
/** An archive costs a round trip. It spares the shell reading the content, which bash does a byte at a time. */
export const FEWEST_ARCHIVED = 200;

interface TreeHost {
  readonly machine: Pick<Machine, "localPath">;
  readonly hasTar: boolean;
}

interface Write extends Change, Sized {
  /** The folder that it is staged in, and its path from there. */
  readonly folder: string;
  readonly name: string;
}

/** Names the upload, or the folder of several. The host's own complaint says which of those it was. */
export function blameFor({ index, destination }: Numbered, others = 0): Blame {
  const what = others > 0 ? `${destination} and ${others} more` : destination;
  return (reason) => {
    const cause = reason.replace(/\.stemform-[0-9a-f]+\//g, "");
    return { kind: "upload", index, message: `could not write ${what}: ${cause}` };
  };
}

/**
 * Turns the changes of one tree into steps. Files are staged folder by folder, and then installed together, so a
 * process is started for each folder and not for each file. The folders within a new folder are built in its stage,
 * and are renamed into place with all that they hold.
 */
export class TreeWriter {
  readonly #batch: Batch;
  readonly #host: TreeHost;
  readonly #report: (changes: readonly Change[], step: string) => string;
  #packable: Write[] = [];
  readonly #packed = new Set<Write>();

  /** `report` wraps the step that installs some files. */
  constructor(batch: Batch, host: TreeHost, report: (changes: readonly Change[], step: string) => string) {
    this.#batch = batch;
    this.#host = host;
    this.#report = report;
  }

  async write(changes: readonly Change[]): Promise<void> {
    const folders = changes.filter(({ action }) => action === "folder");
    const missing = folders.filter(({ found }) => found.kind !== "folder");
    const stagedIn = foldersToStage(missing);
    const writes = await this.#measure(changes, stagedIn);
    this.#makeFolders(missing.filter(({ upload }) => !stagedIn.has(upload.destination)));
    // A private folder is private before anything is in it, and a read-only one is writable until the end.
    const readOnly = folders.filter((change) => /[0-6]..$/.test(finalMode(change)));
    const opened = readOnly.map((change) => ({ ...change, mode: finalMode(change).replace(/.(..)$/, "7$1") }));
    this.#set([...folders.filter((change) => !readOnly.includes(change)), ...opened]);
    this.#set(changes.filter(({ action }) => action === "keep"));

    const stages = groupBy(writes, (write) =>
      write.found.isLink ? `link ${write.upload.index}` : `in ${write.folder}`,
    );
    const made = new Set(missing.map(({ upload }) => upload.destination));
    const isInNewFolder = ([first]: Group<Write>): boolean => !first.found.isLink && made.has(first.folder);
    const [inNew, inOld] = [stages.filter(isInNewFolder), stages.filter((stage) => !isInNewFolder(stage))];
    this.#packable = [...inOld, ...inNew].flat().filter(({ size }) => size > LARGEST_INLINE && size <= LARGEST_PACKED);
    for (const stage of inOld) await this.#stage(stage);
    for (const call of inCalls(inNew)) await this.#stageTogether(call);
    const filled = new Set(writes.map(folderOf));
    this.#makeFolders(
      missing.filter(({ upload }) => stagedIn.has(upload.destination) && !filled.has(upload.destination)),
    );
    this.#set(readOnly.reverse().map((change) => ({ ...change, mode: finalMode(change), owner: "" })));
  }

  #makeFolders(folders: readonly Change[]): void {
    for (const call of inCalls(folders)) this.#add(call, `mkdir -p ${call.map(pathOf).join(" ")}`);
  }

  async #measure(changes: readonly Change[], stagedIn: ReadonlyMap<string, string>): Promise<Write[]> {
    const writes: Write[] = [];
    for (const change of changes) {
      const { content, destination } = change.upload;
      if ("folder" in content || change.action === "keep") continue;
      const parent = folderOf(change);
      const outer = stagedIn.get(parent);
      const name = outer === undefined ? posix.basename(destination) : destination.slice(outer.length + 1);
      try {
        const source =
          "bytes" in content
            ? content
            : content.hashed
              ? { bytes: content.hashed }
              : { localPath: this.#host.machine.localPath(content.localPath) };
        writes.push({ ...change, ...sized(source), folder: outer ?? parent, name });
      } catch (error) {
        await this.#batch.fail(blameFor(change.upload)(messageOf(error)));
      }
    }
    return writes;
  }

  /** Modes and owners of what needs no new content. */
  #set(changes: readonly Change[]): void {
    const differing = changes.filter(({ mode, owner }) => mode + owner !== "");
    for (const group of groupBy(differing, assignments)) {
      for (const call of inCalls(group))
        this.#add(call, `${assignments(group[0])}; sf_set ${call.map(pathOf).join(" ")}`);
    }
  }

  /** The stage of a new folder ends up empty, so it can wait to be removed with the others. */
  async #stageTogether(stages: readonly Group<Write>[]): Promise<void> {
    const writes = stages.flat();
    const words = stages.map(([first]) => `${pathWord(first.folder)}/.stemform-$sf_tag`);
    this.#add(writes, `sf_stage_all ${quote(words.join(" "))}`);
    for (const stage of stages) await this.#stage(stage);
    this.#add(writes, "sf_unstage_all");
  }

  async #stage(writes: Group<Write>): Promise<void> {
    const [first] = writes;
    const nameOf = ({ name }: Write): string => (first.found.isLink ? '"$sf_name"' : quote(name));
    const folder = pathWord(first.folder);
    const open = first.found.isLink ? `sf_stage_through ${pathOf(first)}` : `sf_stage ${folder}`;
    this.#add(writes, writes.some(({ action }) => action === "add") ? `${open} && sf_can_create` : open);
    const [direct, nested] = [writes.filter((write) => !isNested(write)), writes.filter(isNested)];
    for (const call of inCalls([...new Set(nested.map(({ name }) => posix.dirname(name)))]))
      this.#add(nested, `mkdir -p ${call.map((name) => `"$sf_tmp"/${quote(name)}`).join(" ")}`);
    const fileOf = (write: Write): string => `"$sf_tmp"/${nameOf(write)}`;
    for (const write of await this.#archive(writes)) {
      const file = fileOf(write);
      if (write === this.#packable[0]) await this.#sendPack(write);
      if (!this.#packed.delete(write)) await this.#batch.put(write, file, blameFor(write.upload));
      else this.#add([write], `sf_unpack ${write.size} ${file}${this.#packed.size === 0 ? " && exec 5<&-" : ""}`);
    }
    const settingsOf = (write: Write): string => `${assignments(write)} sf_was=${write.found.facts.mode ?? ""}`;
    for (const group of groupBy(direct, (write) => `${write.action} ${settingsOf(write)}`)) {
      for (const call of inCalls(group)) {
        const step = `${settingsOf(group[0])}; sf_${group[0].action} ${call.map(nameOf).join(" ")}`;
        this.#add(call, this.#report(call, step));
      }
    }
    this.#graft(nested);
    this.#add(writes, "sf_unstage");
  }

  /** Sends small files in archives if they are many, and returns the rest. */
  async #archive(writes: Group<Write>): Promise<readonly Write[]> {
    if (!this.#host.hasTar || !this.#batch.takesInput) return writes;
    const fits = (write: Write): boolean => write.size <= LARGEST_INLINE && fitsArchive(write);
    const archived = writes.filter(fits);
    if (archived.length < FEWEST_ARCHIVED) return writes;
    for (const files of inArchives(archived, LARGEST_PACK)) {
      const { size, firstSize, chunks } = archivesOf(files);
      const blame = blameFor(files[0].upload, files.length - 1);
      await this.#batch.addReading(`sf_untar ${size} ${firstSize}`, { chunks, blame });
    }
    return archived.length === writes.length ? [] : writes.filter((write) => !fits(write));
  }

  /** Installs the folders that were built in a stage. */
  #graft(writes: readonly Write[]): void {
    const withSettings = writes.filter(({ mode, owner }) => mode + owner !== "");
    for (const group of groupBy(withSettings, assignments)) {
      for (const call of inCalls(group)) {
        const files = call.map(({ name }) => `"$sf_tmp"/${quote(name)}`);
        this.#add(call, `${assignments(group[0])}; sf_set ${files.join(" ")}`);
      }
    }
    const topOf = ({ name }: Write): string => name.slice(0, name.indexOf("/"));
    for (const call of inCalls(groupBy(writes, topOf))) {
      const names = call.map(([first]) => quote(topOf(first)));
      const moved = call.flat();
      this.#add(moved, this.#report(moved, `(cd "$sf_tmp" && sf_graft "$sf_to" ${names.join(" ")})`));
    }
  }

  async #sendPack(first: Write): Promise<void> {
    let bytes = 0;
    const end = this.#packable.findIndex(({ size }) => {
      bytes += size;
      return bytes > LARGEST_PACK;
    });
    const pack = this.#packable.splice(0, end < 0 ? this.#packable.length : end);
    if (pack.length === 1) return;
    for (const write of pack) this.#packed.add(write);
    const steps = { open: ":", file: '"$sf_tmp/.stemform-$sf_tag"', close: "sf_open_pack" };
    await this.#batch.stream(pack, steps, blameFor(first.upload, pack.length - 1));
  }

  #add([first, ...others]: readonly Change[], step: string): void {
    if (first) this.#batch.add(step, blameFor(first.upload, others.length));
  }
}

/**
 * The new folders that are within another new folder, each with the folder in whose stage it is built. One with a mode
 * or an owner of its own is made in place, so that it gets them even if another run makes it first.
 */
function foldersToStage(missing: readonly Change[]): Map<string, string> {
  const made = new Set<string>();
  const stagedIn = new Map<string, string>();
  for (const change of missing) {
    const { destination } = change.upload;
    const parent = folderOf(change);
    const isPlain = change.mode + change.owner === "" && destination.startsWith(`${parent}/`);
    if (made.has(parent) && isPlain) stagedIn.set(destination, stagedIn.get(parent) ?? parent);
    made.add(destination);
  }
  return stagedIn;
}

function isNested({ name }: Write): boolean {
  return name.includes("/");
}

function pathOf({ upload }: Change): string {
  return pathWord(upload.destination);
}

function folderOf({ upload }: Change): string {
  return posix.dirname(upload.destination);
}

function assignments({ mode, owner }: Settings): string {
  return `sf_mode=${quote(mode)} sf_owner=${quote(owner)}`;
}

/** Empty for a folder whose mode is not ours to set. */
function finalMode({ upload, found, mode }: Change): string {
  return mode || (upload.mode?.padStart(4, "0") === found.facts.mode ? (found.facts.mode ?? "") : "");
}
