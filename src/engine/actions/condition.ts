import type { ActionTrigger } from "../../config/model.ts";
import { type Diagnostics, error } from "../../diagnostics/diagnostic.ts";
import { evaluateAs } from "../../language/evaluate.ts";
import type { Scope } from "../../language/scope.ts";
import { BOOL } from "../../values/type.ts";
import { EPHEMERAL } from "../../values/value.ts";

export function conditionHolds(
  { condition }: ActionTrigger,
  scope: Scope,
  diagnostics: Diagnostics,
): boolean | "unknown" {
  if (!condition) return true;
  const value = evaluateAs(condition, BOOL, scope, diagnostics);
  const fault =
    value.kind === "null"
      ? "It is null, and must be true or false."
      : value.marks & EPHEMERAL && "It is ephemeral, and the plan has to say whether the action is invoked.";
  if (fault) diagnostics.push(error("Invalid action condition", fault, condition.range));
  return value.kind === "bool" ? value.value : "unknown";
}
