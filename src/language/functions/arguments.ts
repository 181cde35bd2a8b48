// Readers of a call's arguments. Complaints never quote an argument: its marks may have been stripped, and the
// evaluator shows the values that are safe to show.
import { haveOneType } from "../../values/construct.ts";
import { convert } from "../../values/convert.ts";
import { describeType } from "../../values/describe.ts";
import { type Num, toBigInt, toSafeInteger } from "../../values/number.ts";
import { DYNAMIC, type Type } from "../../values/type.ts";
import { isMapping, isSequence, type Marks, type Value } from "../../values/value.ts";
import { FunctionError } from "../function.ts";

export function argumentAt(args: readonly Value[], index: number): Value {
  const value = args[index];
  if (!value)
    throw new FunctionError(`at least ${index === 0 ? "one argument is" : `${index + 1} arguments are`} required`);
  return value;
}

export function wrongType(value: Value, wanted: string, index: number): FunctionError {
  return new FunctionError(
    `must be ${wanted}, not ${value.kind === "null" ? "null" : describeType(value.type)}`,
    index,
  );
}

export function textAt(args: readonly Value[], index: number): string {
  const value = argumentAt(args, index);
  if (value.kind !== "string") throw wrongType(value, "a string", index);
  return value.value;
}

export function numberAt(args: readonly Value[], index: number): Num {
  const value = argumentAt(args, index);
  if (value.kind !== "number") throw wrongType(value, "a number", index);
  return value.value;
}

export function bigIntegerAt(args: readonly Value[], index: number): bigint {
  const integer = toBigInt(numberAt(args, index));
  if (integer === undefined) throw new FunctionError("must be a whole number", index);
  return integer;
}

/** A whole number of at most 64 bits. Beyond 53 bits it is rounded, which a size or a position can bear. */
export function integerAt(args: readonly Value[], index: number): number {
  const small = toSafeInteger(numberAt(args, index));
  if (small !== undefined) return small;
  const integer = bigIntegerAt(args, index);
  if (BigInt.asIntN(64, integer) !== integer) throw new FunctionError("must fit in 64 bits", index);
  return Number(integer);
}

export function itemsAt(args: readonly Value[], index: number): readonly Value[] {
  const value = argumentAt(args, index);
  if (!isSequence(value)) throw wrongType(value, "a list, set or tuple", index);
  return value.items;
}

export function entriesAt(args: readonly Value[], index: number): ReadonlyMap<string, Value> {
  const value = argumentAt(args, index);
  if (!isMapping(value)) throw wrongType(value, "a map or an object", index);
  return value.entries;
}

/** The strings of a wholly known list of strings. */
export function textsOf(items: readonly Value[], index: number): string[] {
  return items.map((item, position) => {
    if (item.kind !== "string") throw new FunctionError(`element ${position} is null, but must be a string`, index);
    return item.value;
  });
}

export function converted(value: Value, type: Type, index?: number): Value {
  const result = convert(value, type);
  if ("error" in result) throw new FunctionError(result.error, index);
  return result.value;
}

/** A common type that holds `any`, as an empty list brings about, leaves converted elements as unlike as they were. */
export function alike(items: readonly Value[]): readonly Value[] {
  if (haveOneType(items)) return items;
  throw new FunctionError(
    "the elements have different types, and an empty or untyped argument keeps them from being converted to one. Give the arguments the same element type",
  );
}

export function elementType(type: Type): Type {
  return "element" in type ? type.element : DYNAMIC;
}

/** The marks on the values themselves, without those inside them. */
export function outerMarks(values: readonly Value[]): Marks {
  return values.reduce((marks, value) => marks | value.marks, 0);
}
