import type { Condition } from "../../config/model.ts";
import { type Diagnostic, type Diagnostics, error, hasErrors } from "../../diagnostics/diagnostic.ts";
import { evaluateAs, valuesIn } from "../../language/evaluate.ts";
import type { Scope } from "../../language/scope.ts";
import type { CheckStatus } from "../../state/model.ts";
import { BOOL, STRING } from "../../values/type.ts";

export interface ConditionOutcome {
  readonly status: CheckStatus;
  readonly messages: readonly string[];
}

const WORST_FIRST: readonly CheckStatus[] = ["error", "fail", "unknown"];

export function worstStatus(statuses: readonly CheckStatus[]): CheckStatus {
  return WORST_FIRST.find((status) => statuses.includes(status)) ?? "pass";
}

/** A condition that is not known yet is checked again in the next phase. */
export function checkConditions(
  conditions: readonly Condition[],
  scope: Scope,
  failure: Pick<Diagnostic, "severity" | "code" | "summary" | "address" | "checked">,
  diagnostics: Diagnostics,
  /** Reported, in place of nothing, for a condition that is not known. */
  ifUnknown?: Omit<Diagnostic, "range" | "values">,
): ConditionOutcome {
  const messages: string[] = [];
  const statuses = conditions.map(({ condition, errorMessage }): CheckStatus => {
    const own: Diagnostics = [];
    const result = evaluateAs(condition, BOOL, scope, own);
    const message = evaluateAs(errorMessage, STRING, scope, own);
    if (result.kind === "null")
      own.push(error("Invalid condition result", "It is null, and must be true or false.", condition.range));
    diagnostics.push(...own);
    if (result.kind !== "bool") {
      if (hasErrors(own)) return "error";
      if (ifUnknown) diagnostics.push({ ...ifUnknown, range: condition.range, values: valuesIn(condition, scope) });
      return "unknown";
    }
    if (result.value) return "pass";
    const shown = message.kind === "string" && !message.marks;
    const detail = shown
      ? message.value.trim()
      : "The condition is false. Its message is sensitive or not known, so it is not shown.";
    if (shown) messages.push(detail);
    diagnostics.push({ ...failure, detail, range: condition.range, values: valuesIn(condition, scope) });
    return "fail";
  });
  return { status: worstStatus(statuses), messages };
}
