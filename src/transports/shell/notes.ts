import type { Readable } from "node:stream";

const LEAD = 0x01;
const LONGEST_NOTE = 8192;
const NOTHING = Buffer.alloc(0);

export interface NoteReader {
  /** The stream is paused while a returned promise is pending. */
  data(chunk: Buffer): Promise<void> | undefined;
  note(name: string, text: string): void;
}

/** A command that prints a note. `word` is one shell word: the name, and after a space the text. */
export function printNote(tag: string, word: string): string {
  return `printf '\\001%s %s\\n' ${tag} ${word}`;
}

/**
 * Splits a stream into its bytes and the notes among them: lines of byte 1, a random tag, a name and a text. Returns
 * the way to stop reading.
 */
export function readNotes(stream: Readable, tag: string, reader: NoteReader): () => void {
  const marker = Buffer.from(`\x01${tag} `);
  let held: Buffer = NOTHING;
  let waiting = 0;
  const resume = (): void => {
    if (--waiting === 0) stream.resume();
  };
  const deliver = (chunk: Buffer): void => {
    const pending = chunk.length > 0 ? reader.data(chunk) : undefined;
    if (!pending) return;
    if (waiting++ === 0) stream.pause();
    pending.then(resume, resume);
  };
  const read = (chunk: Buffer): void => {
    let rest = held.length > 0 ? Buffer.concat([held, chunk]) : chunk;
    for (;;) {
      const start = rest.indexOf(marker);
      const end = start < 0 ? -1 : rest.indexOf(0x0a, start);
      if (end < 0) {
        const keep = start >= 0 && rest.length - start < LONGEST_NOTE ? start : partialMarkerStart(rest, marker);
        held = rest.subarray(keep);
        deliver(rest.subarray(0, keep));
        return;
      }
      deliver(rest.subarray(0, start));
      const [name = "", ...words] = rest
        .toString("utf8", start + marker.length, end)
        .trimEnd()
        .split(" ");
      reader.note(name, words.join(" "));
      rest = rest.subarray(end + 1);
    }
  };
  const flush = (): void => deliver(held);
  stream.on("data", read).on("end", flush);
  // The channel's own ending reports a broken stream.
  stream.on("error", () => {});
  return () => void stream.off("data", read).off("end", flush);
}

function partialMarkerStart(bytes: Buffer, marker: Buffer): number {
  const from = Math.max(0, bytes.length - marker.length);
  const lead = bytes.subarray(from).lastIndexOf(LEAD);
  if (lead < 0) return bytes.length;
  const tail = bytes.subarray(from + lead);
  return tail.equals(marker.subarray(0, tail.length)) ? from + lead : bytes.length;
}
