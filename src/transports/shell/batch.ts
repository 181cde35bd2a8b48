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

/** Content of at most `LARGEST_INLINE` bytes, for a new file that nothing else depends on. `file` is a shell word. */
export interface SmallFile {
  readonly source: Sized;
  readonly file: string;
  readonly blame: Blame;
}

/** Up to this size content travels inside the request. More is streamed, at the cost of two round trips. */
export const LARGEST_INLINE = 32 * 1024;
const LARGEST_REQUEST = 2 * 1024 * 1024;
/** Creating a file keeps a shell waiting, so several shells share the files. Fewer than this do not repay a fork. */
const FEWEST_PER_WRITER = 100;
const MOST_WRITERS = 4;

/** Steps for one shell, sent in as few requests as possible. The first that fails stops the rest. */
export class Batch {
  failure: Failure | undefined;
  readonly #shell: Shell;
  readonly #stop: AbortSignal;
  readonly #onNote: Listener["note"];
  #script = "";
  #blames: Blame[] = [];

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

  /** Writes the files in any order. */
  async putAll(files: readonly SmallFile[]): Promise<void> {
    if (files.length < 2 * FEWEST_PER_WRITER) {
      for (const { source, file, blame } of files) await this.put(source, file, blame);
      return;
    }
    let steps: string[] = [];
    let length = this.#script.length;
    for (const [at, { source, file, blame }] of files.entries()) {
      if (this.failure) return;
      try {
        const print = printBytes(bytesOf(source.content));
        steps.push(`${print} >>${file} || sf_quit ${this.#blames.push(blame) - 1}\n`);
        length += print.length + file.length;
      } catch (error) {
        return this.fail(blame(messageOf(error)));
      }
      if (length <= LARGEST_REQUEST && at < files.length - 1) continue;
      this.add(sideBySide(steps), blame);
      if (length > LARGEST_REQUEST) await this.flush();
      [steps, length] = [[], 0];
    }
  }

  /** Sends the steps so far, and then the parts, one after another, into one file. */
  stream(parts: readonly Sized[], { open, file, close }: WriteSteps, blame: Blame): Promise<void> {
    const size = parts.reduce((sum, part) => sum + part.size, 0);
    this.add(`${open} && sf_receive ${file} ${size} && ${close}`, blame);
    return this.#send("", {}, { parts, blame });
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
  finishWith(command: string, listener: Listener): Promise<void> {
    return this.#send(command, listener);
  }

  async #send(command: string, listener: Listener, stream?: { parts: readonly Sized[]; blame: Blame }): Promise<void> {
    this.failure ??= stopped(this.#stop);
    if (this.failure || this.#script + command === "") return;
    const shell = this.#shell;
    const blames = this.#blames.splice(0);
    const script = `sf_bad=\n${this.#script}if [ -n "$sf_bad" ]; then sf_say failed $sf_bad; sf_both done; else ${command || "sf_both done"}\nfi`;
    this.#script = "";
    let blame: Blame | undefined;
    const note: Listener["note"] = (name, text, from) => {
      if (name === "failed") blame ??= blames[Number(text)];
      else if (name === "broken") blame = stream?.blame;
      else if (name === "received") shell.channel.stdin.write(`${shell.tag}\n`);
      else if (name === "send" && stream) {
        pour(shell, stream.parts).catch((error) => {
          this.failure ??= stream.blame(messageOf(error));
          shell.close();
        });
      }
      this.#onNote?.(name, text, from);
      listener.note?.(name, text, from);
    };
    const answered = shell.request(script, { ...listener, note }, { selfEnding: true });
    const forget = onAbort(this.#stop, () => (stream ? shell.close() : void interruptUntil(shell, answered)));
    const reply = await answered;
    forget();
    this.failure ??= stopped(this.#stop) ?? blame?.(complaint(reply.errors)) ?? shellFailure(reply);
  }
}

/** One step that shares these among subshells. It is itself in the foreground, so no trap tidies up while they write. */
function sideBySide(steps: readonly string[]): string {
  const writers = Math.max(1, Math.min(Math.floor(steps.length / FEWEST_PER_WRITER), MOST_WRITERS));
  const size = Math.ceil(steps.length / writers);
  // Unlike `join`, adding strings copies none of their text.
  let script = "(sf_writers=\n";
  for (let at = 0; at < steps.length; at += size) {
    const share = steps.slice(at, at + size).reduce((text, step) => text + step);
    script += `(${share}) & sf_writers="$sf_writers $!"\n`;
  }
  return `${script}sf_await)`;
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
async function pour(shell: Shell, parts: readonly Sized[]): Promise<void> {
  let written = (): void => {};
  void shell.channel.ended.then(() => written());
  for (const part of parts) {
    for await (const chunk of chunksOf(part)) {
      if (!shell.isOpen) return;
      await new Promise<void>((resolve) => {
        written = resolve;
        shell.channel.stdin.write(chunk, () => resolve());
      });
    }
  }
}
