/** A limit on how many things happen at once. Those that wait are served in order. */
export class Slots {
  private used = 0;
  private waiting: (() => void)[] = [];
  private next = 0;
  /** How many slots have been given back so far. */
  released = 0;

  constructor(private readonly size: number) {}

  get queued(): number {
    return this.waiting.length - this.next;
  }

  /** Calls `start` when a slot is free, which may be at once. */
  request(start: () => void): void {
    if (this.used >= this.size) {
      this.waiting.push(start);
      return;
    }
    this.used++;
    start();
  }

  release(): void {
    this.released++;
    const start = this.waiting[this.next];
    if (!start) {
      this.used--;
      return;
    }
    if (++this.next === this.waiting.length) {
      this.waiting = [];
      this.next = 0;
    }
    start();
  }

  async hold<T>(work: () => Promise<T>): Promise<T> {
    await new Promise<void>((resolve) => this.request(resolve));
    try {
      return await work();
    } finally {
      this.release();
    }
  }

  /** Works on every item, without a promise for each one that waits. True if all succeed. */
  async all<T>(items: readonly T[], work: (item: T) => Promise<boolean>): Promise<boolean> {
    const queue = items.values();
    let passed = true;
    const worker = async (): Promise<void> => {
      for (const item of queue) if (!(await this.hold(() => work(item)))) passed = false;
    };
    const workers = await Promise.allSettled(Array.from({ length: Math.min(this.size, items.length) }, worker));
    for (const outcome of workers) if (outcome.status === "rejected") throw outcome.reason;
    return passed;
  }
}
