import type { Reporter } from "../install/place.ts";
import type { Terminal } from "./terminal.ts";

const megabytes = (bytes: number): string => (bytes / 1e6).toFixed(1);

/** On a terminal, downloads share one line that is redrawn. In a log, a slow one gets a line now and then. */
export function installReporter(terminal: Terminal): Reporter & { clear(): void } {
  const intervalMs = terminal.interactive ? 100 : 10_000;
  const downloads = new Map<string, string>();
  let shownAt = Date.now();
  let drawn = false;

  function clear(): void {
    if (drawn) terminal.write("\r\x1b[K");
    drawn = false;
  }

  return {
    clear,
    line(text) {
      clear();
      terminal.print(text);
    },
    progress(what, received, total) {
      if (received === total) downloads.delete(what);
      else downloads.set(what, `${what} ${megabytes(received)}${total ? ` of ${megabytes(total)}` : ""} MB`);
      if (downloads.size === 0 || Date.now() - shownAt < intervalMs) return;
      shownAt = Date.now();
      const text = `  Downloading ${[...downloads.values()].join(", ")}`;
      clear();
      drawn = terminal.interactive;
      terminal.write(drawn ? terminal.style.dim(text.slice(0, (terminal.width ?? 80) - 1)) : `${text}\n`);
    },
  };
}
