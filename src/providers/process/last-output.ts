const KEPT_BYTES = 256 * 1024;
const SHOWN_LINES = 60;

/** Routine logging, which can hold request bodies and says nothing about a crash. */
const LOG_LINE = /^(\{.*"@level":"(trace|debug|info|warn)"|.{0,40}\[(TRACE|DEBUG|INFO|WARN)\])/;
const GO_CRASH = /^(panic|fatal error): /;

/** The end of what a plugin printed, in bounded memory. */
export class LastOutput {
  #chunks: Uint8Array[] = [];
  #size = 0;
  #crashing = false;

  push(chunk: Uint8Array): void {
    // The dump of every goroutine can be far longer than what is kept, and its start is what matters.
    if (this.#crashing && this.#size > 2 * KEPT_BYTES) return;
    this.#chunks.push(chunk);
    this.#size += chunk.length;
    if (this.#size <= 2 * KEPT_BYTES || this.#crashing) return;
    const all = Buffer.concat(this.#chunks);
    this.#crashing = all.includes("\ngoroutine ") && (all.includes("panic: ") || all.includes("fatal error: "));
    if (this.#crashing) return;
    this.#chunks = [all.subarray(-KEPT_BYTES)];
    this.#size = KEPT_BYTES;
  }

  text(): string {
    const lines = Buffer.concat(this.#chunks)
      .toString()
      .trimEnd()
      .split(/\r?\n/)
      .filter((line) => !LOG_LINE.test(line));
    const crash = lines.findIndex((line) => GO_CRASH.test(line));
    const shown = crash >= 0 ? lines.slice(crash, crash + SHOWN_LINES) : lines.slice(-SHOWN_LINES);
    return shown.map((line) => line.slice(0, 1000).replace(/[^\P{Cc}\t]/gu, "")).join("\n");
  }
}
