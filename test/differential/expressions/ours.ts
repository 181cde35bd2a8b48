import { type Diagnostics, hasErrors } from "../../../src/diagnostics/diagnostic.ts";
import { evaluate } from "../../../src/language/evaluate.ts";
import { applyConstraint, parseTypeConstraint } from "../../../src/language/type-constraint.ts";
import type { Expression } from "../../../src/syntax/tree.ts";
import { objectValue, UNKNOWN } from "../../../src/values/construct.ts";
import { displayType, displayValue } from "../../../src/values/display.ts";
import type { Value } from "../../../src/values/value.ts";
import { evaluateText, parse, scopeOf } from "../../language/evaluate-text.ts";
import type { ConstraintCase } from "./generator.ts";
import { ERROR, probe } from "./oracle.ts";

const VARIABLES = { local: objectValue([["u", UNKNOWN]]) };

/** Stemform's answer, in the form of the oracle's. */
export function answerExpression(expression: string): string {
  const { value, diagnostics } = evaluateText(expression, VARIABLES);
  return hasErrors(diagnostics) ? ERROR : observe(value);
}

export function answerConstraint({ type, value }: ConstraintCase): string {
  const diagnostics: Diagnostics = [];
  const constraint = parseTypeConstraint(parse(type), diagnostics);
  const given = evaluateText(value, VARIABLES);
  const result = applyConstraint(given.value, constraint);
  return hasErrors([...diagnostics, ...given.diagnostics]) || "error" in result ? ERROR : observe(result.value);
}

/** A part that fails alone, as one inside a loop may, is unknown. */
export function evaluatePart(part: Expression): Value {
  return evaluate(part, scopeOf(VARIABLES), []);
}

function observe(value: Value): string {
  return `${displayValue(evaluateText(probe("given"), { given: value }).value)}\n${displayType(value.type)}`;
}
