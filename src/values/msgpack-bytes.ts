export class MsgpackError extends Error {}

/** Writes each item in its shortest form. */
export class MsgpackWriter {
  private buffer = Buffer.allocUnsafe(512);
  private length = 0;

  bytes(): Uint8Array {
    return this.buffer.subarray(0, this.length);
  }

  nil(): void {
    this.head(0xc0);
  }

  bool(value: boolean): void {
    this.head(value ? 0xc3 : 0xc2);
  }

  integer(value: number | bigint): void {
    const small = Number(value);
    if (small >= -32 && small < 128) this.head(small & 0xff);
    else if (small > 0 && small < 2 ** 32) this.sized(small, 0xcc, 0xcd, 0xce);
    else if (small < 0 && small >= -(2 ** 31)) {
      const width = small >= -128 ? 0 : small >= -32768 ? 1 : 2;
      const at = this.head(0xd0 + width, 2 ** width);
      this.buffer.writeIntBE(small, at, 2 ** width);
    } else {
      const at = this.head(small < 0 ? 0xd3 : 0xcf, 8);
      this.buffer.writeBigInt64BE(BigInt(value), at);
    }
  }

  double(value: number): void {
    const at = this.head(0xcb, 8);
    this.buffer.writeDoubleBE(value, at);
  }

  string(text: string): void {
    const size = Buffer.byteLength(text);
    if (size < 32) this.head(0xa0 | size);
    else this.sized(size, 0xd9, 0xda, 0xdb);
    const at = this.reserve(size);
    this.buffer.write(text, at);
  }

  binary(data: Uint8Array): void {
    this.sized(data.length, 0xc4, 0xc5, 0xc6);
    this.raw(data);
  }

  array(size: number): void {
    if (size < 16) this.head(0x90 | size);
    else this.sized(size, undefined, 0xdc, 0xdd);
  }

  map(size: number): void {
    if (size < 16) this.head(0x80 | size);
    else this.sized(size, undefined, 0xde, 0xdf);
  }

  extension(code: number, data: Uint8Array): void {
    const fixed = [1, 2, 4, 8, 16].indexOf(data.length);
    if (fixed >= 0) this.head(0xd4 + fixed);
    else this.sized(data.length, 0xc7, 0xc8, 0xc9);
    this.head(code);
    this.raw(data);
  }

  raw(data: Uint8Array): void {
    const at = this.reserve(data.length);
    this.buffer.set(data, at);
  }

  private sized(size: number, one: number | undefined, two: number, four: number): void {
    const [code, width] = one !== undefined && size < 256 ? [one, 1] : size < 65536 ? [two, 2] : [four, 4];
    const at = this.head(code, width);
    this.buffer.writeUIntBE(size, at, width);
  }

  /** Gives the place of the `extra` bytes after the code. */
  private head(code: number, extra = 0): number {
    const at = this.reserve(1 + extra);
    this.buffer[at] = code;
    return at + 1;
  }

  private reserve(size: number): number {
    const at = this.length;
    this.length += size;
    if (this.length > this.buffer.length) {
      const larger = Buffer.allocUnsafe(this.length * 2);
      this.buffer.copy(larger, 0, 0, at);
      this.buffer = larger;
    }
    return at;
  }
}

/** An array or a map is only its header; its members follow. */
export type MsgpackItem =
  | null
  | boolean
  | number
  | bigint
  | string
  | { readonly kind: "array" | "map"; readonly size: number }
  | { readonly kind: "extension"; readonly code: number; readonly data: Uint8Array };

export class MsgpackReader {
  private readonly buffer: Buffer;
  private at = 0;

  constructor(bytes: Uint8Array) {
    this.buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  /** Binary data reads as UTF-8 text, which is all that the plugin protocol puts there. */
  next(): MsgpackItem {
    const { buffer } = this;
    const code = this.unsigned(1);
    if (code < 0x80) return code;
    if (code < 0x90) return this.container("map", code & 0x0f);
    if (code < 0xa0) return this.container("array", code & 0x0f);
    if (code < 0xc0) return this.text(code & 0x1f);
    if (code >= 0xe0) return code - 0x100;
    if (code === 0xc0) return null;
    if (code === 0xc1) throw new MsgpackError("the data is not msgpack");
    if (code <= 0xc3) return code === 0xc3;
    if (code <= 0xc6) return this.text(this.unsigned(1 << (code - 0xc4)));
    if (code <= 0xc9) return this.extension(this.unsigned(1 << (code - 0xc7)));
    if (code === 0xca) return buffer.readFloatBE(this.take(4));
    if (code === 0xcb) return buffer.readDoubleBE(this.take(8));
    if (code <= 0xce) return this.unsigned(1 << (code - 0xcc));
    if (code === 0xcf) return buffer.readBigUInt64BE(this.take(8));
    if (code <= 0xd2) return buffer.readIntBE(this.take(1 << (code - 0xd0)), 1 << (code - 0xd0));
    if (code === 0xd3) return buffer.readBigInt64BE(this.take(8));
    if (code <= 0xd8) return this.extension(1 << (code - 0xd4));
    if (code <= 0xdb) return this.text(this.unsigned(1 << (code - 0xd9)));
    return this.container(code <= 0xdd ? "array" : "map", this.unsigned(code % 2 === 0 ? 2 : 4));
  }

  /** Passes over one item and everything inside it. */
  skip(): void {
    for (let left = 1; left > 0; left--) {
      const item = this.next();
      if (item && typeof item === "object" && "size" in item) left += item.size * (item.kind === "map" ? 2 : 1);
    }
  }

  private container(kind: "array" | "map", size: number): MsgpackItem {
    if (size > this.buffer.length - this.at) throw new MsgpackError("the data ends too soon");
    return { kind, size };
  }

  private extension(size: number): MsgpackItem {
    const code = this.unsigned(1);
    return { kind: "extension", code, data: this.buffer.subarray(this.take(size), this.at) };
  }

  private text(size: number): string {
    return this.buffer.toString("utf8", this.take(size), this.at);
  }

  private unsigned(width: number): number {
    return this.buffer.readUIntBE(this.take(width), width);
  }

  private take(size: number): number {
    const start = this.at;
    this.at += size;
    if (this.at > this.buffer.length) throw new MsgpackError("the data ends too soon");
    return start;
  }
}
