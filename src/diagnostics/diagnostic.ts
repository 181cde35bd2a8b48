import type { DiagnosticCode } from "./code.ts";
import type { Range } from "./range.ts";

/** A value that took part in a failed expression, such as `var.port` and `is "http"`. Never holds a secret. */
export interface InvolvedValue {
  readonly traversal: string;
  readonly statement: string;
}

export interface Diagnostic {
  readonly severity: "error" | "warning";
  readonly code?: DiagnosticCode | undefined;
  readonly summary: string;
  readonly detail: string;
  readonly range?: Range | undefined;
  /** The instance that the message is about. */
  readonly address?: string | undefined;
  /** For a failed run: which command failed. Runs of one block that agree on it can share a message. */
  readonly failedAt?: string | undefined;
  /** For a false condition or a failed `check`: whose it is, such as "var.size" or "aws_instance.web[0]". */
  readonly checked?: string | undefined;
  readonly values?: readonly InvolvedValue[] | undefined;
}

/** Functions report by pushing here, and carry on with an unknown or a default. */
export type Diagnostics = Diagnostic[];

export function error(summary: string, detail: string, range?: Range): Diagnostic {
  return { severity: "error", summary, detail, range };
}

export function warning(summary: string, detail: string, range?: Range): Diagnostic {
  return { severity: "warning", summary, detail, range };
}

export function withCode(code: DiagnosticCode, diagnostic: Diagnostic): Diagnostic {
  return { ...diagnostic, code };
}

export function hasErrors(diagnostics: readonly Diagnostic[]): boolean {
  return diagnostics.some((diagnostic) => diagnostic.severity === "error");
}

/** Thrown where work cannot go on. The user sees the diagnostics and no stack trace. */
export class DiagnosticError extends Error {
  readonly diagnostics: readonly Diagnostic[];

  constructor(diagnostics: readonly Diagnostic[]) {
    super(diagnostics.map(({ summary, detail }) => (detail ? `${summary}: ${detail}` : summary)).join("\n"));
    this.name = "DiagnosticError";
    this.diagnostics = diagnostics;
  }
}

export function fail(summary: string, detail: string, range?: Range): never {
  throw new DiagnosticError([error(summary, detail, range)]);
}

export function failWithCode(code: DiagnosticCode, summary: string, detail: string): never {
  throw new DiagnosticError([withCode(code, error(summary, detail))]);
}

/** Whether a caught error is a diagnostic with one of these codes. */
export function hasCode(cause: unknown, codes: readonly DiagnosticCode[]): cause is DiagnosticError {
  return cause instanceof DiagnosticError && codes.some((code) => code === cause.diagnostics[0]?.code);
}

export function throwIfErrors(diagnostics: readonly Diagnostic[]): void {
  if (hasErrors(diagnostics)) throw new DiagnosticError(diagnostics);
}

export function messageOf(cause: unknown): string {
  return cause instanceof Error ? cause.message : String(cause);
}
