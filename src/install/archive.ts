import {
  copyFileSync,
  createReadStream,
  createWriteStream,
  existsSync,
  mkdirSync,
  realpathSync,
  rmSync,
  symlinkSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { PassThrough, type Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { createGunzip } from "node:zlib";
import type { Entry, ZipFile } from "yauzl";
import { isInside } from "./files.ts";

export type ArchiveFormat = "zip" | "tar" | "tar.gz";

const FILE_TYPE = 0o170000;
const SYMBOLIC_LINK = 0o120000;

/** Writes entries under one folder. Links are made last, so that nothing is ever written through one. */
class Extraction {
  readonly #root: string;
  readonly #links = new Map<string, { readonly name: string; readonly target: string }>();

  constructor(root: string) {
    mkdirSync(root, { recursive: true });
    this.#root = realpathSync(root);
  }

  #place(name: string): string {
    const parts = name.split(/[/\\]/);
    if (/^([/\\]|[a-z]:)/i.test(name) || parts.includes("..")) {
      throw new Error(`the archive's entry ${JSON.stringify(name)} would land outside its folder`);
    }
    const path = join(this.#root, ...parts);
    mkdirSync(dirname(path), { recursive: true });
    return path;
  }

  directory(name: string): void {
    mkdirSync(this.#place(name), { recursive: true });
  }

  async file(name: string, mode: number, content: AsyncIterable<unknown>): Promise<void> {
    const options = { mode: mode & 0o111 ? 0o755 : 0o644, highWaterMark: 1 << 20 };
    await pipeline(content, createWriteStream(this.#place(name), options));
  }

  hardLink(name: string, target: string): void {
    copyFileSync(this.#place(target), this.#place(name));
  }

  symbolicLink(name: string, target: string): void {
    this.#links.set(this.#place(name), { name, target });
  }

  finish(): void {
    for (const [path, { target }] of this.#links) symlinkSync(target, path);
    for (const [path, { name }] of this.#links) {
      if (!existsSync(path)) rmSync(path);
      else if (!isInside(this.#root, realpathSync.native(path))) {
        throw new Error(`the archive's link ${JSON.stringify(name)} points outside its folder`);
      }
    }
  }
}

/** Unpacks into a new folder, which the caller removes if this fails. */
export async function unpackArchive(path: string, format: ArchiveFormat, directory: string): Promise<void> {
  const extraction = new Extraction(directory);
  await (format === "zip" ? unzip(path, extraction) : untar(path, format === "tar.gz", extraction));
  extraction.finish();
}

async function unzip(path: string, extraction: Extraction): Promise<void> {
  const { default: yauzl } = await import("yauzl");
  const zip = await new Promise<ZipFile>((resolve, reject) =>
    yauzl.open(path, { lazyEntries: true, decodeStrings: false }, (cause, opened) =>
      cause ? reject(cause) : resolve(opened),
    ),
  );
  async function extract(entry: Entry): Promise<void> {
    // Tools write UTF-8 names without saying so, and Go reads them as they are.
    const name = String(entry.fileName);
    const mode = entry.externalFileAttributes >>> 16;
    if (/[/\\]$/.test(name)) return extraction.directory(name);
    const content = await new Promise<Readable>((resolve, reject) =>
      zip.openReadStream(entry, (cause, stream) => (cause ? reject(cause) : resolve(stream))),
    );
    if ((mode & FILE_TYPE) === SYMBOLIC_LINK) extraction.symbolicLink(name, await text(content));
    else await extraction.file(name, mode, content);
  }
  await new Promise((resolve, reject) => {
    zip.on("entry", (entry: Entry) => extract(entry).then(() => zip.readEntry(), reject));
    zip.on("end", resolve).on("error", reject).readEntry();
  }).finally(() => zip.close());
}

async function untar(path: string, compressed: boolean, extraction: Extraction): Promise<void> {
  const { default: tar } = await import("tar-stream");
  const entries = tar.extract();
  const file = createReadStream(path);
  const plain = compressed ? createGunzip() : new PassThrough();
  for (const stream of [file, plain] as Readable[]) stream.on("error", (cause: Error) => entries.destroy(cause));
  file.pipe(plain).pipe(entries);
  try {
    for await (const entry of entries) {
      const { name, type, mode, linkname } = entry.header;
      if (type === "file") await extraction.file(name, mode ?? 0, entry);
      else entry.resume();
      if (type === "directory") extraction.directory(name);
      if (type === "symlink") extraction.symbolicLink(name, linkname ?? "");
      if (type === "link") extraction.hardLink(name, linkname ?? "");
    }
  } finally {
    file.destroy();
  }
}
