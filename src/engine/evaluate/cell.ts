/** The evaluation that is under way. It fails when something that it reads has failed. */
export interface Reader {
  failed: boolean;
}

export interface Tracker {
  reader: Reader | undefined;
}

/** Something that cells read, and that tells them when it has changed. */
export class Source {
  private readers: Set<Cell<unknown>> | undefined;

  constructor(protected readonly tracker: Tracker) {}

  noteRead(): void {
    const { reader } = this.tracker;
    if (!(reader instanceof Cell)) return;
    this.readers ??= new Set();
    this.readers.add(reader);
  }

  changed(): void {
    if (!this.readers) return;
    const sources: Source[] = [this];
    for (const source of sources) {
      for (const reader of source.readers ?? []) {
        reader.forget();
        sources.push(reader);
      }
      source.readers = undefined;
    }
  }
}

/** A result that is worked out on first use, and again only after something that it read has changed. */
export class Cell<T> extends Source implements Reader {
  failed = false;
  private result: { readonly value: T } | undefined;

  constructor(
    tracker: Tracker,
    private readonly compute: (self: Reader) => T,
  ) {
    super(tracker);
  }

  get(): T {
    const outer = this.tracker.reader;
    if (!this.result) {
      this.tracker.reader = this;
      this.failed = false;
      try {
        this.result = { value: this.compute(this) };
      } finally {
        this.tracker.reader = outer;
      }
    }
    this.noteRead();
    if (outer && this.failed) outer.failed = true;
    return this.result.value;
  }

  forget(): void {
    this.result = undefined;
  }
}
