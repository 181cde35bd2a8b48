import { isUtf8 } from "node:buffer";
import type { Failure } from "../../engine/ports/transport.ts";

const LIMIT = 1024 * 1024;

/** Asks a shell for the files in `$STEMFORM_OUTPUT`, and reads its answer. */
export class OutputReader {
  readonly script = `sf_outputs ${LIMIT + 1}\n`;
  readonly #files: { name: Buffer[]; value: Buffer[]; unreadable: boolean }[] = [];
  #part: "name" | "value" | undefined;
  #size = 0;

  note(name: string): void {
    const file = this.#files.at(-1);
    if (name === "unreadable" && file) file.unreadable = true;
    if (name === "name") this.#files.push({ name: [], value: [], unreadable: false });
    this.#part = name === "name" || name === "value" ? name : undefined;
  }

  data(chunk: Buffer): void {
    if (this.#part === "value") this.#size += chunk.length;
    if (this.#part && this.#size <= LIMIT) this.#files.at(-1)?.[this.#part].push(chunk);
  }

  result(): Map<string, string> | Failure {
    if (this.#size > LIMIT) return refusal("the files in $STEMFORM_OUTPUT hold more than 1 MiB in all");
    const output = new Map<string, string>();
    for (const file of this.#files) {
      const name = Buffer.concat(file.name);
      const value = Buffer.concat(file.value);
      const shown = `the file ${JSON.stringify(name.toString())} in $STEMFORM_OUTPUT`;
      if (file.unreadable) return refusal(`${shown} cannot be read`);
      if (!isUtf8(name)) return refusal(`the name of ${shown} is not UTF-8`);
      if (!isUtf8(value)) return refusal(`${shown} is not UTF-8 text; encode it with base64`);
      const text = value.toString();
      output.set(name.toString(), text.indexOf("\n") === text.length - 1 ? text.replace(/\r?\n$/, "") : text);
    }
    return output;
  }
}

function refusal(message: string): Failure {
  return { kind: "output", message };
}
