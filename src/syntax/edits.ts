import type { Range } from "../diagnostics/range.ts";

/** Changes to a text, all by its original offsets. Insertions at one offset keep their order. */
export class Edits {
  private readonly edits: { start: number; end: number; text: string }[] = [];

  constructor(readonly text: string) {}

  insert(at: number, text: string): void {
    this.edits.push({ start: at, end: at, text });
  }

  replace({ start, end }: Pick<Range, "start" | "end">, text: string): void {
    this.edits.push({ start, end, text });
  }

  wrap({ start, end }: Pick<Range, "start" | "end">, before: string, after: string): void {
    this.insert(start, before);
    this.insert(end, after);
  }

  /** An edit inside text that another has replaced is dropped. */
  result(): string {
    let result = "";
    let at = 0;
    for (const { start, end, text } of this.edits.toSorted((a, b) => a.start - b.start || a.end - b.end)) {
      if (start < at) continue;
      result += this.text.slice(at, start) + text;
      at = end;
    }
    return result + this.text.slice(at);
  }
}
