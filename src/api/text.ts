import type { Diagnostic } from "../diagnostics/diagnostic.ts";
import { renderDiagnostic } from "../render/diagnostic.ts";
import { foldDiagnostics } from "../render/fold-diagnostics.ts";
import { renderPlan } from "../render/plan/plan.ts";
import { PLAIN } from "../render/style.ts";
import type { PlanResult } from "./plan.ts";

/** As `stemform plan -no-color` prints it. */
export function formatPlan({ plan, schemas }: PlanResult): string {
  return plan ? [...renderPlan(plan, { schemas, style: PLAIN, width: undefined, showSensitive: false })].join("") : "";
}

export function formatDiagnostics(diagnostics: readonly Diagnostic[]): string {
  return foldDiagnostics(diagnostics)
    .map((diagnostic) => renderDiagnostic(diagnostic, PLAIN, undefined))
    .join("");
}
