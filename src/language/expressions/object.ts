import { type Diagnostic, warning } from "../../diagnostics/diagnostic.ts";
import { locationOf, type Range } from "../../diagnostics/range.ts";
import type { ObjectConstructor } from "../../syntax/tree.ts";
import { objectValue, UNKNOWN } from "../../values/construct.ts";
import { convert } from "../../values/convert.ts";
import { withMarks } from "../../values/marks.ts";
import { STRING } from "../../values/type.ts";
import type { Value } from "../../values/value.ts";
import type { Evaluation } from "../evaluation.ts";

export function evaluateObject(expression: ObjectConstructor, evaluation: Evaluation): Value {
  const entries: [string, Value][] = [];
  let jsonKeys: Map<string, Range> | undefined;
  let marks = 0;
  for (const item of expression.items) {
    const key = convert(evaluation.value(item.key), STRING);
    const value = evaluation.value(item.value);
    if ("error" in key) {
      evaluation.fail({ summary: "Incorrect key type", detail: `This cannot be a key: ${key.error}.` }, item.key);
    } else if (key.value.kind === "null") {
      evaluation.fail({ summary: "Null value as key", detail: "A key cannot be null." }, item.key);
    } else if (key.value.kind === "string") {
      marks |= key.value.marks;
      entries.push([key.value.value, value]);
      if (item.key.kind !== "jsonString") continue;
      jsonKeys ??= new Map();
      const earlier = jsonKeys.get(key.value.value);
      if (earlier) evaluation.diagnostics.push(repeatedKey(earlier, item.key.range));
      jsonKeys.set(key.value.value, item.key.range);
    }
  }
  return entries.length === expression.items.length ? withMarks(objectValue(entries), marks) : UNKNOWN;
}

/** Shows neither the key nor its line, since a file of variable values may hold secrets. */
function repeatedKey(earlier: Range, later: Range): Diagnostic {
  const detail = `The key at ${locationOf(later)} repeats one at ${locationOf(earlier)}, whose value is dropped. Remove one of them.`;
  return warning("Duplicate object attribute", detail);
}
