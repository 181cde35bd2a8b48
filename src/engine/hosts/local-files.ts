import { join, resolve } from "node:path";
import { messageOf } from "../../diagnostics/diagnostic.ts";
import type { FileAccess } from "../../language/function.ts";
import { sha256 } from "../model/hashing.ts";

/** Longer text is not kept in a record, and gets no diff. */
export const LONGEST_KEPT_TEXT = 4096;

export interface FileDigest {
  readonly sha256: string;
  /** Set for a short text file. */
  readonly text: string | undefined;
}

export type Found<T> = T | { readonly missing: string };

const MAX_FOLDER_DEPTH = 64;

/** The scripts and sources on this machine. A file that many hosts get is hashed once, until `forget`. */
export class LocalFiles {
  private readonly digests = new Map<string, FileDigest>();

  constructor(private readonly files: FileAccess) {}

  absolute(path: string): string {
    const { homeDirectory, workingDirectory } = this.files;
    return path === "~" || path.startsWith("~/") ? join(homeDirectory, path.slice(1)) : resolve(workingDirectory, path);
  }

  /** Call it after anything that may have written a file. */
  forget(): void {
    this.digests.clear();
  }

  read(path: string): Found<{ readonly bytes: Uint8Array }> {
    try {
      const bytes = this.files.read(this.absolute(path));
      return bytes ? { bytes } : { missing: `There is no file at ${path}.` };
    } catch (cause) {
      return { missing: `${path} cannot be read: ${messageOf(cause)}` };
    }
  }

  digest(path: string): Found<FileDigest> {
    const cached = this.digests.get(path);
    if (cached) return cached;
    const found = this.read(path);
    if ("missing" in found) return found;
    const digest = { sha256: sha256(found.bytes), text: shortText(found.bytes) };
    this.digests.set(path, digest);
    return digest;
  }

  isFolder(path: string): boolean {
    return this.files.kind(this.absolute(path)) === "directory";
  }

  /** Everything below a folder, parents first, as relative paths. */
  *below(folder: string, prefix = "", depth = 0): Generator<{ readonly path: string; readonly folder: boolean }> {
    for (const name of this.files.list(this.absolute(join(folder, prefix))).toSorted()) {
      const path = prefix === "" ? name : `${prefix}/${name}`;
      // A link that leads back up would never end; read as a file, it gives an error that names it.
      const isFolder = depth < MAX_FOLDER_DEPTH && this.isFolder(join(folder, path));
      yield { path, folder: isFolder };
      if (isFolder) yield* this.below(folder, path, depth + 1);
    }
  }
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
