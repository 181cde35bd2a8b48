import { fail } from "../diagnostics/diagnostic.ts";
import { boolValue, NULL, numberValue, objectValue, stringValue, tupleValue } from "../values/construct.ts";
import { type Json, JsonNumber } from "../values/json.ts";
import { parseNumber, toBigInt, toDouble, toSafeInteger } from "../values/number.ts";
import { isMapping, isSequence, type Value } from "../values/value.ts";
import type { PlainValue } from "./options.ts";

export function fromPlain(plain: PlainValue): Value {
  if (plain === null || plain === undefined) return NULL;
  if (typeof plain === "string") return stringValue(plain);
  if (typeof plain === "boolean") return boolValue(plain);
  if (Array.isArray(plain)) return tupleValue(plain.map(fromPlain));
  if (typeof plain === "object") return objectValue(Object.entries(plain).map(([key, item]) => [key, fromPlain(item)]));
  return numberValue(parseNumber(String(plain)) ?? fail("Invalid variable value", `${plain} is not a number.`));
}

/** A whole number too large for a double becomes a bigint. */
export function toPlain(value: Value): PlainValue {
  if (isSequence(value)) return value.items.map(toPlain);
  if (isMapping(value)) return Object.fromEntries([...value.entries].map(([key, item]) => [key, toPlain(item)]));
  if (value.kind === "number") return toSafeInteger(value.value) ?? toBigInt(value.value) ?? toDouble(value.value);
  return value.kind === "string" || value.kind === "bool" ? value.value : null;
}

/** Numbers come out as from `toPlain`. */
export function jsonToPlain(json: Json): PlainValue {
  if (Array.isArray(json)) return json.map(jsonToPlain);
  if (json instanceof Map) return Object.fromEntries([...json].map(([key, item]) => [key, jsonToPlain(item)]));
  if (!(json instanceof JsonNumber)) return json;
  const number = parseNumber(json.text);
  return number === undefined ? Number(json.text) : toPlain(numberValue(number));
}
