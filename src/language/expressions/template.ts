import type { Expression, Template, TemplateJoin } from "../../syntax/tree.ts";
import { stringValue, unknownValue } from "../../values/construct.ts";
import { describeType } from "../../values/describe.ts";
import { withMarks } from "../../values/marks.ts";
import { formatNumber } from "../../values/number.ts";
import { safePrefix } from "../../values/refinements.ts";
import { STRING } from "../../values/type.ts";
import { isSequence, type Value } from "../../values/value.ts";
import type { Evaluation } from "../evaluation.ts";

const LONGEST_PREFIX = 128;

export function evaluateTemplate(expression: Template, evaluation: Evaluation): Value {
  const start = evaluation.diagnostics.length;
  let text = "";
  let known = true;
  let marks = 0;
  for (const part of expression.parts) {
    const value = evaluation.value(part);
    // So that `x == null ? "" : "a${x}"` is not sensitive for a sensitive null.
    if (value.kind !== "null") marks |= value.marks;
    if (value.marks) evaluation.scope.context.noteSecret?.(value);
    if (value.kind === "unknown") known = false;
    else {
      const piece = textOfPart(value, part, evaluation);
      if (known) text += piece;
    }
  }
  if (known) return withMarks(stringValue(text), marks);
  const prefix = evaluation.failedSince(start) ? "" : safePrefix(text.slice(0, LONGEST_PREFIX));
  return withMarks(unknownValue(STRING, { notNull: true, prefix }), marks);
}

export function evaluateTemplateJoin({ loop }: TemplateJoin, evaluation: Evaluation): Value {
  const pieces = evaluation.value(loop);
  if (!isSequence(pieces)) return unknownValue(STRING);
  let text = "";
  for (const piece of pieces.items) {
    if (piece.kind === "unknown") return withMarks(unknownValue(STRING), pieces.marks);
    text += textOfPart(piece, loop.value, evaluation);
  }
  return withMarks(stringValue(text), pieces.deepMarks);
}

function textOfPart(value: Value, part: Expression, evaluation: Evaluation): string {
  if (value.kind === "string") return value.value;
  if (value.kind === "number") return formatNumber(value.value);
  if (value.kind === "bool") return String(value.value);
  const detail =
    value.kind === "null"
      ? "This value is null, and null cannot be part of a string. Give it a default, for example with coalesce."
      : `A value of type ${describeType(value.type)} cannot be part of a string. Make it text first, with join or jsonencode.`;
  evaluation.fail({ summary: "Invalid template interpolation value", detail }, part);
  return "";
}
