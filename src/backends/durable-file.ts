import {
  closeSync,
  fdatasync,
  fsync,
  mkdirSync,
  openSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
  writevSync,
} from "node:fs";
import { dirname } from "node:path";
import { decodeText } from "../syntax/encoding.ts";

/** A state holds secrets. */
const PRIVATE = 0o600;

export function syncData(descriptor: number, sync: typeof fsync | typeof fdatasync = fdatasync): Promise<void> {
  return new Promise((resolve, reject) => sync(descriptor, (cause) => (cause ? reject(cause) : resolve())));
}

export function errorCode(cause: unknown): string | undefined {
  return cause instanceof Error && "code" in cause ? String(cause.code) : undefined;
}

/** Undefined if there is no such file. */
export function readText(path: string): string | undefined {
  const bytes = readBytes(path);
  return bytes && decodeText(bytes);
}

/** Undefined if there is no such file. */
export function readBytes(path: string): Buffer | undefined {
  try {
    return readFileSync(path);
  } catch (cause) {
    if (errorCode(cause) === "ENOENT") return undefined;
    throw cause;
  }
}

/** A text, or its bytes in pieces. */
export type Content = string | readonly Buffer[];

function writeContent(descriptor: number, content: Content): void {
  if (typeof content === "string") writeFileSync(descriptor, content);
  else {
    const written = writevSync(descriptor, content);
    // A disk that fills up cuts the write short without an error. Writing the rest brings that error out.
    if (written < content.reduce((bytes, chunk) => bytes + chunk.length, 0))
      writeFileSync(descriptor, Buffer.concat(content).subarray(written));
  }
}

/** A complete private file beside its destination, still open and not yet in place. */
export class StagedFile {
  readonly path: string;
  readonly descriptor: number;

  constructor(destination: string, content: Content) {
    this.path = `${destination}.${process.pid}.tmp`;
    mkdirSync(dirname(destination), { recursive: true });
    rmSync(this.path, { force: true });
    this.descriptor = openSync(this.path, "wx+", PRIVATE);
    try {
      writeContent(this.descriptor, content);
    } catch (cause) {
      this.discard();
      throw cause;
    }
  }

  discard(): void {
    closeSync(this.descriptor);
    rmSync(this.path, { force: true });
  }
}

/** Puts `content` at `path` atomically and durably, and returns the new file, still open at its end. */
export async function openReplaced(path: string, content: Content): Promise<number> {
  const staged = new StagedFile(path, content);
  try {
    await syncData(staged.descriptor);
    renameSync(staged.path, path);
  } catch (cause) {
    staged.discard();
    throw cause;
  }
  await syncFolderOf(path);
  return staged.descriptor;
}

export async function replaceFile(path: string, content: Content): Promise<void> {
  closeSync(await openReplaced(path, content));
}

/** Makes a rename durable, where the file system has a way to. */
export async function syncFolderOf(path: string): Promise<void> {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(dirname(path), "r");
    await syncData(descriptor, fsync);
  } catch (cause) {
    if (errorCode(cause) === "EIO" || errorCode(cause) === "ENOSPC") throw cause;
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}
