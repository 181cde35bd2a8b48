// The block formats of RFC 1951.
import type { BitWriter } from "./bit-writer.ts";
import { bestCode, HuffmanCode } from "./huffman.ts";
import type { Block, Token } from "./matches.ts";

/** A symbol to be Huffman coded, and the plain bits that follow it. */
interface Coded {
  readonly symbol: number;
  readonly extra: number;
  readonly extraBits: number;
}

const END_OF_BLOCK = 256;
const MAX_STORED = 65535;
const HEADER_ORDER = [16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15];

/** Writes the smallest of the three formats. */
export function writeBlock(writer: BitWriter, { tokens, source }: Block): void {
  const literals = [...tokens, END_OF_BLOCK].map(literalOrLength);
  const distances = tokens.map((token) => (typeof token === "number" ? undefined : bucket(token.distance - 1, 1)));
  const usedDistances = distances.filter((distance) => distance !== undefined);
  const literalCounts = countSymbols(literals);
  const distanceCounts = usedDistances.length > 0 ? countSymbols(usedDistances) : [1];
  const dynamic = [bestCode(literalCounts, 15), bestCode(distanceCounts, 15)] as const;
  const fixed = fixedCodes();
  const header = dynamicHeader(...dynamic);

  const plainBits = 3 + extraBitsOf(literals) + extraBitsOf(usedDistances);
  const fixedBits = plainBits + fixed[0].cost(literalCounts) + fixed[1].cost(distanceCounts);
  const dynamicBits = plainBits + header.bits + dynamic[0].cost(literalCounts) + dynamic[1].cost(distanceCounts);
  if (source && source.length <= MAX_STORED && (source.length + 5) * 8 < Math.min(fixedBits, dynamicBits)) {
    writeStored(writer, source, false);
    return;
  }
  const isDynamic = dynamicBits < fixedBits;
  writer.write(isDynamic ? 0b100 : 0b010, 3);
  if (isDynamic) header.write(writer);
  const [literalCode, distanceCode] = isDynamic ? dynamic : fixed;
  literals.forEach((literal, index) => {
    writeCoded(writer, literalCode, literal);
    const distance = distances[index];
    if (distance) writeCoded(writer, distanceCode, distance);
  });
}

export function writeStored(writer: BitWriter, bytes: Uint8Array, isLast: boolean): void {
  writer.write(isLast ? 1 : 0, 3);
  writer.writeBytes([bytes.length, bytes.length >> 8, ~bytes.length, ~bytes.length >> 8].map((byte) => byte & 0xff));
  writer.writeBytes(bytes);
}

function fixedCodes(): readonly [HuffmanCode, HuffmanCode] {
  const lengthOf = (symbol: number): number => (symbol < 144 || symbol >= 280 ? 8 : symbol < 256 ? 9 : 7);
  const literals = Array.from({ length: 288 }, (_, symbol) => lengthOf(symbol));
  return [new HuffmanCode(literals), new HuffmanCode(new Array(30).fill(5))];
}

function plain(symbol: number): Coded {
  return { symbol, extra: 0, extraBits: 0 };
}

function literalOrLength(token: Token): Coded {
  if (typeof token === "number") return plain(token);
  if (token.length === 258) return plain(285);
  const coded = bucket(token.length - 3, 2);
  return { ...coded, symbol: coded.symbol + END_OF_BLOCK + 1 };
}

/** Lengths and distances are coded like small floats: `kept` bits after the leading one choose the symbol. */
function bucket(value: number, kept: number): Coded {
  const extraBits = Math.max(31 - Math.clz32(value) - kept, 0);
  return { symbol: (extraBits << kept) + (value >> extraBits), extra: value & ((1 << extraBits) - 1), extraBits };
}

function dynamicHeader(literals: HuffmanCode, distances: HuffmanCode): { bits: number; write(to: BitWriter): void } {
  const runs = runLengths([...literals.lengths, ...distances.lengths]);
  const counts = countSymbols(runs);
  const code = bestCode(counts, 7);
  const listed = HEADER_ORDER.slice(0, Math.max(HEADER_ORDER.findLastIndex((symbol) => counts[symbol]) + 1, 4));
  return {
    bits: 14 + 3 * listed.length + code.cost(counts) + extraBitsOf(runs),
    write(writer) {
      writer.write(literals.lengths.length - 257, 5);
      writer.write(distances.lengths.length - 1, 5);
      writer.write(listed.length - 4, 4);
      for (const symbol of listed) writer.write(code.lengths[symbol] ?? 0, 3);
      for (const run of runs) writeCoded(writer, code, run);
    },
  };
}

function runLengths(lengths: readonly number[]): Coded[] {
  const runs: Coded[] = [];
  for (let index = 0; index < lengths.length; ) {
    const length = lengths[index] ?? 0;
    const most = length === 0 ? 138 : lengths[index - 1] === length ? 6 : 1;
    let count = 1;
    while (count < most && lengths[index + count] === length) count++;
    if (count < 3) runs.push(plain(length));
    else if (length !== 0) runs.push({ symbol: 16, extra: count - 3, extraBits: 2 });
    else if (count < 11) runs.push({ symbol: 17, extra: count - 3, extraBits: 3 });
    else runs.push({ symbol: 18, extra: count - 11, extraBits: 7 });
    index += count < 3 ? 1 : count;
  }
  return runs;
}

/** Ends at the highest symbol in use. */
function countSymbols(items: readonly Coded[]): number[] {
  const counts: number[] = [];
  for (const { symbol } of items) counts[symbol] = (counts[symbol] ?? 0) + 1;
  return Array.from(counts, (count) => count ?? 0);
}

function extraBitsOf(items: readonly Coded[]): number {
  return items.reduce((bits, item) => bits + item.extraBits, 0);
}

function writeCoded(writer: BitWriter, code: HuffmanCode, { symbol, extra, extraBits }: Coded): void {
  code.write(writer, symbol);
  writer.write(extra, extraBits);
}
