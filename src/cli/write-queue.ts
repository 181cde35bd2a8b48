import { writeSync } from "node:fs";

const HIGH_WATER = 64 * 1024;
const FLUSH_DELAY_MS = 10;

type Descriptor = 1 | 2;

/** Standard output and error as one ordered, buffered queue. It avoids `process.stdout`, which is slow to load. */
export class WriteQueue {
  /** Why output was lost, unless it was only that the reader left. */
  failure: Error | undefined;
  private readonly chunks: { readonly descriptor: Descriptor; data: string | Buffer }[] = [];
  private readonly closed = new Set<Descriptor>();
  private size = 0;
  private blocked = false;
  private timer: NodeJS.Timeout | undefined;
  private waiters: (() => void)[] = [];

  /** `output` is the open file that stands for standard output. */
  constructor(private readonly output = 1) {}

  write(descriptor: Descriptor, text: string | Buffer): void {
    if (text.length === 0 || this.closed.has(descriptor)) return;
    const last = this.chunks.at(-1);
    if (last?.descriptor === descriptor && typeof last.data === "string" && typeof text === "string") last.data += text;
    else this.chunks.push({ descriptor, data: text });
    this.size += text.length;
    if (this.size >= HIGH_WATER && !this.blocked) this.flush();
    else this.timer ??= setTimeout(() => this.flush(), FLUSH_DELAY_MS);
  }

  /** A promise while the reader is behind. */
  pressure(): Promise<void> | undefined {
    return this.blocked && this.size >= HIGH_WATER ? this.drained() : undefined;
  }

  drained(): Promise<void> {
    return new Promise((resolve) => {
      this.waiters.push(resolve);
      if (!this.blocked) this.flush();
    });
  }

  /** Writes what the reader will take now, and comes back for the rest. */
  flush(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    for (let chunk = this.chunks[0]; chunk; chunk = this.chunks[0]) {
      const bytes = typeof chunk.data === "string" ? Buffer.from(chunk.data) : chunk.data;
      const written = this.attempt(chunk.descriptor, bytes);
      chunk.data = bytes.subarray(written);
      if (written === bytes.length) this.chunks.shift();
      else if (written === 0) break;
    }
    this.blocked = this.chunks.length > 0;
    if (this.blocked) {
      this.timer = setTimeout(() => this.flush(), 1);
      return;
    }
    this.size = 0;
    for (const resolve of this.waiters.splice(0)) resolve();
  }

  private attempt(descriptor: Descriptor, bytes: Buffer): number {
    if (this.closed.has(descriptor)) return bytes.length;
    try {
      return writeSync(descriptor === 1 ? this.output : descriptor, bytes);
    } catch (cause) {
      const problem = cause as NodeJS.ErrnoException;
      if (problem.code === "EAGAIN") return 0;
      // Losing the reader must not stop an apply halfway.
      this.closed.add(descriptor);
      if (problem.code !== "EPIPE" && problem.code !== "ECONNRESET") this.failure = problem;
      return bytes.length;
    }
  }
}
