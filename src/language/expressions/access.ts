import { didYouMean } from "../../diagnostics/suggestion.ts";
import type { Expression, GetAttribute, Index } from "../../syntax/tree.ts";
import { UNKNOWN, unknownValue } from "../../values/construct.ts";
import { convert } from "../../values/convert.ts";
import { describeType } from "../../values/describe.ts";
import { withMarks } from "../../values/marks.ts";
import { isInteger, signOf } from "../../values/number.ts";
import { quote } from "../../values/quote.ts";
import { type CollectionType, NUMBER, type ObjectType, STRING, type TupleType } from "../../values/type.ts";
import { isMapping, isSequence, type Value } from "../../values/value.ts";
import type { Evaluation, Problem } from "../evaluation.ts";
import { oldNameAdvice } from "../old-forms.ts";
import type { Resolved } from "../scope.ts";

export function resolveAttribute(expression: GetAttribute, evaluation: Evaluation): Resolved {
  const { name, range } = expression;
  const source = evaluation.resolve(expression.source);
  // Unlike `a.b.id`, `(a.b).id` of a counted resource is an error that today's `try` catches.
  const whole = evaluation.scope.guarded && isEnclosed(expression.source);
  const direct =
    source.kind === "namespace" && !whole ? source.attribute(name, range, evaluation.diagnostics) : undefined;
  return (
    direct ?? outcome(attributeOf(evaluation.whole(source, expression.source.range), name), expression, evaluation)
  );
}

export function resolveIndex(expression: Index, evaluation: Evaluation): Resolved {
  const source = evaluation.resolve(expression.source);
  const key = evaluation.value(expression.key);
  // A marked key takes the ordinary way, whose messages do not quote it.
  const plain = key.kind !== "unknown" && key.kind !== "null" && key.marks === 0;
  const direct =
    source.kind === "namespace" && plain ? source.index(key, expression.range, evaluation.diagnostics) : undefined;
  return direct ?? outcome(elementOf(evaluation.whole(source, expression.source.range), key), expression, evaluation);
}

function isEnclosed({ kind }: Expression): boolean {
  return kind === "parentheses" || kind === "templateWrap";
}

function outcome(result: Value | Problem, expression: GetAttribute | Index, evaluation: Evaluation): Value {
  if ("kind" in result) return result;
  const { range, source } = expression;
  const start = source.range.end > range.start && source.range.end < range.end ? source.range.end : range.start;
  return evaluation.fail(result, expression, { ...range, start });
}

function attributeOf(source: Value, name: string): Value | Problem {
  const { type } = source;
  if (source.kind === "null") {
    return {
      summary: "Attempt to get attribute from null value",
      detail: `This value is null, so it has no ${quote(name)}.`,
    };
  }
  if (type.kind === "dynamic") return source;
  if (type.kind === "object" || type.kind === "map") {
    const found = named(source, type, name);
    if (found) return found;
    const hint = suggestion(source, name);
    return type.kind === "map"
      ? { summary: "Missing map element", detail: `This map has no key ${quote(name)}.`, hint }
      : { summary: "Unsupported attribute", detail: `This object has no attribute named ${quote(name)}.`, hint };
  }
  const advice =
    "element" in type || type.kind === "tuple" ? ` For that attribute of every element, write [*].${name}.` : "";
  return { summary: "Unsupported attribute", detail: `A ${describeType(type)} has no attributes.${advice}` };
}

function elementOf(source: Value, givenKey: Value): Value | Problem {
  const { type } = source;
  if (source.kind === "null") {
    return { summary: "Attempt to index null value", detail: "This value is null, so it has no elements." };
  }
  if (givenKey.kind === "null") return invalidIndex("A key cannot be null.");
  if (type.kind === "dynamic" || givenKey.type.kind === "dynamic") return withMarks(UNKNOWN, source.marks);
  if (type.kind === "set") {
    return invalidIndex("The elements of a set have no index or key. Use a for expression, or convert it with tolist.");
  }
  if (!("element" in type) && type.kind !== "tuple" && type.kind !== "object") {
    return invalidIndex(`A ${describeType(type)} has no elements.`);
  }
  const converted = convert(givenKey, type.kind === "list" || type.kind === "tuple" ? NUMBER : STRING);
  if ("error" in converted) return invalidIndex(`This key does not suit this ${type.kind}: ${converted.error}.`);
  const key = converted.value;
  if (key.kind === "unknown" || (source.kind === "unknown" && type.kind !== "tuple")) {
    return withMarks("element" in type ? unknownValue(type.element) : UNKNOWN, source.marks);
  }
  if (type.kind === "tuple" || type.kind === "list" || key.kind !== "string") return positioned(source, key);
  const found = named(source, type, key.value);
  // Terraform passes on the marks of a map's key, but not those of an object's.
  if (found) return type.kind === "map" ? withMarks(found, key.marks) : found;
  const discreetDetail = `This ${type.kind} has no element with the given key.`;
  if (key.marks) return invalidIndex(discreetDetail);
  const detail = `This ${type.kind} has no key ${quote(key.value)}.`;
  return { ...invalidIndex(detail), discreetDetail, hint: suggestion(source, key.value) };
}

function named(source: Value, type: ObjectType | CollectionType, name: string): Value | undefined {
  if (isMapping(source)) {
    const found = source.entries.get(name);
    return found && withMarks(found, source.marks);
  }
  const inner = type.kind === "object" ? type.attributes.get(name) : type.element;
  return inner && withMarks(unknownValue(inner), source.marks);
}

function positioned(source: Value, key: Value): Value | Problem {
  if (key.kind !== "number" || !isInteger(key.value)) return invalidIndex("An index must be a whole number.");
  if (signOf(key.value) < 0) return invalidIndex("An index cannot be negative.");
  const index = typeof key.value === "number" ? key.value : Number.POSITIVE_INFINITY;
  const members = isSequence(source) ? source.items : (source.type as TupleType).elements;
  const found = members[index];
  if (found) return withMarks("marks" in found ? found : unknownValue(found), source.marks | key.marks);
  if (source.marks) return invalidIndex("The index is past the last element.");
  if (members.length === 0) return invalidIndex(`This ${source.type.kind} is empty, so no index is valid.`);
  return invalidIndex(`The index is past the last element, whose index is ${members.length - 1}.`);
}

function suggestion(source: Value, name: string): () => string {
  const { type, marks } = source;
  if (marks) return () => "";
  return () => {
    const names = isMapping(source) ? source.entries.keys() : type.kind === "object" ? type.attributes.keys() : [];
    return (name.length > 1 ? didYouMean(name, names) : "") + (oldNameAdvice(type, name) ?? "");
  };
}

function invalidIndex(detail: string): Problem {
  return { summary: "Invalid index", detail };
}
