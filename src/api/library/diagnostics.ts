import type * as inner from "../../diagnostics/diagnostic.ts";
import { positionAt, type Range, type SourceFile } from "../../diagnostics/range.ts";
import { renderDiagnostic } from "../../render/diagnostic.ts";
import { foldDiagnostics } from "../../render/fold-diagnostics.ts";
import { PLAIN } from "../../render/style.ts";

/** Lines and columns count from 1, and columns count characters. The end is just after the last character. */
export interface SourceLocation {
  readonly file: string;
  readonly line: number;
  readonly column: number;
  readonly endLine: number;
  readonly endColumn: number;
}

export interface Diagnostic {
  readonly severity: "error" | "warning";
  readonly summary: string;
  readonly detail: string;
  /** Names the few diagnostics that Stemform itself tells apart, as `formatDiagnostics` does. */
  readonly code?: inner.Diagnostic["code"];
  readonly location?: SourceLocation | undefined;
  /** `location` as UTF-16 offsets. The file's `text` can be read, but is left out of every copy and serialisation. */
  readonly range?: Range | undefined;
  /** The instance that the message is about. */
  readonly address?: string | undefined;
  /** The values that took part in a failed expression, such as `var.port` and `is "http"`. Never a secret. */
  readonly values?: readonly { readonly traversal: string; readonly statement: string }[] | undefined;
}

const filesWithHiddenText = new WeakMap<SourceFile, SourceFile>();

export function adaptDiagnostic(diagnostic: inner.Diagnostic): Diagnostic {
  const { severity, summary, detail, code, range, address, values } = diagnostic;
  return {
    severity,
    summary,
    detail,
    code,
    location: range && locationOf(range),
    range: range && { file: withHiddenText(range.file), start: range.start, end: range.end },
    address,
    values,
  };
}

function locationOf({ file, start, end }: Range): SourceLocation {
  const last = positionAt(file, end);
  return { file: file.name, ...positionAt(file, start), endLine: last.line, endColumn: last.column };
}

/** Programs log diagnostics, and other lines of the file may hold a password. */
function withHiddenText(file: SourceFile): SourceFile {
  const hidden =
    filesWithHiddenText.get(file) ??
    Object.defineProperty({ name: file.name, text: file.text }, "text", { enumerable: false });
  filesWithHiddenText.set(file, hidden);
  return hidden;
}

/** As the command line prints them with `-no-color`. */
export function formatDiagnostics(diagnostics: readonly Diagnostic[]): string {
  return foldDiagnostics(diagnostics.map(printable))
    .map((diagnostic) => renderDiagnostic(diagnostic, PLAIN, undefined))
    .join("");
}

/** A diagnostic that has been through JSON has no source to quote, so its detail names the line. */
function printable(diagnostic: Diagnostic): inner.Diagnostic {
  const { range, location, detail } = diagnostic;
  if (!location || range?.file.text !== undefined) return diagnostic;
  return { ...diagnostic, range: undefined, detail: `On ${location.file} line ${location.line}: ${detail}` };
}
