import { boolValue, FALSE, listValue, nullValue, numberValue, TRUE, unknownValue } from "../../values/construct.ts";
import { convert } from "../../values/convert.ts";
import { equals } from "../../values/equality.ts";
import { withMarks } from "../../values/marks.ts";
import { BOOL, DYNAMIC, listType, NUMBER, type Type } from "../../values/type.ts";
import { unify } from "../../values/unify.ts";
import { isSequence, isTrue, type Value } from "../../values/value.ts";
import { FunctionError } from "../function.ts";
import { argumentAt, bigIntegerAt, converted, elementType, integerAt, itemsAt, wrongType } from "./arguments.ts";
import { hasKnownLength, lengthValue } from "./length.ts";
import { dynamic, type Family, MARKED, number, UNCHECKED } from "./signature.ts";
import { positionOf } from "./value-index.ts";

const ANY_LIST = listType(DYNAMIC);

/** Functions that ask a question of a collection, or pick from it. */
export const SEARCH_FUNCTIONS: Family = {
  length: {
    parameters: [dynamic("value", { allowDynamic: true, allowUnknown: true, allowMarked: true })],
    returns: NUMBER,
    neverNull: true,
    call(args) {
      const value = argumentAt(args, 0);
      const { kind } = value.type;
      if (kind === "number" || kind === "bool") throw wrongType(value, "a string or a collection", 0);
      return withMarks(lengthValue(value), value.marks);
    },
  },
  element: {
    parameters: [dynamic("list", MARKED), number("index")],
    returns(args) {
      const list = argumentAt(args, 0);
      if (list.type.kind === "list") return list.type.element;
      if (list.type.kind !== "tuple") throw wrongType(list, "a list or a tuple", 0);
      return argumentAt(args, 1).kind === "unknown" ? DYNAMIC : wrapAround(list.type.elements, args);
    },
    call: (args) => withMarks(wrapAround(itemsAt(args, 0), args), argumentAt(args, 0).marks),
  },
  one: {
    parameters: [dynamic("list")],
    returns(args) {
      const { type } = argumentAt(args, 0);
      if (type.kind === "list" || type.kind === "set") return type.element;
      if (type.kind === "tuple" && type.elements.length <= 1) return type.elements[0] ?? DYNAMIC;
      throw notOne();
    },
    call(args, type) {
      if (!hasKnownLength(argumentAt(args, 0))) return unknownValue(type);
      const items = itemsAt(args, 0);
      if (items.length > 1) throw notOne();
      return items[0] ?? nullValue(type);
    },
  },
  contains: {
    parameters: [dynamic("list"), dynamic("value", { allowNull: true, allowDynamic: true })],
    returns: ([, wanted]) => (wanted?.kind === "unknown" && wanted.type.kind === "dynamic" ? DYNAMIC : BOOL),
    neverNull: true,
    call(args) {
      const items = itemsAt(args, 0);
      const wanted = argumentAt(args, 1);
      if (wanted.kind !== "null" && args.every((arg) => arg.whollyKnown))
        return boolValue(positionOf(items, wanted) >= 0);
      return anyTrue(items.map((item) => equals(wanted, item)));
    },
  },
  index: {
    parameters: [dynamic("list"), dynamic("value")],
    returns: NUMBER,
    neverNull: true,
    call(args) {
      const list = argumentAt(args, 0);
      const wanted = argumentAt(args, 1);
      if (list.kind !== "list" && list.kind !== "tuple") throw wrongType(list, "a list or a tuple", 0);
      if (list.whollyKnown && wanted.whollyKnown) {
        const position = positionOf(list.items, wanted);
        if (position >= 0) return numberValue(position);
      } else {
        for (const [position, item] of list.items.entries()) {
          const same = equals(item, wanted);
          if (same.kind !== "bool") return unknownValue(NUMBER);
          if (same.value) return numberValue(position);
        }
      }
      throw new FunctionError("the list has no such element");
    },
  },
  matchkeys: {
    parameters: ["values", "keys", "searchset"].map((name) => ({ name, type: ANY_LIST })),
    returns(args) {
      commonType(args.slice(1));
      return argumentAt(args, 0).type;
    },
    neverNull: true,
    call: matchKeys,
  },
  alltrue: {
    parameters: [{ name: "list", type: listType(BOOL) }],
    returns: BOOL,
    neverNull: true,
    call(args) {
      const doubt = itemsAt(args, 0).find((item) => !isTrue(item));
      return doubt?.kind === "unknown" ? unknownValue(BOOL) : boolValue(!doubt);
    },
  },
  anytrue: {
    parameters: [{ name: "list", type: listType(BOOL) }],
    returns: BOOL,
    neverNull: true,
    call: (args) => anyTrue(itemsAt(args, 0)),
  },
  coalesce: {
    parameters: [],
    variadic: dynamic("vals", UNCHECKED),
    returns: commonType,
    neverNull: true,
    call(args, type) {
      for (const arg of args) {
        // Terraform passes over an argument that does not convert.
        const result = convert(arg, type);
        if ("error" in result) continue;
        const { value } = result;
        if (value.kind === "unknown") return unknownValue(type);
        const isEmpty = type.kind === "string" && value.kind === "string" && value.value === "";
        if (value.kind !== "null" && !isEmpty) return value;
      }
      throw new FunctionError("every argument is null or an empty string");
    },
  },
  coalescelist: {
    parameters: [],
    variadic: dynamic("vals", UNCHECKED),
    returns(args) {
      argumentAt(args, 0);
      for (const [index, arg] of args.entries()) {
        if (arg.kind === "unknown") break;
        if (arg.type.kind !== "list" && arg.type.kind !== "tuple") throw wrongType(arg, "a list or a tuple", index);
      }
      return DYNAMIC;
    },
    call(args, type) {
      const first = args.find((arg) => arg.kind === "unknown" || (isSequence(arg) && arg.items.length > 0));
      if (!first) throw new FunctionError("every argument is null or empty");
      return first.kind === "unknown" ? unknownValue(type) : first;
    },
  },
};

