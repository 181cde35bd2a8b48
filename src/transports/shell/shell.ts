import { randomBytes } from "node:crypto";
import type { Channel } from "./channel.ts";
import { shellLibrary } from "./library.ts";
import { readNotes } from "./notes.ts";

export type StreamName = "stdout" | "stderr";

export interface Listener {
  /** The stream is paused while a returned promise is pending. */
  data?(stream: StreamName, chunk: Buffer): Promise<void> | undefined;
  note?(name: string, text: string, stream: StreamName): void;
}

export interface Reply {
  /** "unstarted" and "lost" both mean that the shell has ended: before it took up the request, or after. */
  readonly ending: "done" | "unstarted" | "lost";
  /** The last of what was printed on standard error. */
  readonly errors: string;
}

interface Request {
  readonly listener: Listener;
  readonly begun: Set<StreamName>;
  readonly done: Set<StreamName>;
  readonly resolve: (reply: Reply) => void;
}

const KEPT_ERROR_BYTES = 2000;

export function randomName(): string {
  return randomBytes(10).toString("hex");
}

/** A POSIX shell that is kept running and reads one request after another, which saves a login for each. */
export class Shell {
  readonly tag = randomName();
  readonly channel: Channel;
  #request: Request | undefined;
  /** A listener also hears what its request prints late, until the next one begins. */
  readonly #listeners: Record<StreamName, Listener | undefined> = { stdout: undefined, stderr: undefined };
  #errors = "";
  #opening: string;
  #open = true;

  /** `setUp` must set `sf_base`, where relative paths start, and `sf_home`. */
  constructor(channel: Channel, setUp: string) {
    this.channel = channel;
    this.#opening = `${shellLibrary(this.tag)}${setUp}\n`;
    for (const stream of ["stdout", "stderr"] as const) {
      readNotes(channel[stream], this.tag, {
        data: (chunk) => this.#data(stream, chunk),
        note: (name, text) => this.#note(stream, name, text),
      });
    }
    void channel.ended.then(() => this.#end());
  }

  get isOpen(): boolean {
    return this.#open;
  }

  /** Runs `script`, which reports its own end if `selfEnding`. `before` runs while the last listener still hears. */
  request(script: string, listener: Listener = {}, { before = ":", selfEnding = false } = {}): Promise<Reply> {
    if (!this.#open) return Promise.resolve({ ending: "unstarted", errors: this.#errors.trim() });
    return new Promise((resolve) => {
      this.#request = { listener, begun: new Set(), done: new Set(), resolve };
      // The braces make the shell read all of it before it runs any: a request that is cut off does nothing.
      const end = selfEnding ? "" : "sf_both done";
      this.channel.stdin.write(`${this.#opening}{ ${before}; sf_both begin\n${script}\n${end}\n}\n`);
      this.#opening = "";
    });
  }

  /** Asks the running command to stop. An idle shell reads it as an empty line. */
  interrupt(): void {
    if (this.#open) this.channel.stdin.write("\n");
  }

  /** Tells a guard that its command has ended. An idle shell reads it as a command that does nothing. */
  dismissGuard(): void {
    if (this.#open) this.channel.stdin.write(":\n");
  }

  /** The shell stops what it is running, and removes its temporary files. */
  close(): void {
    if (this.#open) this.channel.close();
    this.#end();
  }

  #data(stream: StreamName, chunk: Buffer): Promise<void> | undefined {
    const listener = this.#listeners[stream];
    // Before the first request, either stream may say why the login is going no further.
    if (stream === "stderr" || !listener) {
      this.#errors = (this.#errors + chunk.subarray(-KEPT_ERROR_BYTES).toString()).slice(-KEPT_ERROR_BYTES);
    }
    return this.#open ? listener?.data?.(stream, chunk) : undefined;
  }

  #note(stream: StreamName, name: string, text: string): void {
    const request = this.#request;
    if (!request) return;
    if (name === "begin") {
      request.begun.add(stream);
      this.#listeners[stream] = request.listener;
      if (stream === "stderr") this.#errors = "";
    } else if (name !== "done") request.listener.note?.(name, text, stream);
    else if (request.done.add(stream).size === 2) this.#settle("done");
  }

  #end(): void {
    this.#open = false;
    this.#settle(this.#request?.begun.size ? "lost" : "unstarted");
  }

  #settle(ending: Reply["ending"]): void {
    const request = this.#request;
    this.#request = undefined;
    request?.resolve({ ending, errors: this.#errors.trim() });
  }
}
