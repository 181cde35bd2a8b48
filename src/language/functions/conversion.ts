import { boolValue, NULL, nullValue, objectValue, tupleValue, unknownValue } from "../../values/construct.ts";
import { convert } from "../../values/convert.ts";
import { describeType } from "../../values/describe.ts";
import { unmark, withMarks } from "../../values/marks.ts";
import { BOOL, DYNAMIC, listType, mapType, NUMBER, STRING, setType, type Type } from "../../values/type.ts";
import { EPHEMERAL, type Marks, SENSITIVE, type Value } from "../../values/value.ts";
import { transform } from "../../values/walk.ts";
import { type FunctionDefinition, FunctionError } from "../function.ts";
import { argumentAt, converted, outerMarks } from "./arguments.ts";
import { dynamic, type Family, MARKED, UNCHECKED } from "./signature.ts";

const ANYTHING = { ...UNCHECKED, ...MARKED };

/** Functions that change a value's type or its marks. */
export const CONVERSION_FUNCTIONS: Family = {
  tostring: converter(STRING),
  tonumber: converter(NUMBER),
  tobool: converter(BOOL),
  tolist: converter(listType(DYNAMIC)),
  toset: converter(setType(DYNAMIC)),
  tomap: converter(mapType(DYNAMIC)),
  sensitive: remarker((value) => withMarks(value, SENSITIVE)),
  nonsensitive: remarker((value) => without(value, SENSITIVE)),
  ephemeralasnull: remarker((value) => transform(value, ephemeralAsNull)),
  issensitive: {
    parameters: [dynamic("value", ANYTHING)],
    returns: BOOL,
    neverNull: true,
    call(args) {
      const value = argumentAt(args, 0);
      return value.kind === "unknown" ? unknownValue(BOOL) : boolValue((value.marks & SENSITIVE) !== 0);
    },
  },
  // The constructors of Terraform 0.11.
  list: {
    parameters: [],
    variadic: dynamic("vals", ANYTHING),
    returns: DYNAMIC,
    call: (args) => converted(tupleValue(args), listType(DYNAMIC)),
  },
  map: {
    parameters: [],
    variadic: dynamic("vals", ANYTHING),
    returns: DYNAMIC,
    call: mapOfPairs,
  },
};

function converter(wanted: Type): FunctionDefinition {
  function attempt(value: Value): Value {
    const result = convert(value, wanted);
    if (!("error" in result)) return result.value;
    const reason = value.deepMarks ? "" : `: ${result.error}`;
    throw new FunctionError(`cannot convert this ${describeType(value.type)} to a ${wanted.kind}${reason}`, 0);
  }
  return {
    parameters: [dynamic("v", { allowNull: true, allowDynamic: true, allowMarked: true })],
    returns(args) {
      const value = argumentAt(args, 0);
      if (value.kind === "unknown") attempt(value);
      return wanted;
    },
    call: (args) => attempt(argumentAt(args, 0)),
  };
}

function remarker(change: (value: Value) => Value): FunctionDefinition {
  return {
    parameters: [dynamic("value", ANYTHING)],
    returns: (args) => argumentAt(args, 0).type,
    call: (args) => change(argumentAt(args, 0)),
  };
}

function without(value: Value, marks: Marks): Value {
  return withMarks(unmark(value), value.marks & ~marks);
}

function ephemeralAsNull(value: Value): Value {
  const kept = value.marks & ~EPHEMERAL;
  // An unknown may yet become null, so its refinements no longer hold.
  if (value.kind === "unknown") return withMarks(unknownValue(value.type), kept);
  return value.marks & EPHEMERAL ? withMarks(nullValue(value.type), kept) : value;
}

function mapOfPairs(args: readonly Value[]): Value {
  if (args.length % 2 !== 0) throw new FunctionError("the arguments must be pairs of a key and a value");
  const keys = args.flatMap((arg, index) => (index % 2 === 0 ? [converted(arg, STRING, index)] : []));
  const entries = new Map<string, Value>();
  for (const [pair, key] of keys.entries()) {
    if (key.kind === "unknown") return withMarks(unknownValue(mapType(DYNAMIC)), outerMarks(keys));
    if (key.kind !== "string") throw new FunctionError("a key must not be null", pair * 2);
    if (entries.has(key.value)) throw new FunctionError("this key is given twice", pair * 2);
    entries.set(key.value, args[pair * 2 + 1] ?? NULL);
  }
  return withMarks(converted(objectValue(entries), mapType(DYNAMIC)), outerMarks(keys));
}
