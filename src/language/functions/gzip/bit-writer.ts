/** Packs bits into bytes, least significant first. */
export class BitWriter {
  private readonly bytes: number[] = [];
  private pending = 0;
  private pendingCount = 0;

  /** At most 16 bits at a time. */
  write(value: number, count: number): void {
    this.pending |= value << this.pendingCount;
    for (this.pendingCount += count; this.pendingCount >= 8; this.pendingCount -= 8) {
      this.bytes.push(this.pending & 0xff);
      this.pending >>>= 8;
    }
  }

  /** Starts at the next whole byte. */
  writeBytes(bytes: Iterable<number>): void {
    this.write(0, -this.pendingCount & 7);
    for (const byte of bytes) this.bytes.push(byte);
  }

  finish(): Buffer {
    return Buffer.from(this.bytes);
  }
}
