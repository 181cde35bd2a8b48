import { align, type Pair } from "./diff/align.ts";

const CONTEXT = 3;

/** What `diff -u` prints for two versions of a file, and `patch -p1` applies. */
export function unifiedDiff(path: string, before: string, after: string): string {
  const [old, fresh] = [linesOf(before), linesOf(after)];
  const pairs = align(old, fresh);
  const printed = hunksOf(pairs).map(([start, end]) => {
    const hunk = pairs.slice(start, end);
    const lines = hunk.map(([left, right]) => {
      const line = left === undefined ? `+${fresh[right ?? 0]}` : `${right === undefined ? "-" : " "}${old[left]}`;
      return line.endsWith("\n") ? line : `${line}\n\\ No newline at end of file\n`;
    });
    return `@@ -${extent(hunk, 0)} +${extent(hunk, 1)} @@\n${lines.join("")}`;
  });
  return `--- old/${path}\n+++ new/${path}\n${printed.join("")}`;
}

function linesOf(text: string): string[] {
  return text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

function hunksOf(pairs: readonly Pair[]): [start: number, end: number][] {
  const hunks: [number, number][] = [];
  for (const [index, pair] of pairs.entries()) {
    if (!pair.includes(undefined)) continue;
    const last = hunks.at(-1);
    if (last && index - CONTEXT <= last[1]) last[1] = index + CONTEXT + 1;
    else hunks.push([Math.max(0, index - CONTEXT), index + CONTEXT + 1]);
  }
  return hunks;
}

function extent(hunk: readonly Pair[], side: 0 | 1): string {
  const lines = hunk.flatMap((pair) => pair[side] ?? []);
  const first = (lines[0] ?? -1) + 1;
  return lines.length === 1 ? `${first}` : `${first},${lines.length}`;
}
