import { needsSpace, type Word } from "./format-spacing.ts";
import { scan } from "./scanner.ts";
import { bracketChange } from "./token.ts";

/** The cells that line up with those of the neighbouring lines. A heredoc is part of the line that opens it. */
interface Line {
  readonly lead: Word[];
  /** From "=" on, if the value ends on this line. */
  readonly assignment: Word[];
  readonly comment: Word[];
}

const INDENT = 2;

/** Changes nothing but the spaces between tokens. */
export function layOut(text: string): string {
  const words = wordsOf(text);
  const lines = linesOf(words.slice(0, -1));
  indent(lines);
  for (const { lead, assignment } of lines) {
    space(lead);
    space(assignment);
  }
  align(lines, "assignment", ({ lead }) => widthOf(lead));
  align(lines, "comment", ({ lead, assignment }) => widthOf(lead) + widthOf(assignment));
  return words.map((word) => " ".repeat(word.spaces) + word.text).join("");
}

/** A line comment takes its line end with it. */
function wordsOf(text: string): Word[] {
  const words: Word[] = [];
  let at = 0;
  for (const { kind, start, end } of scan(text, { comments: true })) {
    const last = words.at(-1);
    const open = last?.kind === "comment" && !last.text.startsWith("/*") && !last.text.endsWith("\n");
    if (open && kind === "newline") last.text += text.slice(start, end);
    else words.push({ kind, text: text.slice(start, end), spaces: start - at });
    at = end;
  }
  return words;
}

function linesOf(words: readonly Word[]): Line[] {
  const lines: Line[] = [];
  let start = 0;
  for (const [index, { kind, text }] of words.entries()) {
    const ends = kind === "newline" || (kind === "comment" && text.endsWith("\n"));
    if (!ends && index < words.length - 1) continue;
    lines.push(cellsOf(words.slice(start, index + 1)));
    start = index + 1;
  }
  return lines;
}

function cellsOf(lead: Word[]): Line {
  const comment = lead.length > 1 && lead.at(-1)?.kind === "comment" ? lead.splice(-1) : [];
  const equals = lead.findIndex(({ kind }, index) => kind === "=" && index > 0);
  const assignment = equals > 0 && netBrackets(lead.slice(equals)) === 0 ? lead.splice(equals) : [];
  return { lead, assignment, comment };
}

function netBrackets(words: readonly Word[]): number {
  return words.reduce((sum, { kind }) => sum + bracketChange(kind), 0);
}

/** A line that opens brackets indents what follows by one level, however many it opens. */
function indent(lines: readonly Line[]): void {
  const levels: number[] = [];
  for (const { lead } of lines) {
    const heredoc = lead.findIndex(({ kind }) => kind === "openHeredoc");
    const change = netBrackets(heredoc < 0 ? lead : lead.slice(0, heredoc));
    for (let closing = -change; closing > 0 && levels.length > 0; ) {
      const open = levels.pop() ?? 0;
      if (open > closing) levels.push(open - closing);
      closing -= open;
    }
    const [first] = lead;
    if (first) first.spaces = first.kind === "newline" ? 0 : INDENT * levels.length;
    if (change > 0) levels.push(change);
  }
}

function space(cell: readonly Word[]): void {
  for (const [index, word] of cell.entries()) {
    const previous = cell[index - 1];
    if (previous) word.spaces = needsSpace(cell[index - 2], previous, word) ? 1 : 0;
  }
}

/** Lines up a cell across each run of lines that have one. */
function align(lines: readonly Line[], cell: "assignment" | "comment", widthBefore: (line: Line) => number): void {
  let run: { first: Word; width: number }[] = [];
  for (const line of [...lines, undefined]) {
    const first = line?.[cell][0];
    if (line && first) run.push({ first, width: widthBefore(line) });
    else {
      const widest = run.reduce((most, { width }) => Math.max(most, width), 0);
      for (const { first, width } of run) first.spaces = widest - width + 1;
      run = [];
    }
  }
}

let segmenter: Intl.Segmenter | undefined;

function widthOf(words: readonly Word[]): number {
  return words.reduce((sum, { spaces, text }) => sum + spaces + charactersIn(text), 0);
}

function charactersIn(text: string): number {
  if (!/[^\n -~]/.test(text)) return text.length;
  segmenter ??= new Intl.Segmenter("en");
  return [...segmenter.segment(text)].length;
}
