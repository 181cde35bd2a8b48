/** Characters. Past its head a log keeps only its tail, which is where a failure shows. */
export const HEAD_SIZE = 1 << 20;
const TAIL_SIZE = 1 << 16;

/** What one step has printed and is not yet written. Its memory is bounded. */
export class StepLog {
  private head = "";
  private room: number;
  private tail = "";
  private dropped = 0;

  constructor(room: number) {
    this.room = room;
  }

  /** Returns how much went to the head. */
  add(text: string): number {
    if (this.room > 0) {
      this.head += text;
      this.room -= text.length;
      return text.length;
    }
    this.tail += text;
    if (this.tail.length > 2 * TAIL_SIZE) {
      const cut = this.tail.indexOf("\n", this.tail.length - TAIL_SIZE) + 1;
      this.dropped += cut;
      this.tail = this.tail.slice(cut);
    }
    return 0;
  }

  /** What can be written now. */
  take(finished: boolean): string {
    const { head, tail, dropped } = this;
    this.head = "";
    if (!finished) return head;
    return `${head}${dropped > 0 ? `[${dropped} characters left out]\n` : ""}${tail}`;
  }
}
