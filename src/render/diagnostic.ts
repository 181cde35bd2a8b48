import type { Diagnostic } from "../diagnostics/diagnostic.ts";
import { positionAt, type Range } from "../diagnostics/range.ts";
import type { FoldedDiagnostic } from "./fold-diagnostics.ts";
import { snippetOf } from "./snippet.ts";
import { PLAIN, type Style } from "./style.ts";
import { counted, listSome, printable, wrap } from "./text.ts";

const MOST_LINES = 12;
const LONGEST_LINE = 400;

/** In colour it stands behind a rule, as in Terraform. */
export function renderDiagnostic(diagnostic: FoldedDiagnostic, style: Style, width: number | undefined): string {
  const isError = diagnostic.severity === "error";
  const paint = isError ? style.red : style.yellow;
  const title = `${paint(isError ? "Error:" : "Warning:")} ${printable(diagnostic.summary)}`;
  const detail = printable(diagnostic.detail.replaceAll("\r\n", "\n")).trimEnd();
  const room = width === undefined ? undefined : width - 3;
  const parts = [style.bold(title), sourceLines(diagnostic, style).join("\n"), wrap(detail, room)];
  const text = [...parts, wrap(repeats(diagnostic), room)].filter((part) => part !== "").join("\n\n");
  if (style === PLAIN) return `\n${text}\n`;
  const ruled = text.split("\n").map((line) => `${paint("│")} ${line}`);
  return `${paint("╷")}\n${ruled.join("\n")}\n${paint("╵")}\n`;
}

export function renderCompactWarnings(warnings: readonly FoldedDiagnostic[], style: Style): string {
  const items = warnings.map(({ summary, range, others = [] }) => {
    const more = others.length > 0 ? ` (and ${others.length} more)` : "";
    return `- ${printable(summary)}\n${range ? `  on ${placeOf(range)}${more}\n` : ""}`;
  });
  const title = style.bold(style.yellow("Warnings:"));
  return `\n${title}\n\n${items.join("")}\nLeave out -compact-warnings to read them in full.\n`;
}

function placeOf(range: Range): string {
  return printable(`${range.file.name} line ${positionAt(range.file, range.start).line}`);
}

function sourceLines({ range, address, values = [] }: Diagnostic, style: Style): string[] {
  const lines = address === undefined ? [] : [`  with ${printable(address)}${range ? "," : ""}`];
  if (!range) return lines;
  const { context, firstLine, code, start, end } = snippetOf(range);
  lines.push(`  on ${placeOf(range)}${context ? `, in ${printable(context)}` : ""}:`);
  const codeLines = code.split("\n");
  let offset = 0;
  for (const [index, line] of codeLines.slice(0, MOST_LINES).entries()) {
    const text = highlight(printable(line.replace(/\r$/, "")), start - offset, end - offset, style);
    lines.push(`${String(firstLine + index).padStart(4)}: ${text}`);
    offset += line.length + 1;
  }
  if (codeLines.length > MOST_LINES) lines.push(`      (${counted(codeLines.length - MOST_LINES, "more line")})`);
  if (values.length > 0) lines.push(`    ${style.dim("├────────────────")}`);
  for (const { traversal, statement } of values) {
    lines.push(`    ${style.dim("│")} ${style.bold(printable(traversal))} ${printable(statement)}`);
  }
  return lines;
}

/** A very long line, as in minified JSON, is cut down to the part around the range. */
function highlight(line: string, start: number, end: number, style: Style): string {
  const from = line.length > LONGEST_LINE ? Math.max(0, start - 80) : 0;
  const shown = line.slice(from, from + LONGEST_LINE);
  const [left, right] = [Math.max(0, start - from), Math.max(0, end - from)];
  const marked = shown.slice(left, right);
  const text = shown.slice(0, left) + (marked && style.underline(marked)) + shown.slice(Math.max(left, right));
  return `${from > 0 ? "..." : ""}${text}${from + LONGEST_LINE < line.length ? "..." : ""}`;
}

function repeats({ severity, others = [] }: FoldedDiagnostic): string {
  if (others.length === 0) return "";
  if (severity === "warning") return `(and ${counted(others.length, "more similar warning")} elsewhere)`;
  const addresses = others.map(({ address }) => printable(address ?? ""));
  return `(and the same for ${listSome(addresses, 5)})`;
}
