import { type Diagnostics, error } from "../../diagnostics/diagnostic.ts";
import type { Range } from "../../diagnostics/range.ts";
import type { Attribute } from "../../syntax/tree.ts";
import { parseConstraints } from "../version.ts";
import { constantString } from "./arguments.ts";

/** The text of a valid version constraint. Null sets none. */
export function decodeConstraint(attribute: Attribute | undefined, diagnostics: Diagnostics): string | undefined {
  if (!attribute) return undefined;
  const { expression } = attribute;
  if (expression.kind === "literal" && expression.value.kind === "null") return undefined;
  return checkConstraint(constantString(attribute, diagnostics), expression.range, diagnostics);
}

export function checkConstraint(text: string | undefined, range: Range, diagnostics: Diagnostics): string | undefined {
  if (text === undefined || parseConstraints(text)) return text;
  const detail = `${JSON.stringify(text)} is not a version constraint. Write one such as "~> 1.2" or ">= 1.0, < 3.0".`;
  diagnostics.push(error("Invalid version constraint", detail, range));
  return undefined;
}
