import type { Edits } from "../../syntax/edits.ts";
import { scan } from "../../syntax/scanner.ts";

/** Of the text between two nodes, only the comments and line ends. */
export function withoutPunctuation({ text }: Edits, start: number, end: number): string {
  const gap = text.slice(start, end);
  const kept = scan(gap, { comments: true }).filter(({ kind }) => kind === "comment" || kind === "newline");
  return kept.map((token) => (token.kind === "comment" ? " " : "") + gap.slice(token.start, token.end)).join("");
}

/** Puts "=" between a key and its value, on one line. Comments that stood there go before the key. */
export function joinPair(edits: Edits, key: { start: number; end: number }, valueStart: number): void {
  const comments = withoutPunctuation(edits, key.end, valueStart).replace(/^\n+/, "");
  if (comments !== "") edits.insert(key.start, comments);
  edits.replace({ start: key.end, end: valueStart }, " = ");
}

/** Makes the gap end a line, without its commas and brackets. */
export function breakLine(edits: Edits, start: number, end: number, after = ""): void {
  const kept = withoutPunctuation(edits, start, end);
  edits.replace({ start, end }, (kept.endsWith("\n") ? kept : `${kept}\n`) + after);
}