function wrapAround<T>(items: readonly T[], args: readonly Value[]): T {
  const index = integerAt(args, 1);
  const exact = Number.isSafeInteger(index) || items.length === 0;
  const item = items.at(exact ? index % items.length : Number(bigIntegerAt(args, 1) % BigInt(items.length)));
  if (item === undefined) throw new FunctionError("an empty list has no elements to choose from", 0);
  return item;
}

function notOne(): FunctionError {
  return new FunctionError("must be a list, set or tuple with at most one element", 0);
}

function anyTrue(items: readonly Value[]): Value {
  if (items.some(isTrue)) return TRUE;
  return items.some((item) => item.kind === "unknown") ? unknownValue(BOOL) : FALSE;
}

function commonType(values: readonly Value[]): Type {
  argumentAt(values, 0);
  const type = unify(values.map((value) => value.type));
  if (!type) throw new FunctionError("the arguments must have the same type");
  return type;
}

function matchKeys(args: readonly Value[], type: Type): Value {
  const values = itemsAt(args, 0);
  if (values.length !== itemsAt(args, 1).length) throw new FunctionError("there must be as many keys as values");
  const keyType = commonType(args.slice(1));
  const lists = args.map((arg, index) => (index === 0 ? arg : converted(arg, keyType, index)));
  const wanted = itemsAt(lists, 2);
  if (wanted.length === 0) return listValue(elementType(type), []);
  if (!argumentAt(lists, 0).whollyKnown || !argumentAt(lists, 1).whollyKnown) return unknownValue(type);
  // Terraform answers with an empty list here, which apply then contradicts.
  if (!argumentAt(lists, 2).whollyKnown) return unknownValue(type);
  const matches = itemsAt(lists, 1).map((key) => positionOf(wanted, key) >= 0);
  return listValue(
    elementType(type),
    values.filter((_, position) => matches[position]),
  );
}
