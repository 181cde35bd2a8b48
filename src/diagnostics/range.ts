/** Text as it was parsed: decoded, and without a byte order mark. */
export interface SourceFile {
  readonly name: string;
  readonly text: string;
}

/** Offsets are UTF-16 indexes into the file's text. Lines are only worked out when a message needs them. */
export interface Range {
  readonly file: SourceFile;
  readonly start: number;
  readonly end: number;
}

/** Line and column count from 1. */
export interface Position {
  readonly line: number;
  readonly column: number;
}

const lineStartsByFile = new WeakMap<SourceFile, readonly number[]>();

export function lineStarts(file: SourceFile): readonly number[] {
  const cached = lineStartsByFile.get(file);
  if (cached) return cached;
  const starts = [0];
  for (let at = file.text.indexOf("\n"); at >= 0; at = file.text.indexOf("\n", at + 1)) starts.push(at + 1);
  lineStartsByFile.set(file, starts);
  return starts;
}

export function positionAt(file: SourceFile, offset: number): Position {
  const starts = lineStarts(file);
  let low = 0;
  let high = starts.length - 1;
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if ((starts[middle] ?? 0) <= offset) low = middle;
    else high = middle - 1;
  }
  return { line: low + 1, column: [...file.text.slice(starts[low], offset)].length + 1 };
}

export function spanning(first: Range, last: Range): Range {
  return { file: first.file, start: first.start, end: last.end };
}

export function textOf(range: Range): string {
  return range.file.text.slice(range.start, range.end);
}

/** "main.tf:12" */
export function locationOf(range: Range): string {
  return `${range.file.name}:${positionAt(range.file, range.start).line}`;
}
