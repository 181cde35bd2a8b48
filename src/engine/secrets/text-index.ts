/** The shortest text that can be indexed. */
export const HEAD_LENGTH = 4;

/** A half-open range of offsets. */
export type Span = [start: number, end: number];

interface Bucket {
  readonly texts: Set<string>;
  readonly lengths: Set<number>;
  /** The texts that a line end may cut in two. */
  readonly breakable: string[];
}

/** Finds any of a growing set of texts, in time that does not depend on how many there are. */
export class TextIndex {
  readonly #buckets = new Map<string, Bucket>();
  /** Rules out most offsets without making a string. */
  readonly #heads = new Uint8Array(1 << 18);
  #longestLine = 0;

  add(text: string, breakable: boolean): void {
    const head = text.slice(0, HEAD_LENGTH);
    const bucket = this.#buckets.get(head) ?? { texts: new Set(), lengths: new Set(), breakable: [] };
    this.#buckets.set(head, bucket);
    bucket.texts.add(text);
    bucket.lengths.add(text.length);
    this.#heads[hashHead(text, 0)] = 1;
    if (!breakable) return;
    bucket.breakable.push(text);
    this.#longestLine = Math.max(this.#longestLine, text.length);
  }

  /** Every occurrence, overlapping ones too, in the order of their starts. */
  find(text: string): Span[] {
    const spans: Span[] = [];
    if (this.#buckets.size === 0) return spans;
    for (let at = 0; at + HEAD_LENGTH <= text.length; at++) {
      const bucket = this.#bucketAt(text, at);
      if (!bucket) continue;
      for (const length of bucket.lengths) {
        if (at + length <= text.length && bucket.texts.has(text.slice(at, at + length))) spans.push([at, at + length]);
      }
    }
    return spans;
  }

  /** The first offset from which the rest of `text` begins a breakable text without finishing it; else its length. */
  unfinishedFrom(text: string): number {
    for (let at = Math.max(0, text.length - this.#longestLine); at + HEAD_LENGTH <= text.length; at++) {
      const bucket = this.#bucketAt(text, at);
      if (!bucket) continue;
      const tail = text.slice(at);
      for (const known of bucket.breakable) {
        if (known.length > tail.length && known.startsWith(tail)) return at;
      }
    }
    return text.length;
  }

  #bucketAt(text: string, at: number): Bucket | undefined {
    return this.#heads[hashHead(text, at)] ? this.#buckets.get(text.slice(at, at + HEAD_LENGTH)) : undefined;
  }
}

function hashHead(text: string, at: number): number {
  const packed =
    (text.charCodeAt(at) << 24) ^
    (text.charCodeAt(at + 1) << 16) ^
    (text.charCodeAt(at + 2) << 8) ^
    text.charCodeAt(at + 3);
  return Math.imul(packed, 0x9e3779b1) >>> 14;
}
