// The protobuf wire format. A library for it takes longer to load than a small plugin takes to start.

export const VARINT = 0;
export const DELIMITED = 2;

const FIXED_SIZES: Readonly<Record<number, number>> = { 1: 8, 5: 4 };

export class WireReader {
  readonly #data: Buffer;
  #at = 0;

  constructor(data: Uint8Array) {
    this.#data = Buffer.isBuffer(data) ? data : Buffer.from(data.buffer, data.byteOffset, data.length);
  }

  get done(): boolean {
    return this.#at >= this.#data.length;
  }

  varint(): number {
    const start = this.#at;
    let value = 0;
    for (let scale = 1; ; scale *= 128) {
      const byte = this.#data[this.#advance(1)] ?? 0;
      value += (byte & 0x7f) * scale;
      if (byte < 0x80) break;
    }
    if (value <= Number.MAX_SAFE_INTEGER) return value;
    // A negative number comes as its 64-bit two's complement.
    const digits = this.#data.subarray(start, this.#at);
    return Number(
      BigInt.asIntN(
        64,
        digits.reduceRight((sum, byte) => (sum << 7n) | BigInt(byte & 0x7f), 0n),
      ),
    );
  }

  /** A view, not a copy. */
  bytes(): Buffer {
    return this.#data.subarray(this.#advance(this.varint()), this.#at);
  }

  text(): string {
    return this.#data.toString("utf8", this.#advance(this.varint()), this.#at);
  }

  skip(wireType: number): void {
    if (wireType === VARINT) this.varint();
    else this.#advance(wireType === DELIMITED ? this.varint() : (FIXED_SIZES[wireType] ?? -1));
  }

  /** Gives the position before the move. */
  #advance(size: number): number {
    const start = this.#at;
    if (size < 0 || start + size > this.#data.length) throw new Error("its answer is not a valid message.");
    this.#at += size;
    return start;
  }
}

export class WireWriter {
  #data = Buffer.allocUnsafe(512);
  #at = 0;

  tag(number: number, wireType: number): this {
    return this.varint(number * 8 + wireType);
  }

  /** Nothing that a client sends is negative. */
  varint(value: number): this {
    this.#reserve(10);
    let rest = value;
    for (; rest >= 0x80; rest = Math.floor(rest / 128)) this.#data[this.#at++] = (rest % 128) | 0x80;
    this.#data[this.#at++] = rest;
    return this;
  }

  bytes(value: Uint8Array): this {
    this.varint(value.length).#reserve(value.length);
    this.#data.set(value, this.#at);
    this.#at += value.length;
    return this;
  }

  finish(): Buffer {
    return this.#data.subarray(0, this.#at);
  }

  #reserve(size: number): void {
    if (this.#at + size <= this.#data.length) return;
    const larger = Buffer.allocUnsafe(this.#at + Math.max(size, this.#data.length) + 64);
    this.#data.copy(larger, 0, 0, this.#at);
    this.#data = larger;
  }
}
