import { listValue, numberValue, unknownValue } from "../../values/construct.ts";
import { withMarks } from "../../values/marks.ts";
import {
  add,
  ceil,
  compareNumbers,
  floor,
  fromBigInt,
  fromDouble,
  isInfinite,
  type Num,
  negate,
  toDouble,
} from "../../values/number.ts";
import { listType, NUMBER } from "../../values/type.ts";
import type { Value } from "../../values/value.ts";
import { type FunctionDefinition, FunctionError } from "../function.ts";
import { argumentAt, converted, integerAt, itemsAt, numberAt, outerMarks, textAt, wrongType } from "./arguments.ts";
import { logarithm, power } from "./double-math.ts";
import { dynamic, type Family, MARKED, number } from "./signature.ts";

const MAX_RANGE = 1024;
const DIGITS = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

export const NUMBER_FUNCTIONS: Family = {
  abs: {
    parameters: [number("num", MARKED)],
    returns: NUMBER,
    neverNull: true,
    call(args) {
      const value = numberAt(args, 0);
      const sign = compareNumbers(value, 0);
      return withMarks(numberValue(sign === 0 ? 0 : sign < 0 ? negate(value) : value), outerMarks(args));
    },
  },
  ceil: arithmetic(["num"], (args) => ceil(numberAt(args, 0))),
  floor: arithmetic(["num"], (args) => floor(numberAt(args, 0))),
  signum: arithmetic(["num"], (args) => Math.sign(integerAt(args, 0)) || 0),
  log: arithmetic(["num", "base"], (args) => fromDouble(logarithm(doubleAt(args, 0)) / logarithm(doubleAt(args, 1)))),
  pow: arithmetic(["num", "power"], (args) => fromDouble(power(doubleAt(args, 0), doubleAt(args, 1)))),
  min: { ...arithmetic([], (args) => extreme(args, -1)), variadic: number("numbers") },
  max: { ...arithmetic([], (args) => extreme(args, 1)), variadic: number("numbers") },
  parseint: {
    parameters: [dynamic("number"), number("base")],
    returns(args) {
      const digits = argumentAt(args, 0);
      if (digits.type.kind !== "string") throw wrongType(digits, "a string", 0);
      return NUMBER;
    },
    neverNull: true,
    call: (args) => numberValue(fromBigInt(parseInteger(textAt(args, 0), integerAt(args, 1)))),
  },
  sum: {
    parameters: [dynamic("list")],
    returns: NUMBER,
    neverNull: true,
    call(args) {
      const items = itemsAt(args, 0);
      if (items.length === 0) throw new FunctionError("an empty list has no sum", 0);
      if (!argumentAt(args, 0).whollyKnown) return unknownValue(NUMBER);
      return numberValue(items.map((item) => numberAt([converted(item, NUMBER, 0)], 0)).reduce(add));
    },
  },
  range: {
    parameters: [],
    variadic: number("params"),
    returns: listType(NUMBER),
    neverNull: true,
    call: range,
  },
};

function arithmetic(names: readonly string[], compute: (args: readonly Value[]) => Num): FunctionDefinition {
  return {
    parameters: names.map((name) => number(name)),
    returns: NUMBER,
    neverNull: true,
    call: (args) => numberValue(compute(args)),
  };
}

function doubleAt(args: readonly Value[], index: number): number {
  const value = numberAt(args, index);
  const double = toDouble(value);
  if (!Number.isFinite(double) && !isInfinite(value)) throw new FunctionError("is too large", index);
  return double;
}

function extreme(args: readonly Value[], direction: 1 | -1): Num {
  return args.reduce(
    (best: Num, _, index) => {
      const candidate = numberAt(args, index);
      return compareNumbers(candidate, best) * direction > 0 ? candidate : best;
    },
    numberAt(args, 0),
  );
}

function parseInteger(text: string, base: number): bigint {
  if (base < 2 || base > DIGITS.length) throw new FunctionError(`must be between 2 and ${DIGITS.length}`, 1);
  const unsigned = text.replace(/^[-+]/, "");
  const invalid = (): FunctionError => new FunctionError("is not a whole number in that base", 0);
  if (!/^[0-9a-zA-Z]+$/.test(unsigned)) throw invalid();
  let total = 0n;
  for (const character of base <= 36 ? unsigned.toLowerCase() : unsigned) {
    const digit = DIGITS.indexOf(character);
    if (digit >= base) throw invalid();
    total = total * BigInt(base) + BigInt(digit);
  }
  return text.startsWith("-") ? -total : total;
}

function range(args: readonly Value[]): Value {
  if (args.length < 1 || args.length > 3) throw new FunctionError("one, two or three arguments are required");
  const start = args.length === 1 ? 0 : numberAt(args, 0);
  const end = numberAt(args, args.length === 1 ? 0 : 1);
  const step = args.length === 3 ? numberAt(args, 2) : compareNumbers(end, start) < 0 ? -1 : 1;
  const direction = compareNumbers(step, 0) < 0 ? -1 : 1;
  if (compareNumbers(end, start) * direction < 0) throw new FunctionError("the step leads away from the end", 2);
  const items: Value[] = [];
  for (let next: Num = start; compareNumbers(end, next) * direction > 0; next = add(next, step)) {
    if (items.length === MAX_RANGE) throw new FunctionError(`a range may have at most ${MAX_RANGE} elements`);
    items.push(numberValue(next));
  }
  return listValue(NUMBER, items);
}
