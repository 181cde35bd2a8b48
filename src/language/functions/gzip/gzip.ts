// Compressed bytes often become a machine's user data, where any change replaces the machine. zlib chooses
// other matches and codes than Go does, so this folder makes the same choices as Go's default level.
import { BitWriter } from "./bit-writer.ts";
import { writeBlock, writeStored } from "./blocks.ts";
import { findMatches } from "./matches.ts";

const HEADER = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff];

export function gzip(data: Buffer): Buffer {
  const writer = new BitWriter();
  writer.writeBytes(HEADER);
  for (const block of findMatches(data)) writeBlock(writer, block);
  // Terraform flushes and then closes, and each leaves an empty block.
  writeStored(writer, new Uint8Array(), false);
  writeStored(writer, new Uint8Array(), true);
  for (const word of [crc32(data), data.length]) {
    writer.write(word & 0xffff, 16);
    writer.write(word >>> 16, 16);
  }
  return writer.finish();
}

function crc32(data: Uint8Array): number {
  let crc = -1;
  for (const byte of data) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  }
  return ~crc;
}
