import type { ChildProcessWithoutNullStreams } from "node:child_process";
import type { Readable, Writable } from "node:stream";

/** With neither a code nor a signal, the connection dropped. */
export interface Ending {
  readonly code?: number | undefined;
  readonly signal?: string | undefined;
}

/** A running process, here or on a host. */
export interface Channel {
  readonly stdin: Writable;
  readonly stdout: Readable;
  readonly stderr: Readable;
  /** Settles once it has ended and its output has been read. */
  readonly ended: Promise<Ending>;
  /** Hangs up. The process sees the end of its input. */
  close(): void;
}

export function processChannel(child: ChildProcessWithoutNullStreams): Channel {
  // Writing to a process that has ended is reported by `ended`.
  child.stdin.on("error", () => {});
  const ended = new Promise<Ending>((resolve) => {
    child.on("error", (error) => {
      child.stderr.emit("data", Buffer.from(error.message));
      resolve({ code: 127 });
    });
    child.on("close", (code, signal) => resolve({ code: code ?? undefined, signal: signal ?? undefined }));
  });
  const close = (): void => {
    for (const stream of [child.stdin, child.stdout, child.stderr]) stream.destroy();
    child.unref();
  };
  return { stdin: child.stdin, stdout: child.stdout, stderr: child.stderr, ended, close };
}
