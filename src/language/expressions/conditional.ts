import type { Conditional } from "../../syntax/tree.ts";
import { nullValue, unknownValue } from "../../values/construct.ts";
import { convert, describeFailure } from "../../values/convert.ts";
import { describeType, typeExpression } from "../../values/describe.ts";
import { withMarks } from "../../values/marks.ts";
import { compareNumbers, isInfinite } from "../../values/number.ts";
import { type Bound, isNeverNull, lengthBounds, lengthRefinements, numberBounds } from "../../values/refinements.ts";
import { BOOL, DYNAMIC, type Type } from "../../values/type.ts";
import { typesEqual } from "../../values/type-relations.ts";
import { unify } from "../../values/unify.ts";
import type { Value } from "../../values/value.ts";
import type { Evaluation } from "../evaluation.ts";

const INCONSISTENT = "Inconsistent conditional result types";
const LONGEST_TYPE = 200;

/** Both results are evaluated, for their types and marks; only the errors of the chosen one count. */
export function evaluateConditional(expression: Conditional, evaluation: Evaluation): Value {
  const [trueSide, falseSide] = [evaluation.aside(), evaluation.aside()];
  const whenTrue = trueSide.value(expression.whenTrue);
  const whenFalse = falseSide.value(expression.whenFalse);
  const type = resultType(whenTrue, whenFalse);
  if (!type) {
    const detail = `The two results need a type in common, but the first is ${nameType(whenTrue)} and the second is ${nameType(whenFalse)}.`;
    return evaluation.fail({ summary: INCONSISTENT, detail }, expression);
  }
  const condition = evaluation.value(expression.condition);
  const marks = condition.marks | whenTrue.marks | whenFalse.marks;
  if (condition.kind === "unknown") return withMarks(eitherOf(whenTrue, whenFalse, type), marks);
  const choice = convert(condition, BOOL);
  if ("error" in choice || choice.value.kind !== "bool") {
    const [summary, found] =
      condition.kind === "null"
        ? ["Null condition", "null"]
        : ["Incorrect condition type", describeType(condition.type)];
    evaluation.fail({ summary, detail: `A condition must be true or false, not ${found}.` }, expression.condition);
    return unknownValue(type);
  }
  const first = choice.value.value;
  evaluation.adopt((first ? trueSide : falseSide).diagnostics);
  const result = convert(first ? whenTrue : whenFalse, type);
  if ("value" in result) return withMarks(result.value, marks);
  const detail = `This result does not fit the type that it must share with the other: ${describeFailure(result)}.`;
  evaluation.fail({ summary: INCONSISTENT, detail }, first ? expression.whenTrue : expression.whenFalse);
  return withMarks(unknownValue(type), marks);
}

function resultType(a: Value, b: Value): Type | undefined {
  if (isBareNull(a)) return b.type;
  if (isBareNull(b)) return a.type;
  return a.type.kind === "dynamic" || b.type.kind === "dynamic" ? DYNAMIC : unify([a.type, b.type]);
}

function isBareNull(value: Value): boolean {
  return value.kind === "null" && value.type.kind === "dynamic" && value.marks === 0;
}

/** What is certain whichever way the condition goes. */
function eitherOf(a: Value, b: Value, type: Type): Value {
  if (a.kind === "null" && b.kind === "null") return nullValue(type);
  const notNull = isNeverNull(a) && isNeverNull(b);
  if (a.type.kind === "number" && b.type.kind === "number") {
    const [[lowerA, upperA], [lowerB, upperB]] = [numberBounds(a), numberBounds(b)];
    return unknownValue(type, { notNull, lower: looser(lowerA, lowerB, -1), upper: looser(upperA, upperB, 1) });
  }
  if ("element" in a.type && typesEqual(a.type, b.type)) {
    const [[minA, maxA], [minB, maxB]] = [sizeRange(a), sizeRange(b)];
    return unknownValue(type, { notNull, ...lengthRefinements(Math.min(minA, minB), Math.max(maxA, maxB)) });
  }
  return unknownValue(type, { notNull });
}

/** Terraform claims nothing here about a set whose unknown elements may merge. */
function sizeRange(value: Value): readonly [number, number] {
  const bounds = lengthBounds(value);
  return value.kind === "set" && bounds[0] !== bounds[1] ? [0, Number.POSITIVE_INFINITY] : bounds;
}

function looser(a: Bound, b: Bound, side: number): Bound | undefined {
  const order = compareNumbers(a.value, b.value);
  const bound = order === side || (order === 0 && a.inclusive) ? a : b;
  return isInfinite(bound.value) ? undefined : bound;
}

/** The attribute names of a marked object may be part of the secret. */
function nameType({ type, deepMarks }: Value): string {
  const full = typeExpression(type);
  return deepMarks || full.length > LONGEST_TYPE ? describeType(type) : full;
}
