/** Reads standard input a line at a time, and only while someone waits for one. */
export class LineReader {
  private text = "";
  private ended = false;
  private wake: (() => void) | undefined;

  constructor() {
    const finish = (): void => {
      this.ended = true;
      this.wake?.();
    };
    process.stdin.setEncoding("utf8").on("end", finish).on("error", finish);
    process.stdin.on("data", (chunk: string) => {
      this.text += chunk;
      this.wake?.();
    });
  }

  /** `hidden` turns the terminal's echo off. */
  async next(hidden: boolean, signal: AbortSignal | undefined): Promise<string | undefined> {
    const onAbort = (): void => this.wake?.();
    signal?.addEventListener("abort", onAbort);
    if (hidden) process.stdin.setRawMode(true);
    process.stdin.resume();
    // With echo off, Enter, Ctrl-C and Ctrl-D arrive as they are typed.
    const endings = hidden ? ["\r", "\n", "\x03", "\x04"] : ["\n"];
    const findEnd = (): number => Math.min(...endings.map((end) => this.text.indexOf(end)).filter((at) => at >= 0));
    while (findEnd() === Infinity && !this.ended && !signal?.aborted) {
      await new Promise<void>((resolve) => {
        this.wake = resolve;
      });
    }
    process.stdin.pause();
    if (hidden) process.stdin.setRawMode(false);
    signal?.removeEventListener("abort", onAbort);

    const end = findEnd();
    const [line, ending] = [this.text.slice(0, end), this.text[end]];
    this.text = this.text.slice(end + 1);
    if (signal?.aborted || ending === "\x03" || ending === "\x04" || (ending === undefined && line === "")) {
      return undefined;
    }
    return hidden ? applyErasures(line) : line.replace(/\r$/, "");
  }
}

function applyErasures(typed: string): string {
  const kept: string[] = [];
  for (const character of typed) {
    if (character === "\x7f" || character === "\b") kept.pop();
    else if (character === "\x15") kept.length = 0;
    else kept.push(character);
  }
  return kept.join("");
}
