import type { Expression } from "../syntax/tree.ts";
import { tupleValue, unknownValue } from "../values/construct.ts";
import { withMarks } from "../values/marks.ts";
import type { Type } from "../values/type.ts";
import { isSequenceType } from "../values/type-relations.ts";
import { isSequence, type Value } from "../values/value.ts";

/** Terraform 0.11 spliced a list that was interpolated within brackets into the outer list. Undefined if none is. */
export function flattened(expression: Expression, given: Value, type: Type): Value | undefined {
  if (given.kind !== "tuple" || (type.kind !== "list" && type.kind !== "set")) return undefined;
  const items: Value[] = [];
  let marks = given.marks;
  let spliced = false;
  for (const [index, item] of given.items.entries()) {
    const isList = isInterpolated(expression, index) && isSequenceType(item.type);
    if (isList && item.kind === "unknown") return withMarks(unknownValue(type), given.deepMarks);
    if (isList && isSequence(item)) {
      spliced = true;
      marks |= item.marks;
      for (const inner of item.items) items.push(inner);
    } else items.push(item);
  }
  return spliced ? withMarks(tupleValue(items), marks) : undefined;
}

/** Whether an interpolated item may yet turn out to be a list, which leaves the flat list's length open. */
export function mayBeSpliced(expression: Expression, given: Value): boolean {
  const untyped = (item: Value): boolean => item.kind === "unknown" && item.type.kind === "dynamic";
  return (
    given.kind === "tuple" && given.items.some((item, index) => untyped(item) && isInterpolated(expression, index))
  );
}

function isInterpolated(list: Expression, index: number): boolean {
  const written = list.kind === "tuple" ? list.items[index] : undefined;
  return (written?.kind === "jsonString" ? written.inner : written)?.kind === "templateWrap";
}
