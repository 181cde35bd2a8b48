import fc from "fast-check";
import {
  boolValue,
  listValue,
  mapValue,
  nullValue,
  numberValue,
  objectValue,
  setValue,
  stringValue,
  tupleValue,
  unknownValue,
} from "../../src/values/construct.ts";
import { fromBigInt, fromDouble, parseNumber } from "../../src/values/number.ts";
import { BOOL, NUMBER, objectType, STRING, type Type, tupleType } from "../../src/values/type.ts";
import type { Value } from "../../src/values/value.ts";

const keys = fc.constantFrom("a", "b", "__proto__", "é", "", "10", "9");

const types = fc.letrec<{ type: Type }>((tie) => ({
  type: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(STRING, NUMBER, BOOL),
    fc.record({ kind: fc.constantFrom("list", "set", "map"), element: tie("type") }),
    fc.array(tie("type"), { maxLength: 3 }).map(tupleType),
    fc.array(fc.tuple(keys, tie("type")), { maxLength: 3 }).map((entries) => objectType(entries)),
  ),
})).type;

const numbers = fc.oneof(
  fc.integer(),
  fc.bigInt(-(2n ** 70n), 2n ** 70n).map(fromBigInt),
  fc.integer().map((eighths) => fromDouble(eighths / 8)),
  fc.nat().map((digits) => parseNumber(`0.${digits}`)),
);

function known(type: Type, unknowns: boolean): fc.Arbitrary<Value> {
  const inner = (member: Type) => valuesOf(member, unknowns);
  switch (type.kind) {
    case "list":
    case "set":
      return fc
        .array(inner(type.element), { maxLength: 4 })
        .map((items) => (type.kind === "set" ? setValue : listValue)(type.element, items));
    case "map":
      return fc
        .array(fc.tuple(keys, inner(type.element)), { maxLength: 4 })
        .map((entries) => mapValue(type.element, entries));
    case "tuple":
      return fc.tuple(...type.elements.map(inner)).map(tupleValue);
    case "object":
      return fc
        .tuple(...[...type.attributes].map(([name, member]) => fc.tuple(fc.constant(name), inner(member))))
        .map(objectValue);
    case "number":
      return numbers.map(numberValue);
    case "bool":
      return fc.boolean().map(boolValue);
    default:
      return fc.string({ unit: "binary" }).map(stringValue);
  }
}

function valuesOf(type: Type, unknowns: boolean): fc.Arbitrary<Value> {
  const absent = unknowns
    ? [nullValue(type), unknownValue(type), unknownValue(type, { notNull: true })]
    : [nullValue(type)];
  return fc.oneof(
    { weight: 5, arbitrary: known(type, unknowns) },
    { weight: 1, arbitrary: fc.constantFrom(...absent) },
  );
}

export const knownValues = types.chain((type) => valuesOf(type, false));
export const values = types.chain((type) => valuesOf(type, true));
