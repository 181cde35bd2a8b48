import type { Group } from "./changes.ts";
import { bytesOf, type Sized } from "./content.ts";

/** A small file, and its path within the archive. */
export interface Archived extends Sized {
  readonly name: string;
}

/** Two tar archives, one after the other, which a host can unpack at once. They are made while they are sent. */
export interface ArchivePair {
  readonly size: number;
  readonly firstSize: number;
  readonly chunks: Iterable<Uint8Array>;
}

const BLOCK = 512;
const END = 2 * BLOCK;
const LONGEST_NAME = 99;
const CHUNK_BYTES = 128 * 1024;
/** Where a header has these fields. */
const [SIZE_AT, CHECKSUM_AT] = [124, 148];

/** A plain file's header without name, size and checksum. The host's `tar` chooses the owner, and narrows the mode. */
const HEADER = Buffer.alloc(BLOCK);
HEADER.write("0000666\x000000000\x000000000", 100);
HEADER.write("00000000000\0        0", 136);
HEADER.write("ustar\x0000", 257);
const HEADER_SUM = sumOf(HEADER, 0, BLOCK);

/** Each `tar` has its own way with longer names. */
export function fitsArchive({ name }: Archived): boolean {
  return Buffer.byteLength(name) <= LONGEST_NAME;
}

/** In groups whose archives take at most `largest` bytes. */
export function inArchives<T extends Archived>(files: readonly T[], largest: number): Group<T>[] {
  const groups: Group<T>[] = [];
  let left = 0;
  for (const file of files) {
    const room = roomFor(file);
    if (room <= left) groups.at(-1)?.push(file);
    else {
      groups.push([file]);
      left = largest - 2 * END;
    }
    left -= room;
  }
  return groups;
}

/** The tar-stream package would take longer to load than a thousand files take to send. */
export function archivesOf(files: readonly Archived[]): ArchivePair {
  const middle = Math.ceil(files.length / 2);
  const [first, second] = [files.slice(0, middle), files.slice(middle)];
  function* chunks(): Generator<Uint8Array> {
    yield* chunksOf(first);
    yield* chunksOf(second);
  }
  const firstSize = sizeOf(first);
  return { size: firstSize + sizeOf(second), firstSize, chunks: chunks() };
}

function sizeOf(files: readonly Archived[]): number {
  return files.reduce((sum, file) => sum + roomFor(file), END);
}

function* chunksOf(files: readonly Archived[]): Generator<Uint8Array> {
  let chunk = Buffer.alloc(END);
  let used = 0;
  for (const file of files) {
    const room = roomFor(file);
    if (used + room + END > chunk.length) {
      if (used > 0) yield chunk.subarray(0, used);
      [chunk, used] = [Buffer.alloc(Math.max(CHUNK_BYTES, room + END)), 0];
    }
    writeEntry(file, chunk, used);
    used += room;
  }
  yield chunk.subarray(0, used + END);
}

function roomFor({ size }: Archived): number {
  return BLOCK + Math.ceil(size / BLOCK) * BLOCK;
}

function writeEntry({ name, content, size }: Archived, chunk: Buffer, at: number): void {
  const bytes = bytesOf(content);
  if (bytes.length !== size) throw new Error(`the source of ${name} changed while it was being read`);
  chunk.set(HEADER, at);
  const nameLength = chunk.write(name, at);
  const digits = chunk.write(size.toString(8).padStart(11, "0"), at + SIZE_AT, "latin1");
  const sum = HEADER_SUM + sumOf(chunk, at, nameLength) + sumOf(chunk, at + SIZE_AT, digits);
  chunk.write(`${sum.toString(8).padStart(6, "0")}\0`, at + CHECKSUM_AT, "latin1");
  chunk.set(bytes, at + BLOCK);
}

function sumOf(bytes: Uint8Array, start: number, length: number): number {
  let sum = 0;
  for (let at = start; at < start + length; at++) sum += bytes[at] ?? 0;
  return sum;
}
