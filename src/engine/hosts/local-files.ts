import type { Hash } from "node:crypto";
import { join, resolve } from "node:path";
import { messageOf } from "../../diagnostics/diagnostic.ts";
import type { FileAccess, FileStatus } from "../../language/function.ts";
import { sha256, startSha256 } from "../model/hashing.ts";
import { memo } from "../model/maps.ts";

/** Longer text is not kept in a record, and gets no diff. */
export const LONGEST_KEPT_TEXT = 4096;

export interface FileDigest {
  readonly sha256: string;
  /** Set for a short file. */
  readonly bytes: Uint8Array | undefined;
}

export type Found<T> = T | { readonly missing: string };

export interface FolderEntry {
  /** From the listed folder. */
  readonly path: string;
  /** The same, after that folder's path as the configuration gives it. */
  readonly source: string;
  readonly absolute: string;
  readonly folder: boolean;
  readonly status: FileStatus | undefined;
}

const MAX_FOLDER_DEPTH = 64;
const NO_BYTES = Buffer.alloc(0);

/** By the file's version, so that the apply after a plan does not hash a large file again, nor does each `forget`. */
const hashed = new WeakMap<FileAccess, Map<string, FileDigest>>();

/** The scripts and sources on this machine. A file that many hosts get is looked at once, until `forget`. */
export class LocalFiles {
  private readonly digests = new Map<string, FileDigest>();
  private readonly listings = new Map<string, readonly FolderEntry[]>();
  private readonly byVersion: Map<string, FileDigest>;

  constructor(private readonly files: FileAccess) {
    this.byVersion = hashed.get(files) ?? new Map();
    hashed.set(files, this.byVersion);
  }

  absolute(path: string): string {
    const { homeDirectory, workingDirectory } = this.files;
    return path === "~" || path.startsWith("~/") ? join(homeDirectory, path.slice(1)) : resolve(workingDirectory, path);
  }

  /** Call it after anything that may have written a file. */
  forget(): void {
    this.digests.clear();
    this.listings.clear();
  }

  read(path: string): Found<{ readonly bytes: Uint8Array }> {
    return this.attempt(path, () => {
      const bytes = this.files.read(this.absolute(path));
      return bytes && { bytes };
    });
  }

  /** `listed` is the file's entry from `below`, which spares a second look at the disk. */
  digest(path: string, listed?: FolderEntry): Found<FileDigest> {
    const found =
      this.digests.get(path) ??
      this.attempt(path, () => {
        const absolute = listed?.absolute ?? this.absolute(path);
        return this.hash(absolute, listed ? listed.status : this.files.status(absolute));
      });
    if (!("missing" in found)) this.digests.set(path, found);
    return found;
  }

  /** In octal, such as "0644". */
  mode(path: string): string | undefined {
    return this.files.mode(this.absolute(path))?.toString(8).padStart(4, "0");
  }

  isFolder(path: string): boolean {
    return this.files.kind(this.absolute(path)) === "directory";
  }

  /** Everything below a folder but Stemform's own files, parents first, as relative paths. */
  below(folder: string): readonly FolderEntry[] {
    return memo(this.listings, folder, () => {
      const root = this.absolute(folder);
      const isOwn = this.files.ownFilesBelow(root);
      const [sourcePrefix, absolutePrefix] = [prefixOf(folder), prefixOf(root)];
      const entries: FolderEntry[] = [];
      const walk = (prefix: string, depth: number): void => {
        for (const name of this.files.list(absolutePrefix + prefix).toSorted()) {
          const path = prefix + name;
          if (isOwn(path)) continue;
          const absolute = absolutePrefix + path;
          const status = this.files.status(absolute);
          // A link that leads back up would never end; read as a file, it gives an error that names it.
          const isFolder = depth < MAX_FOLDER_DEPTH && status?.isFolder === true;
          entries.push({ path, source: sourcePrefix + path, absolute, folder: isFolder, status });
          if (isFolder) walk(`${path}/`, depth + 1);
        }
      };
      walk("", 0);
      return entries;
    });
  }

  private hash(absolute: string, status: FileStatus | undefined): FileDigest | undefined {
    const version = status?.version;
    const known = version && this.byVersion.get(version);
    if (known) return known;
    const size = status?.size;
    const short = size !== undefined && size <= LONGEST_KEPT_TEXT && this.files.readExactly(absolute, size);
    const digest = short ? digestOf(short) : streamedDigest(this.files.chunks(absolute));
    if (version && digest) this.byVersion.set(version, digest);
    return digest;
  }

  private attempt<T>(path: string, read: () => T | undefined): Found<T> {
    try {
      return read() ?? { missing: `There is no file at ${path}.` };
    } catch (cause) {
      return { missing: `${path} cannot be read: ${messageOf(cause)}` };
    }
  }
}

/** The start of `join(folder, name)`. Over a large folder, `join` itself takes as long as reading the files. */
export function prefixOf(folder: string, joinPaths = join): string {
  return joinPaths(folder, "x").slice(0, -1);
}

function streamedDigest(chunks: Iterable<Uint8Array> | undefined): FileDigest | undefined {
  if (!chunks) return undefined;
  let start: Buffer = NO_BYTES;
  let hash: Hash | undefined;
  for (const chunk of chunks) {
    if (hash || start.length + chunk.length > LONGEST_KEPT_TEXT) {
      hash ??= startSha256().update(start);
      hash.update(chunk);
    } else start = Buffer.concat([start, chunk]);
  }
  return hash ? { sha256: hash.digest("hex"), bytes: undefined } : digestOf(start);
}

/** Undefined unless the file is short text. */
export function shortText({ bytes }: FileDigest): string | undefined {
  if (!bytes || bytes.includes(0)) return undefined;
  const text = Buffer.from(bytes).toString();
  return text.includes("\ufffd") || text !== text.normalize() ? undefined : text;
}

/** A script without the byte order mark and CRLF line ends that some editors add. Binaries are left alone. */
export function cleanScript(bytes: Uint8Array): Uint8Array {
  if (bytes.includes(0)) return bytes;
  const raw = Buffer.from(bytes).toString("latin1");
  return Buffer.from(raw.replace(/^\xef\xbb\xbf/, "").replaceAll("\r\n", "\n"), "latin1");
}

export function digestOf(bytes: Uint8Array): FileDigest {
  return { sha256: sha256(bytes), bytes: bytes.length > LONGEST_KEPT_TEXT ? undefined : bytes };
}
