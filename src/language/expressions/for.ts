import { MAX_VALUE_SIZE } from "../../diagnostics/limits.ts";
import type { Expression, For } from "../../syntax/tree.ts";
import { numberValue, objectValue, stringValue, tupleValue, UNKNOWN } from "../../values/construct.ts";
import { convert } from "../../values/convert.ts";
import { describeType } from "../../values/describe.ts";
import { sizeOf, tooManyValues } from "../../values/limits.ts";
import { withMarks } from "../../values/marks.ts";
import { quote } from "../../values/quote.ts";
import { BOOL, STRING, type Type } from "../../values/type.ts";
import { isPrimitiveType } from "../../values/type-relations.ts";
import { isMapping, isSequence, type MappingValue, type SequenceValue, type Value } from "../../values/value.ts";
import type { Evaluation } from "../evaluation.ts";
import { LimitExceeded } from "../limit-exceeded.ts";
import { withMemory, withVariables } from "../scopes.ts";

export function evaluateFor(expression: For, evaluation: Evaluation): Value {
  const collection = evaluation.value(expression.collection);
  if (collection.kind === "null") {
    const detail = "A for expression needs a collection, and this value is null.";
    return evaluation.fail({ summary: "Iteration over null value", detail }, expression.collection);
  }
  if (collection.type.kind === "dynamic") return UNKNOWN;
  if (isPrimitiveType(collection.type)) {
    const detail = `A for expression needs a collection, not a ${describeType(collection.type)}.`;
    return evaluation.fail({ summary: "Iteration over non-iterable value", detail }, expression.collection);
  }
  const loop = evaluation.within(withMemory(evaluation.scope));
  let conditionMarks = 0;
  if (expression.condition) {
    // A condition that can never work is an error even when there are no elements.
    const start = evaluation.diagnostics.length;
    const trial = partAs(expression.condition, BOOL, bind(expression, loop, UNKNOWN, UNKNOWN), false, false);
    if (evaluation.failedSince(start)) return UNKNOWN;
    conditionMarks = trial.marks;
  }
  if (isSequence(collection) || isMapping(collection)) return run(expression, collection, loop);
  return withMarks(UNKNOWN, collection.marks | conditionMarks);
}

function run(expression: For, collection: SequenceValue | MappingValue, loop: Evaluation): Value {
  const items: Value[] = [];
  const groups = new Map<string, Value[]>();
  let marks = collection.marks;
  let known = true;
  let size = 0;
  // Loops within loops would run out of memory before the finished value could be checked.
  const counted = (value: Value): Value => {
    size += sizeOf(value) + 1;
    if (size > MAX_VALUE_SIZE) throw new LimitExceeded(tooManyValues(), expression.range);
    return value;
  };
  for (const [position, element] of isSequence(collection) ? collection.items.entries() : collection.entries) {
    const index =
      typeof position === "string"
        ? stringValue(position)
        : collection.kind === "set"
          ? element
          : numberValue(position);
    // Only the result gets the marks of the collection, so messages about its elements must be discreet.
    const body = bind(expression, loop, index, element, collection.marks);
    if (expression.condition) {
      const wanted = partAs(expression.condition, BOOL, body, !known, !expression.key);
      marks |= wanted.marks;
      known &&= wanted.kind === "bool";
      if (wanted.kind !== "bool" || !wanted.value) continue;
    }
    if (!expression.key) {
      items.push(counted(body.value(expression.value)));
      continue;
    }
    const key = partAs(expression.key, STRING, body, !known, true);
    marks |= key.marks;
    known &&= key.kind === "string";
    if (key.kind !== "string") continue;
    const value = counted(body.value(expression.value));
    const group = groups.get(key.value);
    if (!group) groups.set(key.value, [value]);
    else if (expression.grouped) group.push(value);
    else {
      const advice = "To collect the values of each key, put ... after the value.";
      const discreetDetail = `Two elements gave the same key. ${advice}`;
      const detail = marks ? discreetDetail : `Two elements gave the key ${quote(key.value)}. ${advice}`;
      body.fail({ summary: "Duplicate object key", detail, discreetDetail }, expression.key);
    }
  }
  if (!known) return withMarks(UNKNOWN, marks);
  if (!expression.key) return withMarks(tupleValue(items), marks);
  const valueOfGroup = (group: Value[]): Value => (expression.grouped ? tupleValue(group) : (group[0] ?? UNKNOWN));
  return withMarks(objectValue([...groups].map(([key, group]) => [key, valueOfGroup(group)])), marks);
}

function bind({ keyName, valueName }: For, loop: Evaluation, key: Value, value: Value, secret = 0): Evaluation {
  const variables = new Map<string, Value>();
  if (keyName !== undefined) variables.set(keyName, key);
  variables.set(valueName, value);
  return loop.within(withVariables(loop.scope, variables), secret !== 0);
}

/**
 * A key or a condition: known and of the type, or unknown. As in Terraform, an unsuitable one is let pass while the
 * result is unknown anyway (`lenient`), and in some places an unknown's type is not checked (`anyUnknown`).
 */
function partAs(part: Expression, type: Type, body: Evaluation, lenient: boolean, anyUnknown: boolean): Value {
  const value = body.value(part);
  if (value.kind === "unknown" && anyUnknown) return value;
  const converted = convert(value, type);
  if ("value" in converted && value.kind !== "null") return converted.value;
  // These count even after an error, if it is in a branch that is not taken.
  const marks = value.kind === "null" ? 0 : value.marks;
  if (lenient) return withMarks(UNKNOWN, marks);
  const [summary, role] = type === BOOL ? ["Invalid 'for' condition", "a condition"] : ["Invalid object key", "a key"];
  const detail = `This cannot be used as ${role}: ${"error" in converted ? converted.error : "it is null"}.`;
  return withMarks(body.fail({ summary, detail }, part), marks);
}
