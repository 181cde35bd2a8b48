import type { BitWriter } from "./bit-writer.ts";

/** A canonical Huffman code, given by the number of bits for each symbol. */
export class HuffmanCode {
  readonly lengths: readonly number[];
  private readonly codes: number[] = [];

  constructor(lengths: readonly number[]) {
    this.lengths = lengths;
    let code = 0;
    for (let length = 1; length <= 15; length++, code <<= 1) {
      lengths.forEach((wanted, symbol) => {
        if (wanted === length) this.codes[symbol] = reversed(code++, length);
      });
    }
  }

  write(writer: BitWriter, symbol: number): void {
    writer.write(this.codes[symbol] ?? 0, this.lengths[symbol] ?? 0);
  }

  /** The bits that symbols with these counts take. */
  cost(counts: readonly number[]): number {
    return counts.reduce((bits, count, symbol) => bits + count * (this.lengths[symbol] ?? 0), 0);
  }
}

interface Item {
  readonly weight: number;
  /** Undefined for a pair of items. */
  readonly symbol?: number;
}

/** The best code with no symbol longer than `maxLength`, by package-merge. Ties fall as they do in Go. */
export function bestCode(counts: readonly number[], maxLength: number): HuffmanCode {
  const byWeight = (left: Item, right: Item): number => left.weight - right.weight;
  const leaves = counts.flatMap((weight, symbol) => (weight > 0 ? [{ weight, symbol }] : [])).sort(byWeight);
  if (leaves.length <= 2) return new HuffmanCode(counts.map((count) => Math.sign(count)));
  const levels: Item[][] = [leaves];
  while (levels.length < Math.min(maxLength, leaves.length - 1)) {
    const below = levels[0] ?? [];
    const pairs = below.flatMap((item, index) =>
      index % 2 === 1 ? [{ weight: item.weight + (below[index - 1]?.weight ?? 0) }] : [],
    );
    levels.unshift([...pairs, ...leaves].sort(byWeight));
  }
  const lengths = counts.map(() => 0);
  let needed = 2 * leaves.length - 2;
  for (const level of levels) {
    const chosen = level.slice(0, needed);
    needed = 0;
    for (const { symbol } of chosen) {
      if (symbol === undefined) needed += 2;
      else lengths[symbol] = (lengths[symbol] ?? 0) + 1;
    }
  }
  return new HuffmanCode(lengths);
}

function reversed(code: number, length: number): number {
  let result = 0;
  for (let bit = 0; bit < length; bit++) result = (result << 1) | ((code >> bit) & 1);
  return result;
}
