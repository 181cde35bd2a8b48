import { type Diagnostics, error } from "../diagnostics/diagnostic.ts";
import { evaluate } from "../language/evaluate.ts";
import type { Scope } from "../language/scope.ts";
import { FLAT_LIST, legacyWarning } from "../syntax/legacy.ts";
import type { Expression } from "../syntax/tree.ts";
import { tupleValue, unknownValue } from "../values/construct.ts";
import { convert } from "../values/convert.ts";
import { withMarks } from "../values/marks.ts";
import type { Type } from "../values/type.ts";
import { isSequenceType } from "../values/type-relations.ts";
import { isSequence, type Value } from "../values/value.ts";
import type { ArgumentMember } from "./layout.ts";

export function decodeArgument(member: ArgumentMember, scope: Scope, diagnostics: Diagnostics): Value {
  const { expression } = member.attribute;
  const given = evaluate(expression, scope, diagnostics);
  if (member.type.kind === "dynamic") return given;
  if (member.last?.given === given) return member.last.converted;
  const result = convert(given, member.type);
  if ("value" in result) {
    member.last = { given, converted: result.value };
    return result.value;
  }
  const flat = flattened(expression, given, member.type);
  const retried = flat && convert(flat, member.type);
  if (retried && "value" in retried) {
    diagnostics.push(legacyWarning(FLAT_LIST, expression.range));
    return retried.value;
  }
  const detail = `This value does not suit "${member.name}": ${result.error}.`;
  diagnostics.push(error("Incorrect attribute value type", detail, expression.range));
  return unknownValue(member.resultType);
}

/** Terraform 0.11 spliced a list that was interpolated within brackets into the outer list. */
function flattened(expression: Expression, given: Value, type: Type): Value | undefined {
  if (expression.kind !== "tuple" || given.kind !== "tuple") return undefined;
  if (type.kind !== "list" && type.kind !== "set") return undefined;
  const items: Value[] = [];
  let marks = given.marks;
  for (const [index, item] of given.items.entries()) {
    const written = expression.items[index];
    const interpolated = (written?.kind === "jsonString" ? written.inner : written)?.kind === "templateWrap";
    const isList = isSequenceType(item.type);
    if (interpolated && isList && item.kind === "unknown") return withMarks(unknownValue(type), given.deepMarks);
    if (interpolated && isSequence(item)) {
      marks |= item.marks;
      for (const inner of item.items) items.push(inner);
    } else items.push(item);
  }
  return withMarks(tupleValue(items), marks);
}
