import { createReadStream, readFileSync, statSync } from "node:fs";
import { messageOf } from "../../diagnostics/diagnostic.ts";
import type { Failure } from "../../engine/ports/transport.ts";
import { onAbort, stopped } from "../deadline.ts";
import { complaint, shellFailure } from "./failures.ts";
import { printBytes } from "./quote.ts";
import type { Listener, Shell } from "./shell.ts";

export type Content = { readonly bytes: Uint8Array } | { readonly localPath: string };

/** Describes a step's failure, given the reason. */
export type Blame = (reason: string) => Failure;

/** Up to this size content travels inside the request. More is streamed, at the cost of two round trips. */
const LARGEST_INLINE = 32 * 1024;
const LARGEST_REQUEST = 256 * 1024;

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

  /** Runs `open`, appends the content to the file that the shell word `file` names, and runs `close`. */
  async write(
    content: Content,
    { open, file, close }: Record<"open" | "file" | "close", string>,
    blame: Blame,
  ): Promise<void> {
    if (this.failure) return;
    try {
      const size = "bytes" in content ? content.bytes.length : statSync(content.localPath).size;
      if (size > LARGEST_INLINE) {
        this.add(`${open} && sf_receive ${file} ${size} && ${close}`, blame);
        await this.#send("", {}, { content, size, blame });
        return;
      }
      const bytes = "bytes" in content ? content.bytes : readFileSync(content.localPath);
      this.add(`${open} && ${printBytes(bytes)} >>${file} && ${close}`, blame);
      if (this.#script.length > LARGEST_REQUEST) await this.flush();
    } catch (error) {
      await this.flush();
      this.failure ??= blame(messageOf(error));
    }
  }

  flush(): Promise<void> {
    return this.#send("", {});
  }

  /** Sends what is left and, if that passes, `command`, which must report the request as done itself. */
  finishWith(command: string, listener: Listener): Promise<void> {
    return this.#send(command, listener);
  }

  async #send(
    command: string,
    listener: Listener,
    stream?: { content: Content; size: number; blame: Blame },
  ): Promise<void> {
    this.failure ??= stopped(this.#stop);
    if (this.failure || this.#script + command === "") return;
    const shell = this.#shell;
    const blames = this.#blames.splice(0);
    const script = `sf_bad=\n${this.#script}if [ -n "$sf_bad" ]; then sf_say failed $sf_bad; sf_both done; else ${command || "sf_both done"}\nfi`;
    this.#script = "";
    let blame: Blame | undefined;
    const note: Listener["note"] = (name, text, from) => {
      if (name === "failed") blame = blames[Number(text)];
      else if (name === "broken") blame = stream?.blame;
      else if (name === "received") shell.channel.stdin.write(`${shell.tag}\n`);
      else if (name === "send" && stream) {
        pour(shell, stream.content, stream.size).catch((error) => {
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

/** A line that arrives before the command has started is lost, so it is repeated. In the end, hanging up does it. */
async function interruptUntil(shell: Shell, answered: Promise<unknown>): Promise<void> {
  shell.interrupt();
  const again = setInterval(() => shell.interrupt(), 200);
  const giveUp = setTimeout(() => shell.close(), 10_000);
  await answered;
  clearInterval(again);
  clearTimeout(giveUp);
}

/** Sends exactly `size` bytes: any more would be read as commands. */
async function pour(shell: Shell, content: Content, size: number): Promise<void> {
  const chunks: AsyncIterable<Uint8Array> | Uint8Array[] =
    "bytes" in content
      ? [content.bytes]
      : createReadStream(content.localPath, { end: size - 1, highWaterMark: 1 << 18 });
  let sent = 0;
  let written = (): void => {};
  void shell.channel.ended.then(() => written());
  for await (const chunk of chunks) {
    if (!shell.isOpen) return;
    await new Promise<void>((resolve) => {
      written = resolve;
      shell.channel.stdin.write(chunk, () => resolve());
    });
    sent += chunk.length;
  }
  if (sent < size) throw new Error("the source became shorter while it was being read");
}
