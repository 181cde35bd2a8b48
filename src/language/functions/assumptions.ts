import { convert } from "../../values/convert.ts";
import { describeType } from "../../values/describe.ts";
import { equals } from "../../values/equality.ts";
import { unmarkDeep } from "../../values/marks.ts";
import { toSafeInteger } from "../../values/number.ts";
import { lengthBounds, lengthRefinements, refine, safePrefix } from "../../values/refinements.ts";
import { DYNAMIC, listType, mapType, STRING, setType, type Type } from "../../values/type.ts";
import type { Value } from "../../values/value.ts";
import { type FunctionDefinition, FunctionError, type Parameter } from "../function.ts";
import { argumentAt, textAt } from "./arguments.ts";
import { dynamic, type Family, MARKED, number, text, UNCHECKED } from "./signature.ts";

const COLLECTIONS = { list: listType(DYNAMIC), map: mapType(DYNAMIC), set: setType(DYNAMIC) };
const BOUNDS = { "": ["min_length", "max_length"], min: ["min_length"], max: ["max_length"] };

/** OpenTofu's functions that tell a plan what an unknown will be. Once it is known, they check that. */
export const ASSUMPTION_FUNCTIONS: Family = {
  assumeequal: {
    parameters: ["actual_value", "expected_value"].map((name) => dynamic(name, { ...UNCHECKED, ...MARKED })),
    returns: (args) => argumentAt(args, 1).type,
    call(args) {
      const expected = argumentAt(args, 1);
      const given = unmarkDeep(argumentAt(args, 0));
      const actual = convert(given, expected.type);
      if ("error" in actual)
        throw new FunctionError(
          `it is ${describeType(given.type)}, and was assumed to be ${describeType(expected.type)}`,
          0,
        );
      const same = equals(actual.value, expected);
      if (same.kind === "bool" && !same.value) throw new FunctionError("it differs from the assumed value", 0);
      return expected;
    },
  },
  assumenotnull: assumption(DYNAMIC, [], (value) => {
    if (value.kind === "null") throw new FunctionError("it is null, and was assumed not to be", 0);
    if (value.type.kind === "dynamic") throw new FunctionError("its type is not known. Give it one with convert()", 0);
    return refine(value, { notNull: true });
  }),
  assumestringprefix: assumption(STRING, [text("prefix")], (value, args) => {
    const prefix = value.kind === "string" ? textAt(args, 1) : safePrefix(textAt(args, 1));
    const certain = (value.kind === "unknown" && value.refinements?.prefix) || "";
    const holds = value.kind === "string" ? value.value.startsWith(prefix) : prefix.startsWith(certain);
    if (!holds && !certain.startsWith(prefix)) throw new FunctionError("it does not start with the assumed prefix", 0);
    return prefix.length > certain.length ? refine(value, { prefix }) : value;
  }),
  ...Object.fromEntries(
    Object.entries(COLLECTIONS).flatMap(([kind, type]) =>
      Object.entries(BOUNDS).map(([suffix, bounds]) => [`assume${kind}length${suffix}`, assumedLength(type, bounds)]),
    ),
  ),
};

function assumption(
  type: Type,
  parameters: readonly Parameter[],
  assume: (value: Value, args: readonly Value[]) => Value,
): FunctionDefinition {
  return {
    parameters: [{ name: "value", type, ...UNCHECKED }, ...parameters],
    returns: type,
    call: (args) => assume(argumentAt(args, 0), args),
  };
}

function assumedLength(type: Type, bounds: readonly string[]): FunctionDefinition {
  const parameters = bounds.map((name) => number(name));
  return assumption(type, parameters, (value, args) => {
    const bound = (name: string): number | undefined => {
      const index = bounds.indexOf(name) + 1;
      if (index === 0) return undefined;
      const given = argumentAt(args, index);
      const whole = given.kind === "number" ? toSafeInteger(given.value) : undefined;
      if (whole === undefined || whole < 0) throw new FunctionError("it must be a whole number, zero or more", index);
      return whole;
    };
    const [least, most] = lengthBounds(value);
    const min = Math.max(least, bound("min_length") ?? 0);
    const max = Math.min(most, bound("max_length") ?? Number.POSITIVE_INFINITY);
    if (min > max) throw new FunctionError("its length is not within the assumed bounds", 0);
    return refine(value, lengthRefinements(min, max));
  });
}
