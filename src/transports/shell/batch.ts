import { messageOf } from "../../diagnostics/diagnostic.ts";
import type { Failure } from "../../engine/ports/transport.ts";
import { onAbort, stopped } from "../deadline.ts";
import { bytesOf, type Content, chunksOf, type Sized, sized } from "../files/content.ts";
import { complaint, shellFailure } from "./failures.ts";
import { printBytes } from "./quote.ts";
import type { Listener, Shell } from "./shell.ts";

export type { Content };

/** `file` is a shell word. `open` runs before anything is appended to it, and `close` after. */
type WriteSteps = Record<"open" | "file" | "close", string>;

/** Describes a step's failure, given the reason. */
export type Blame = (reason: string) => Failure;

/** Bytes that a step reads from the shell's input, once it has asked for them. */
interface Input {
  readonly chunks: Iterable<Uint8Array> | AsyncIterable<Uint8Array>;
  readonly blame: Blame;
}

/** Work on this machine that some steps must wait for. */
type Prerequisite = () => Promise<void> | undefined;

/** Up to this size content travels inside the request. More is streamed, at the cost of two round trips. */
export const LARGEST_INLINE = 32 * 1024;
const LARGEST_REQUEST = 2 * 1024 * 1024;

/** Steps for one shell, sent in as few requests as possible. The first that fails stops the rest. */
export class Batch {
  failure: Failure | undefined;
  readonly #shell: Shell;
  readonly #stop: AbortSignal;
  readonly #onNote: Listener["note"];
  #script = "";
  #blames: Blame[] = [];
  #input: Input | undefined;
  #beforeRequest: Prerequisite[] = [];
  #beforeInput: Prerequisite[] = [];

  constructor(shell: Shell, stop: AbortSignal, onNote?: Listener["note"]) {
    this.#shell = shell;
    this.#stop = stop;
    this.#onNote = onNote;
  }

  add(step: string, blame: Blame): void {
    this.#script += `[ -n "$sf_bad" ] || { ${step}; } || sf_bad=${this.#blames.push(blame) - 1}\n`;
  }

  async write(content: Content, steps: WriteSteps, blame: Blame): Promise<void> {
    try {
      await this.put(sized(content), steps, blame);
    } catch (error) {
      await this.fail(blame(messageOf(error)));
    }
  }

  /** `write`, for content whose size is known. A lone word is the file, with nothing to open or close. */
  async put(source: Sized, steps: WriteSteps | string, blame: Blame): Promise<void> {
    if (this.failure) return;
    const { open = ":", file, close = ":" } = typeof steps === "string" ? { file: steps } : steps;
    if (source.size > LARGEST_INLINE) return this.stream([source], { open, file, close }, blame);
    try {
      this.add(`${open} && ${printBytes(bytesOf(source.content))} >>${file} && ${close}`, blame);
    } catch (error) {
      await this.fail(blame(messageOf(error)));
    }
    if (this.#script.length > LARGEST_REQUEST) await this.flush();
  }

  /** A request has room for one step that reads input. */
  get takesInput(): boolean {
    return this.#input === undefined;
  }

  /** Adds a step that reads exactly these bytes. Later steps go in the same request. */
  async addReading(step: string, input: Input): Promise<void> {
    if (!this.takesInput) await this.flush();
    this.add(step, input.blame);
    this.#input = input;
  }

  /**
   * The steps that are added from now on wait for `work`. If they follow a step that reads input, holding that input
   * back is enough, and the host gets on with the earlier steps meanwhile.
   */
  addPrerequisite(work: Prerequisite): void {
    (this.takesInput ? this.#beforeRequest : this.#beforeInput).push(work);
  }

  /** Sends the steps so far, and then the parts, one after another, into one file. */
  async stream(parts: readonly Sized[], { open, file, close }: WriteSteps, blame: Blame): Promise<void> {
    const size = parts.reduce((sum, part) => sum + part.size, 0);
    await this.addReading(`${open} && sf_receive ${file} ${size} && ${close}`, { chunks: chunksOf(parts), blame });
    await this.flush();
  }

  /** The steps so far still run, and a failure among them comes first. */
  async fail(failure: Failure): Promise<void> {
    await this.flush();
    this.failure ??= failure;
  }

  flush(): Promise<void> {
    return this.#send("", {});
  }

  /** Sends what is left and, if that passes, `command`, which must report the request as done itself. */
  async finishWith(command: string, listener: Listener): Promise<void> {
    // A request that reads input can only be stopped by hanging up.
    if (!this.takesInput) await this.flush();
    await this.#send(command, listener);
  }

  async #send(command: string, listener: Listener): Promise<void> {
    const input = this.#input;
    const beforeInput = this.#beforeInput.splice(0);
    this.#input = undefined;
    for (const work of this.#beforeRequest.splice(0)) if (!this.failure) await work();
    this.failure ??= stopped(this.#stop);
    if (this.failure || this.#script + command === "") return;
    const shell = this.#shell;
    const blames = this.#blames.splice(0);
    const script = `sf_bad=\n${this.#script}if [ -n "$sf_bad" ]; then sf_say failed $sf_bad; sf_both done; else ${command || "sf_both done"}\nfi`;
    this.#script = "";
    let blame: Blame | undefined;
    const giveUp = (error: unknown): void => {
      this.failure ??= input?.blame(messageOf(error));
      shell.close();
    };
    const note: Listener["note"] = (name, text, from) => {
      if (name === "failed") blame ??= blames[Number(text)];
      else if (name === "broken") blame = input?.blame;
      else if (name === "received") shell.channel.stdin.write(`${shell.tag}\n`);
      else if (name === "send" && input) ready.then(() => pour(shell, input)).catch(giveUp);
      this.#onNote?.(name, text, from);
      listener.note?.(name, text, from);
    };
    const answered = shell.request(script, { ...listener, note }, { selfEnding: true });
    const ready = Promise.all(beforeInput.map(async (work) => work()));
    const forget = onAbort(this.#stop, () => (input ? shell.close() : void interruptUntil(shell, answered)));
    const [reply] = await Promise.all([answered, ready.catch(giveUp)]);
    forget();
    this.failure ??= stopped(this.#stop) ?? blame?.(complaint(reply.errors)) ?? shellFailure(reply);
  }
}

/** A line that arrives before the command has started is lost, so it is repeated. In the end, hanging up does it. */
async function interruptUntil(shell: Shell, answered: Promise<unknown>): Promise<void> {
  shell.interrupt();
  const again = setInterval(() => shell.interrupt(), 200);
  const giveUp = setTimeout(() => shell.close(), 10_000);
  await answered;
  clearInterval(again);
  clearTimeout(giveUp);
}

/** Sends exactly as many bytes as were announced: any more would be read as commands. */
async function pour(shell: Shell, { chunks }: Input): Promise<void> {
  let written = (): void => {};
  void shell.channel.ended.then(() => written());
  for await (const chunk of chunks) {
    if (!shell.isOpen) return;
    await new Promise<void>((resolve) => {
      written = resolve;
      shell.channel.stdin.write(chunk, () => resolve());
    });
  }
}
