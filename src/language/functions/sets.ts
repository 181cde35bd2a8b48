import { MAX_VALUE_SIZE } from "../../diagnostics/limits.ts";
import { listValue, setValue, tupleValue, unknownValue } from "../../values/construct.ts";
import { tooManyValues } from "../../values/limits.ts";
import { withMarks } from "../../values/marks.ts";
import { DYNAMIC, listType, setType, type Type, tupleType } from "../../values/type.ts";
import { isSequenceType } from "../../values/type-relations.ts";
import { unify } from "../../values/unify.ts";
import type { Value } from "../../values/value.ts";
import { FunctionError, type Parameter } from "../function.ts";
import { LimitExceeded } from "../limit-exceeded.ts";
import { alike, argumentAt, converted, elementType, itemsAt, outerMarks, wrongType } from "./arguments.ts";
import { hasKnownLength, lengthRange } from "./length.ts";
import { dynamic, type Family } from "./signature.ts";
import { positionOf } from "./value-index.ts";

/** More would exhaust the memory of the process rather than give a result. */
const MAX_PRODUCT = 2_000_000;

export const SET_FUNCTIONS: Family = {
  setunion: {
    parameters: [set("first_set")],
    variadic: set("other_sets"),
    returns: commonSetType,
    neverNull: true,
    call: (args, type) => setValue(elementType(type), alike(itemsAs(args, type).flat())),
  },
  setintersection: {
    parameters: [set("first_set")],
    variadic: set("other_sets"),
    returns: commonSetType,
    neverNull: true,
    call: (args, type) => filterFirst(args, type, true),
  },
  setsubtract: {
    parameters: [set("a"), set("b")],
    returns: commonSetType,
    neverNull: true,
    call: (args, type) => filterFirst(args, type, false),
  },
  setproduct: {
    parameters: [],
    variadic: dynamic("sets", { allowMarked: true, allowUnknown: true }),
    returns(args) {
      argumentAt(args, 1);
      const combination = tupleType(args.map(factorType));
      return args.some((arg) => arg.type.kind === "set") ? setType(combination) : listType(combination);
    },
    neverNull: true,
    call(args, type) {
      const known = args.every((arg) => arg.kind !== "unknown" && hasKnownLength(arg));
      return withMarks(known ? product(args, type) : unknownProduct(args, type), outerMarks(args));
    },
  },
};

function set(name: string): Parameter {
  return { name, type: setType(DYNAMIC), allowDynamic: true };
}

function commonSetType(args: readonly Value[]): Type {
  const types = args
    .filter((arg) => !(arg.kind === "set" && arg.items.length === 0 && elementType(arg.type).kind === "dynamic"))
    .map((arg) => elementType(arg.type));
  const element = types.length === 0 ? DYNAMIC : unify(types);
  if (!element) throw new FunctionError("the elements of the sets have no type in common");
  return setType(element);
}

function itemsAs(args: readonly Value[], type: Type): (readonly Value[])[] {
  const sets = args.map((arg, index) => converted(arg, type, index));
  return sets.map((_, index) => itemsAt(sets, index));
}

function filterFirst(args: readonly Value[], type: Type, keepShared: boolean): Value {
  const [first = [], ...others] = itemsAs(args, type);
  if (args.some((arg) => !arg.whollyKnown)) return unknownValue(type);
  const kept = first.filter((item) => others.every((other) => positionOf(other, item) >= 0 === keepShared));
  return setValue(elementType(type), kept);
}

function factorType(factor: Value, index: number): Type {
  const { type } = factor;
  if (!isSequenceType(type)) throw wrongType(factor, "a set or a list", index);
  if (type.kind !== "tuple" || type.elements.length === 0) return elementType(type);
  const common = unify(type.elements);
  if (!common) throw new FunctionError("its elements have no type in common", index);
  return common;
}

function product(args: readonly Value[], type: Type): Value {
  const size = args.reduce((total, arg) => total * lengthRange(arg).min, 1);
  if (size > MAX_PRODUCT)
    throw new LimitExceeded(`would have more than the limit of ${MAX_PRODUCT.toLocaleString("en-US")} combinations`);
  if (size * args.length > MAX_VALUE_SIZE) throw new LimitExceeded(tooManyValues());
  let rows: Value[][] = size === 0 ? [] : [[]];
  for (const [index, arg] of args.entries()) {
    const wanted = factorType(arg, index);
    const items = alike(itemsAt(args, index).map((item) => converted(item, wanted, index)));
    rows = rows.flatMap((row) => items.map((item) => row.concat([item])));
  }
  const combinations = rows.map((row) => tupleValue(row));
  return (type.kind === "set" ? setValue : listValue)(combinations[0]?.type ?? elementType(type), combinations);
}

/** Terraform bounds the length only where the factors are small. */
function unknownProduct(args: readonly Value[], type: Type): Value {
  let maxLength = 1;
  for (const arg of args) {
    const { max = Number.POSITIVE_INFINITY } = lengthRange(arg);
    maxLength *= max;
    if (max > 1024 || (arg.kind === "set" && !hasKnownLength(arg)) || maxLength > 2048) return unknownValue(type);
  }
  return unknownValue(type, { notNull: true, minLength: Math.min(1, maxLength), maxLength });
}
