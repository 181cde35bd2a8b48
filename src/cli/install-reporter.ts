import type { Reporter } from "../install/place.ts";
import { teed } from "./json-output.ts";
import type { Terminal } from "./terminal.ts";
import type { JsonView } from "./views/json-view.ts";

export const INIT_SUCCESS = "output_init_success_message";

const megabytes = (bytes: number): string => (bytes / 1e6).toFixed(1);

export interface InstallReporter extends Reporter {
  /** A stage of init. `code` is the `message_code` that Terraform gives it in a `-json` stream. */
  stage(code: string, text: string): void;
  /** Takes the progress of downloads off the screen. */
  clear(): void;
}

/** Under `-json` it also takes over the terminal's diagnostics. */
export async function installReporter(terminal: Terminal, json = false, copy?: JsonView): Promise<InstallReporter> {
  if (!json) return teed(textReporter(terminal), copy && jsonReporter(copy));
  return jsonReporter(new (await import("./views/json-view.ts")).JsonView(terminal, false));
}

function jsonReporter(view: JsonView): InstallReporter {
  return {
    stage: (code, text) => view.send({ type: "init_output", text: text.trim(), fields: { message_code: code } }),
    line: (text) => view.send({ type: "log", text: text.trim() }),
    progress() {},
    clear() {},
  };
}

/** On a terminal, downloads share one line that is redrawn. In a log, a slow one gets a line now and then. */
function textReporter(terminal: Terminal): InstallReporter {
  const intervalMs = terminal.interactive ? 100 : 10_000;
  const downloads = new Map<string, string>();
  let shownAt = Date.now();
  let drawn = false;

  function clear(): void {
    if (drawn) terminal.write("\r\x1b[K");
    drawn = false;
  }

  function line(text: string): void {
    clear();
    terminal.print(text);
  }

  return {
    clear,
    line,
    stage: (code, text) => line(code === INIT_SUCCESS ? terminal.style.green(text) : terminal.style.bold(text)),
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
