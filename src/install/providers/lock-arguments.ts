// Reads the constant arguments of the lock file.
import { type Diagnostics, error } from "../../diagnostics/diagnostic.ts";
import { evaluateAs } from "../../language/evaluate.ts";
import { constantScope } from "../../language/scopes.ts";
import type { Attribute } from "../../syntax/tree.ts";
import { listType, STRING, type Type } from "../../values/type.ts";
import { isSequence, type Value } from "../../values/value.ts";

function constant(attribute: Attribute | undefined, type: Type, diagnostics: Diagnostics): Value | undefined {
  return attribute && evaluateAs(attribute.expression, type, constantScope(), diagnostics);
}

export function textSetting(attribute: Attribute | undefined, diagnostics: Diagnostics): string | undefined {
  const value = constant(attribute, STRING, diagnostics);
  if (attribute && value?.kind === "null") {
    diagnostics.push(error("Invalid value", `"${attribute.name}" must not be null.`, attribute.range));
  }
  return value?.kind === "string" ? value.value : undefined;
}

export function listSetting(attribute: Attribute | undefined, diagnostics: Diagnostics): string[] {
  const value = constant(attribute, listType(STRING), diagnostics);
  return value && isSequence(value) ? value.items.flatMap((item) => (item.kind === "string" ? [item.value] : [])) : [];
}
