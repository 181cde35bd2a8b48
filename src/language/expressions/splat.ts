import type { Splat } from "../../syntax/tree.ts";
import { haveOneType, listValue, NOT_NULL, tupleValue, UNKNOWN, unknownValue } from "../../values/construct.ts";
import { withMarks } from "../../values/marks.ts";
import { isNeverNull, lengthBounds, lengthRefinements } from "../../values/refinements.ts";
import { DYNAMIC, listType, type Type, tupleType } from "../../values/type.ts";
import { isSequenceType, memberTypes } from "../../values/type-relations.ts";
import { isSequence, type Value } from "../../values/value.ts";
import type { Evaluation } from "../evaluation.ts";

export function evaluateSplat(expression: Splat, evaluation: Evaluation): Value {
  const start = evaluation.diagnostics.length;
  const source = evaluation.value(expression.source);
  if (evaluation.failedSince(start)) return UNKNOWN;
  const { kind } = source.type;
  const isList = isSequenceType(source.type);
  if (source.kind === "null") {
    if (!isList) return withMarks(tupleValue([]), source.marks);
    const detail = `This ${kind} is null, so it has no elements to go through.`;
    return evaluation.fail({ summary: "Splat of null value", detail }, expression.source);
  }
  if (kind === "dynamic") return source;
  const inner = evaluation.within(evaluation.scope, source.marks !== 0);
  if (isList) return withMarks(splatOver(expression, source, inner), source.marks);
  // A single value counts as a tuple of one, or of none if it turns out to be null.
  const result = splatOver(expression, tupleValue([source]), inner);
  return withMarks(isNeverNull(source) ? result : UNKNOWN, source.marks);
}

function splatOver(expression: Splat, source: Value, evaluation: Evaluation): Value {
  const resultType = (trial: Evaluation): Type => {
    const types = memberTypes(source.type).map((type) => trial.atItem(unknownValue(type)).value(expression.each).type);
    return source.type.kind === "tuple" ? tupleType(types) : listType(types[0] ?? DYNAMIC);
  };
  if (!isSequence(source)) {
    const length = source.type.kind === "tuple" ? {} : lengthRefinements(...lengthBounds(source));
    return unknownValue(resultType(evaluation), { ...NOT_NULL, ...length });
  }
  const start = evaluation.diagnostics.length;
  const items = source.items.map((item) => evaluation.atItem(item).value(expression.each));
  if (evaluation.failedSince(start)) return unknownValue(resultType(evaluation.aside()));
  if (source.kind === "tuple") return tupleValue(items);
  if (items.length === 0) return listValue(memberTypes(resultType(evaluation))[0] ?? DYNAMIC, items);
  if (haveOneType(items)) return listValue(DYNAMIC, items);
  const detail = "The elements of the result differ in type, so they cannot form a list. Use a for expression.";
  return evaluation.fail({ summary: "Invalid nested splat expressions", detail }, expression);
}
