import type { Binary, BinaryOperator, Expression, Unary } from "../../syntax/tree.ts";
import { boolValue, NOT_NULL, numberValue, unknownValue } from "../../values/construct.ts";
import { convert } from "../../values/convert.ts";
import { equals } from "../../values/equality.ts";
import { unmark, withMarks } from "../../values/marks.ts";
import { add, compareNumbers, divide, modulo, multiply, NumberError, negate, subtract } from "../../values/number.ts";
import { numberBounds } from "../../values/refinements.ts";
import { BOOL, NUMBER, type Type } from "../../values/type.ts";
import { isTrue, type Value } from "../../values/value.ts";
import type { Evaluation } from "../evaluation.ts";

const ARITHMETIC = { "+": add, "-": subtract, "*": multiply, "/": divide, "%": modulo };

export function evaluateUnary(expression: Unary, evaluation: Evaluation): Value {
  const type = expression.operator === "!" ? BOOL : NUMBER;
  const start = evaluation.diagnostics.length;
  const operand = operandAs(evaluation.value(expression.operand), type, expression.operand, evaluation);
  if (!operand || evaluation.failedSince(start)) return unknownValue(type);
  if (operand.kind === "null") return nullOperand(expression.operand, type, evaluation);
  // Terraform's operators give a bare unknown for a marked one here; the real value is marked once it is known.
  if (operand.kind === "unknown") return unknownValue(type, NOT_NULL);
  return withMarks(operand.kind === "number" ? numberValue(negate(operand.value)) : not(operand), operand.marks);
}

export function evaluateBinary(expression: Binary, evaluation: Evaluation): Value {
  // A long chain such as `a + b + c ...` leans left, and is walked without recursion.
  const chain = [expression];
  let first = expression.left;
  for (; first.kind === "binary"; first = first.left) chain.push(first);
  const start = evaluation.diagnostics.length;
  let result = evaluation.value(first);
  for (const link of chain.reverse()) {
    const logical = link.operator === "&&" || link.operator === "||";
    result = (logical ? applyLogical : applyStrict)(link, result, evaluation, start);
  }
  return result;
}

/** Either operand can settle the result, and then the other's errors do not count. */
function applyLogical(expression: Binary, givenLeft: Value, evaluation: Evaluation, start: number): Value {
  const { diagnostics } = evaluation;
  const middle = diagnostics.length;
  const leftFailed = evaluation.failedSince(start);
  const givenRight = evaluation.value(expression.right);
  const left = operandAs(givenLeft, BOOL, expression.left, evaluation);
  const right = operandAs(givenRight, BOOL, expression.right, evaluation);
  if (!left || !right) return unknownValue(BOOL);
  const marks = left.marks | right.marks;
  const decisive = expression.operator === "||";
  // A null counts as false here, though it is an error wherever the other operand is needed too.
  const settles = (operand: Value): boolean => operand.kind !== "unknown" && isTrue(operand) === decisive;
  const unknown = unknownValue(BOOL, NOT_NULL);
  if (settles(left) || (left.kind === "unknown" && !settles(right) && !(leftFailed && right.kind === "unknown"))) {
    diagnostics.length = middle;
    return withMarks(settles(left) ? boolValue(decisive) : unknown, marks);
  }
  if (settles(right) || (right.kind === "unknown" && left.kind !== "unknown")) {
    diagnostics.splice(start, middle - start);
    return withMarks(settles(right) ? boolValue(decisive) : unknown, marks);
  }
  if (evaluation.failedSince(start)) return withMarks(unknownValue(BOOL), marks);
  if (left.kind === "null" || right.kind === "null") {
    return nullOperand(left.kind === "null" ? expression.left : expression.right, BOOL, evaluation);
  }
  return withMarks(boolValue(!decisive), marks);
}

function applyStrict(expression: Binary, givenLeft: Value, evaluation: Evaluation, start: number): Value {
  const { operator } = expression;
  const givenRight = evaluation.value(expression.right);
  const type = operator in ARITHMETIC ? NUMBER : BOOL;
  const marks = givenLeft.marks | givenRight.marks;
  if (operator === "==" || operator === "!=") {
    if (evaluation.failedSince(start)) return withMarks(unknownValue(BOOL), marks);
    const deep = equals(givenLeft, givenRight);
    const isPlain =
      evaluation.scope.context.plainNullTests && (givenLeft.kind === "null" || givenRight.kind === "null");
    const equal = isPlain ? withMarks(unmark(deep), marks) : deep;
    return operator === "==" ? equal : withMarks(not(equal), equal.marks);
  }
  const left = operandAs(givenLeft, NUMBER, expression.left, evaluation);
  const right = operandAs(givenRight, NUMBER, expression.right, evaluation);
  if (!left || !right) return unknownValue(type);
  if (evaluation.failedSince(start)) return withMarks(unknownValue(type), marks);
  if (left.kind === "null" || right.kind === "null") {
    return nullOperand(left.kind === "null" ? expression.left : expression.right, type, evaluation);
  }
  if (type === BOOL) return withMarks(compare(operator, left, right), marks);
  if (left.kind !== "number" || right.kind !== "number") return withMarks(unknownValue(NUMBER, NOT_NULL), marks);
  try {
    return withMarks(numberValue(ARITHMETIC[operator as keyof typeof ARITHMETIC](left.value, right.value)), marks);
  } catch (cause) {
    if (!(cause instanceof NumberError)) throw cause;
    evaluation.fail(
      { summary: "Operation failed", detail: `This cannot be worked out: ${cause.message}.` },
      expression,
    );
    return unknownValue(NUMBER);
  }
}

/** The bounds of unknown operands may settle it. */
function compare(operator: BinaryOperator, left: Value, right: Value): Value {
  const [small, large] = operator.startsWith("<") ? [left, right] : [right, left];
  const [smallLower, smallUpper] = numberBounds(small);
  const [largeLower, largeUpper] = numberBounds(large);
  if (compareNumbers(smallUpper.value, largeLower.value) < 0) return boolValue(true);
  const known = left.kind === "number" && right.kind === "number";
  if (!known && compareNumbers(smallLower.value, largeUpper.value) <= 0) return unknownValue(BOOL, NOT_NULL);
  return operator.endsWith("=") ? equals(left, right) : boolValue(false);
}

function not(value: Value): Value {
  return value.kind === "bool" ? boolValue(!value.value) : value;
}

function operandAs(value: Value, type: Type, expression: Expression, evaluation: Evaluation): Value | undefined {
  if (value.type === type) return value;
  const converted = convert(value, type);
  if ("value" in converted) return converted.value;
  evaluation.fail(
    { summary: "Invalid operand", detail: `The operator cannot use this value: ${converted.error}.` },
    expression,
  );
  return undefined;
}

function nullOperand(expression: Expression, type: Type, evaluation: Evaluation): Value {
  evaluation.fail(
    { summary: "Operation failed", detail: "This operand is null, and the operator needs a value." },
    expression,
  );
  return unknownValue(type);
}
