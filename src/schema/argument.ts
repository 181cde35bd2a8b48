import { type Diagnostics, error } from "../diagnostics/diagnostic.ts";
import { evaluate } from "../language/evaluate.ts";
import type { Scope } from "../language/scope.ts";
import { FLAT_LIST, legacyWarning } from "../syntax/legacy.ts";
import { unknownValue } from "../values/construct.ts";
import { convert } from "../values/convert.ts";
import type { Value } from "../values/value.ts";
import { flattened } from "./flat-list.ts";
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
