import { listValue, mapValue, objectValue, stringValue, tupleValue, unknownValue } from "../../values/construct.ts";
import { withMarks } from "../../values/marks.ts";
import { quote } from "../../values/quote.ts";
import { DYNAMIC, listType, mapType, objectType, STRING, type Type, tupleType } from "../../values/type.ts";
import { typesEqual } from "../../values/type-relations.ts";
import { isMapping, isSequence, type Value } from "../../values/value.ts";
import { FunctionError } from "../function.ts";
import { argumentAt, converted, entriesAt, itemsAt, outerMarks, textAt, textsOf, wrongType } from "./arguments.ts";
import { dynamic, type Family, MARKED, text, UNCHECKED } from "./signature.ts";

const STRINGS = listType(STRING);

export const MAP_FUNCTIONS: Family = {
  keys: {
    parameters: [dynamic("inputMap", { allowUnknown: true, allowMarked: true })],
    returns(args) {
      const { type } = mappingAt(args, 0);
      return type.kind === "object" ? tupleType(Array.from(type.attributes, () => STRING)) : STRINGS;
    },
    neverNull: true,
    call(args) {
      const map = argumentAt(args, 0);
      if (map.type.kind === "object") {
        return withMarks(tupleValue([...map.type.attributes.keys()].map(stringValue)), map.marks);
      }
      const keys = isMapping(map) ? listValue(STRING, [...map.entries.keys()].map(stringValue)) : unknownValue(STRINGS);
      return withMarks(keys, map.marks);
    },
  },
  values: {
    parameters: [dynamic("mapping", MARKED)],
    returns(args) {
      const { type } = mappingAt(args, 0);
      if (type.kind === "object") return tupleType([...type.attributes.values()]);
      return listType(type.kind === "map" ? type.element : DYNAMIC);
    },
    neverNull: true,
    call(args, type) {
      const items = [...entriesAt(args, 0).values()];
      return withMarks(type.kind === "list" ? listValue(type.element, items) : tupleValue(items), outerMarks(args));
    },
  },
  lookup: {
    parameters: [dynamic("inputMap", MARKED), text("key", MARKED)],
    variadic: dynamic("default", { ...UNCHECKED, ...MARKED }),
    returns: lookedUpType,
    call(args, type) {
      const fallback = args[2];
      const found = entriesAt(args, 0).get(textAt(args, 1)) ?? (fallback && converted(fallback, type, 2));
      if (!found) throw missingKey(args);
      return withMarks(found, outerMarks(args.slice(0, 2)));
    },
  },
  merge: {
    parameters: [],
    variadic: dynamic("maps", { allowDynamic: true, allowNull: true, allowMarked: true }),
    returns: mergedType,
    neverNull: true,
    call(args, type) {
      const present = args.filter((arg) => arg.kind !== "null");
      const entries = args.flatMap((arg, index) => (arg.kind === "null" ? [] : mergeable(args, index)));
      return withMarks(mappingOf(type, entries), outerMarks(present));
    },
  },
  zipmap: {
    parameters: [{ name: "keys", type: STRINGS, allowMarked: true }, dynamic("values", MARKED)],
    returns(args) {
      const values = argumentAt(args, 1);
      if (values.type.kind === "list") return mapType(values.type.element);
      if (values.type.kind !== "tuple") throw wrongType(values, "a list or a tuple", 1);
      return argumentAt(args, 0).whollyKnown ? objectType(zip(args, values.type.elements)) : DYNAMIC;
    },
    neverNull: true,
    call(args, type) {
      const keys = argumentAt(args, 0);
      if (!keys.whollyKnown) return withMarks(unknownValue(type), outerMarks(args));
      return withMarks(mappingOf(type, zip(args, itemsAt(args, 1))), outerMarks(args) | keys.deepMarks);
    },
  },
  transpose: {
    parameters: [{ name: "values", type: mapType(STRINGS) }],
    returns: mapType(STRINGS),
    neverNull: true,
    call(args, type) {
      if (!argumentAt(args, 0).whollyKnown) return unknownValue(type);
      const keysByText = new Map<string, Value[]>();
      for (const [key, list] of entriesAt(args, 0)) {
        if (!isSequence(list)) throw new FunctionError("must not hold a null list", 0);
        for (const item of textsOf(list.items, 0)) {
          const keys = keysByText.get(item) ?? [];
          keys.push(stringValue(key));
          keysByText.set(item, keys);
        }
      }
      return mapValue(
        STRINGS,
        Array.from(keysByText, ([item, keys]) => [item, listValue(STRING, keys)]),
      );
    },
  },
};

function mappingAt(args: readonly Value[], index: number): Value {
  const value = argumentAt(args, index);
  if (value.type.kind !== "map" && value.type.kind !== "object") throw wrongType(value, "a map or an object", index);
  return value;
}

function mappingOf(type: Type, entries: Iterable<[string, Value]>): Value {
  return type.kind === "map" ? mapValue(type.element, entries) : objectValue(entries);
}

function lookedUpType(args: readonly Value[]): Type {
  if (args.length > 3) throw new FunctionError("only one default is allowed", 3);
  const { type } = mappingAt(args, 0);
  const fallback = args[2];
  if (type.kind === "map") {
    if (fallback) converted(fallback, type.element, 2);
    return type.element;
  }
  if (type.kind !== "object" || argumentAt(args, 1).kind === "unknown") return DYNAMIC;
  const found = type.attributes.get(textAt(args, 1)) ?? fallback?.type;
  if (!found) throw missingKey(args);
  return found;
}

function missingKey(args: readonly Value[]): FunctionError {
  const key = argumentAt(args, 1).marks ? "that key" : `the key ${quote(textAt(args, 1))}`;
  return new FunctionError(`the map does not have ${key}, and no default is given`);
}

function mergedType(args: readonly Value[]): Type {
  for (const [index, arg] of args.entries()) {
    if (arg.type.kind === "dynamic") return DYNAMIC;
    mappingAt(args, index);
  }
  const first = args[0]?.type;
  if (first && args.every((arg) => typesEqual(arg.type, first))) return first;
  const allKnown = args.every((arg) => arg.kind !== "unknown");
  if (allKnown || args.some((arg) => arg.kind === "unknown" && arg.type.kind === "map")) return DYNAMIC;
  return objectType(
    args.flatMap((arg): [string, Type][] => {
      if (isMapping(arg)) return Array.from(arg.entries, ([key, item]) => [key, item.type]);
      return arg.kind === "unknown" && arg.type.kind === "object" ? [...arg.type.attributes] : [];
    }),
  );
}

/** Terraform checks no argument after an untyped null, so `merge(null, [])` works, and modules rely on it. */
function mergeable(args: readonly Value[], index: number): [string, Value][] {
  const value = argumentAt(args, index);
  if (isSequence(value) && value.items.length === 0) return [];
  if (value.kind === "set" && value.items.every((item) => item.kind === "string")) {
    return value.items.map((item) => [item.value, item]);
  }
  return [...entriesAt(args, index)];
}

function zip<T>(args: readonly Value[], values: readonly T[]): [string, T][] {
  const keys = textsOf(itemsAt(args, 0), 0);
  if (keys.length !== values.length) {
    throw new FunctionError(`the number of keys (${keys.length}) is not the number of values (${values.length})`);
  }
  return values.map((value, position) => [keys[position] ?? "", value]);
}
