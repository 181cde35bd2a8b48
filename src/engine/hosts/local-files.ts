import { join, resolve } from "node:path";
import { messageOf } from "../../diagnostics/diagnostic.ts";
import type { FileAccess } from "../../language/function.ts";
import { sha256, sha256OfChunks } from "../model/hashing.ts";
import { memo } from "../model/maps.ts";

/** Longer text is not kept in a record, and gets no diff. */
export const LONGEST_KEPT_TEXT = 4096;

export interface FileDigest {
  readonly sha256: string;
  /** Set for a short text file. */
  readonly text: string | undefined;
}

export type Found<T> = T | { readonly missing: string };

export interface FolderEntry {
  readonly path: string;
  readonly folder: boolean;
}

const MAX_FOLDER_DEPTH = 64;

/** By the file's version, so that the apply after a plan does not hash a large file again, nor does each `forget`. */
const hashed = new WeakMap<FileAccess, Map<string, FileDigest>>();

/** The scripts and sources on this machine. A file that many hosts get is looked at once, until `forget`. */
export class LocalFiles {
  private readonly digests = new Map<string, FileDigest>();
  private readonly listings = new Map<string, readonly FolderEntry[]>();

  constructor(private readonly files: FileAccess) {}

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
    return this.attempt(path, (absolute) => {
      const bytes = this.files.read(absolute);
      return bytes && { bytes };
    });
  }

  digest(path: string): Found<FileDigest> {
    const found = this.digests.get(path) ?? this.attempt(path, (absolute) => this.hash(absolute));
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
      const entries: FolderEntry[] = [];
      const walk = (prefix: string, depth: number): void => {
        for (const name of this.files.list(`${root}/${prefix}`).toSorted()) {
          const path = prefix + name;
          if (isOwn(path)) continue;
          // A link that leads back up would never end; read as a file, it gives an error that names it.
          const isFolder = depth < MAX_FOLDER_DEPTH && this.files.kind(`${root}/${path}`) === "directory";
          entries.push({ path, folder: isFolder });
          if (isFolder) walk(`${path}/`, depth + 1);
        }
      };
      walk("", 0);
      return entries;
    });
  }

  private hash(absolute: string): FileDigest | undefined {
    const known = hashed.get(this.files) ?? new Map<string, FileDigest>();
    hashed.set(this.files, known);
    const version = this.files.version(absolute);
    const digest = (version && known.get(version)) || streamedDigest(this.files.chunks(absolute));
    if (version && digest) known.set(version, digest);
    return digest;
  }

  private attempt<T>(path: string, read: (absolute: string) => T | undefined): Found<T> {
    try {
      return read(this.absolute(path)) ?? { missing: `There is no file at ${path}.` };
    } catch (cause) {
      return { missing: `${path} cannot be read: ${messageOf(cause)}` };
    }
  }
}

function streamedDigest(chunks: Iterable<Uint8Array> | undefined): FileDigest | undefined {
  if (!chunks) return undefined;
  const start: Buffer[] = [];
  let size = 0;
  const hash = sha256OfChunks(chunks, (chunk) => {
    size += chunk.length;
    if (size <= LONGEST_KEPT_TEXT) start.push(Buffer.from(chunk));
  });
  return { sha256: hash, text: size <= LONGEST_KEPT_TEXT ? shortText(Buffer.concat(start)) : undefined };
}

function shortText(bytes: Uint8Array): string | undefined {
  if (bytes.length > LONGEST_KEPT_TEXT || bytes.includes(0)) return undefined;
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
  return { sha256: sha256(bytes), text: shortText(bytes) };
}
