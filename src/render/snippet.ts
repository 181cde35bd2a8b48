import { lineStarts, positionAt, type Range } from "../diagnostics/range.ts";

/** The whole source lines that a range touches. */
export interface Snippet {
  /** The header of the top-level block around it, such as `resource "a" "b"`. */
  readonly context: string | undefined;
  readonly firstLine: number;
  readonly code: string;
  /** Where the range lies within `code`. */
  readonly start: number;
  readonly end: number;
}

const BLOCK_HEADER =
  /^[ \t]*((?:resource|data|ephemeral|provisioner)(?:[ \t]+"[^"\n]*"){2}|(?:variable|output|module|provider|check|verify)[ \t]+"[^"\n]*")[ \t]*\{|^(locals|terraform|moved|removed|import)[ \t]*\{/;

export function snippetOf(range: Range): Snippet {
  const { file } = range;
  const starts = lineStarts(file);
  const firstLine = positionAt(file, range.start).line;
  const lastLine = positionAt(file, Math.max(range.start, range.end - 1)).line;
  const offset = starts[firstLine - 1] ?? 0;
  const code = file.text.slice(offset, starts[lastLine]).replace(/\r?\n$/, "");
  const start = Math.min(range.start - offset, code.length);
  return {
    context: contextOf(range, firstLine),
    firstLine,
    code,
    start,
    end: Math.min(range.end - offset, code.length),
  };
}

/** Judged from the text alone, so that it also works in a file that does not parse. */
function contextOf({ file }: Range, line: number): string | undefined {
  const starts = lineStarts(file);
  for (let index = line - 1; index >= 0; index--) {
    const text = file.text.slice(starts[index], starts[index + 1]);
    const header = BLOCK_HEADER.exec(text);
    const above = index < line - 1;
    if (header) return above && /\}\s*$/.test(text) ? undefined : (header[1] ?? header[2])?.replace(/"\s+"/, '" "');
    if (above && text.startsWith("}")) return undefined;
  }
  return undefined;
}
