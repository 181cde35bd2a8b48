import type { Terminal } from "./terminal.ts";

/** What a command says when it is interrupted. */
export interface InterruptWords {
  readonly first: string;
  readonly second: string;
  beforeLeaving?(): void;
}

const USUAL_WORDS: InterruptWords = {
  first: "Interrupted: starting nothing new, and recording what finishes. Interrupt again to leave at once.",
  second: "Interrupted again: leaving now. The next plan or apply reports what was still under way.",
};

/** The first signal asks the work to stop. The second leaves at once, which the journal makes safe. */
export function watchInterrupts(terminal: Terminal, words = USUAL_WORDS): AbortSignal {
  const controller = new AbortController();
  const stop = (): void => {
    if (controller.signal.aborted) {
      terminal.notice(words.second);
      words.beforeLeaving?.();
      terminal.abandon();
      process.exit(1);
    }
    terminal.notice(words.first);
    controller.abort();
  };
  process.on("SIGINT", stop);
  process.on("SIGTERM", stop);
  // A closing terminal can send several of these, and none is a request to hurry.
  process.on("SIGHUP", () => controller.abort());
  return controller.signal;
}

/** While another program has the terminal, Ctrl-C is meant for that one. */
export function ignoreInterrupts(): void {
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) process.removeAllListeners(name);
  process.on("SIGINT", () => {});
}
