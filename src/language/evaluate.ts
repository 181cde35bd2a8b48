import { type Diagnostics, error, type InvolvedValue, withCode } from "../diagnostics/diagnostic.ts";
import { didYouMean } from "../diagnostics/suggestion.ts";
import type { Expression, Variable } from "../syntax/tree.ts";
import { tupleValue, UNKNOWN, unknownValue } from "../values/construct.ts";
import { convert, describeFailure } from "../values/convert.ts";
import { withMarks } from "../values/marks.ts";
import type { Type } from "../values/type.ts";
import { withoutOptional } from "../values/type-relations.ts";
import type { Value } from "../values/value.ts";
import { Evaluation } from "./evaluation.ts";
import { resolveAttribute, resolveIndex } from "./expressions/access.ts";
import { evaluateConditional } from "./expressions/conditional.ts";
import { evaluateFor } from "./expressions/for.ts";
import { evaluateCall } from "./expressions/function-call.ts";
import { evaluateObject } from "./expressions/object.ts";
import { evaluateBinary, evaluateUnary } from "./expressions/operators.ts";
import { evaluateSplat } from "./expressions/splat.ts";
import { evaluateTemplate, evaluateTemplateJoin } from "./expressions/template.ts";
import { finishErrors, involvedValues } from "./finish-errors.ts";
import { isInvariant } from "./invariance.ts";
import { LimitExceeded, withinLimits } from "./limit-exceeded.ts";
import type { Resolved, Scope } from "./scope.ts";

/** An error is pushed to `diagnostics`, and leaves an unknown in place of the part that failed. */
export function evaluate(expression: Expression, scope: Scope, diagnostics: Diagnostics): Value {
  const resolved = resolve(expression, scope, diagnostics);
  return resolved.kind === "namespace" ? resolved.whole(expression.range, diagnostics) : resolved;
}

export function evaluateAs(expression: Expression, type: Type, scope: Scope, diagnostics: Diagnostics): Value {
  const evaluation = new Evaluation(resolveAny, scope, diagnostics);
  const start = diagnostics.length;
  const result = convert(evaluate(expression, scope, diagnostics), type);
  if ("value" in result) return result.value;
  if (!evaluation.failedSince(start)) {
    const detail = `This value does not fit here: ${describeFailure(result)}.`;
    evaluation.fail({ summary: "Incorrect value type", detail }, expression);
    finishErrors(evaluation, start);
  }
  return unknownValue(withoutOptional(type));
}

/** What the references in an expression stand for, for a message about its result. */
export function valuesIn(expression: Expression, scope: Scope): InvolvedValue[] | undefined {
  return involvedValues(expression, new Evaluation(resolveAny, scope, []));
}

/** Like `evaluate`, but a namespace is left unbuilt. */
export function resolve(expression: Expression, scope: Scope, diagnostics: Diagnostics): Resolved {
  if (expression.kind === "literal") return expression.value;
  const evaluation = new Evaluation(resolveAny, scope, diagnostics);
  const start = diagnostics.length;
  try {
    const resolved = resolveAny(expression, evaluation);
    finishErrors(evaluation, start);
    const incomplete = resolved.kind !== "namespace" && resolved.whollyKnown && evaluation.failedSince(start);
    return incomplete ? withMarks(unknownValue(resolved.type), resolved.deepMarks) : resolved;
  } catch (cause) {
    if (cause instanceof LimitExceeded) {
      const detail = `This value ${cause.message}. Split it up.`;
      diagnostics.push(
        withCode("expression-too-complex", error("Value too large", detail, cause.range ?? expression.range)),
      );
      return UNKNOWN;
    }
    if (!(cause instanceof RangeError) || !/call stack|Invalid (?:string|array) length/.test(cause.message))
      throw cause;
    const detail = "This expression, or a value that it uses, is nested too deeply or is too large. Split it up.";
    diagnostics.push(withCode("expression-too-complex", error("Expression too complex", detail, expression.range)));
    return UNKNOWN;
  }
}

function resolveAny(expression: Expression, evaluation: Evaluation): Resolved {
  switch (expression.kind) {
    case "literal":
      return expression.value;
    case "parentheses":
    case "templateWrap":
    case "jsonString":
      return resolveAny(expression.inner, evaluation);
    case "variable":
      return resolveVariable(expression, evaluation);
    case "attribute":
      return resolveAttribute(expression, evaluation);
    case "index":
      return resolveIndex(expression, evaluation);
    case "splatItem":
      return evaluation.item;
    case "template":
      return evaluateTemplate(expression, evaluation);
    case "templateJoin":
      return evaluateTemplateJoin(expression, evaluation);
    case "unary":
      return evaluateUnary(expression, evaluation);
    case "binary":
      return evaluateBinary(expression, evaluation);
    case "tuple":
      return withinLimits(tupleValue(expression.items.map((item) => evaluation.value(item))), expression);
    case "object":
      return withinLimits(evaluateObject(expression, evaluation), expression);
    case "conditional":
      return sharing(expression, evaluation, evaluateConditional);
    case "call":
      return withinLimits(sharing(expression, evaluation, evaluateCall), expression);
    case "splat":
      return sharing(expression, evaluation, evaluateSplat);
    case "for":
      return withinLimits(sharing(expression, evaluation, evaluateFor), expression);
    case "invalid":
      return expression.problem ? evaluation.fail(expression.problem, expression) : UNKNOWN;
  }
}

function sharing<E extends Expression>(
  expression: E,
  evaluation: Evaluation,
  compute: (expression: E, evaluation: Evaluation) => Value,
): Value {
  const { scope } = evaluation;
  if (!scope.shared || !isInvariant(expression, scope)) return compute(expression, evaluation);
  return scope.shared(expression, evaluation.diagnostics, (sink) => compute(expression, evaluation.aside(sink)));
}

function resolveVariable(expression: Variable, evaluation: Evaluation): Resolved {
  const { name, range } = expression;
  const { scope } = evaluation;
  return (
    scope.variable(name, range, evaluation.diagnostics) ??
    evaluation.fail(
      {
        summary: "Unknown variable",
        detail: `Nothing named "${name}" is available here.`,
        hint: () => didYouMean(name, scope.variableNames?.() ?? []),
      },
      expression,
    )
  );
}
