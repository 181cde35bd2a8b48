import {
  boolValue,
  haveOneType,
  listValue,
  mapValue,
  NULL,
  nullValue,
  numberValue,
  objectOfType,
  objectValue,
  setValue,
  stringValue,
  tupleValue,
} from "./construct.ts";
import { convert, describeFailure } from "./convert.ts";
import { describeType } from "./describe.ts";
import { type Json, JsonError, JsonNumber } from "./json.ts";
import { formatNumber, isInfinite, parseNumber } from "./number.ts";
import { quote } from "./quote.ts";
import { BOOL, DYNAMIC, NUMBER, type ObjectType, objectType, STRING, type Type, tupleType } from "./type.ts";
import { hasDynamicTypes, memberType, withoutOptional } from "./type-relations.ts";
import { isMapping, isSequence, type Value } from "./value.ts";

/**
 * Marks are ignored. Throws a JsonError for an unknown, an infinity, or a value that does not fit the type. With
 * `infinity` that one is written as +Inf or -Inf, which suits a text that is only compared, and never parsed.
 */
export function valueToJson(value: Value, type: Type, { infinity = false } = {}): Json {
  const fitted = convert(value, type);
  if ("error" in fitted) throw new JsonError(describeFailure(fitted));
  return encode(fitted.value, type, infinity);
}

function encode(value: Value, type: Type, infinity: boolean): Json {
  if (value.kind === "unknown") throw new JsonError("a value that is not known yet cannot be written as JSON");
  if (type.kind === "dynamic" && value.type.kind !== "dynamic") {
    return new Map<string, Json>()
      .set("value", encode(value, value.type, infinity))
      .set("type", typeToJson(value.type));
  }
  if (!isReadableAs(value, type)) {
    throw new JsonError(`a value does not conform to its type, where ${describeType(type)} is required`);
  }
  if (isSequence(value)) return value.items.map((item, index) => encode(item, memberType(type, index), infinity));
  if (isMapping(value)) {
    const members = new Map<string, Json>();
    value.entries.forEach((item, key) => {
      members.set(key, encode(item, memberType(type, key), infinity));
    });
    return members;
  }
  if (value.kind !== "number") return value.kind === "null" ? null : value.value;
  if (!infinity && isInfinite(value.value)) throw new JsonError("infinity cannot be written as JSON");
  return new JsonNumber(formatNumber(value.value));
}

/** Whether `decode` would take this level back. A collection's type is only a claim about its elements. */
function isReadableAs(value: Value, type: Type): boolean {
  if (value.kind === "null") return true;
  if (value.kind !== type.kind) return false;
  if (isSequence(value)) {
    if (type.kind === "tuple") return type.elements.length === value.items.length;
    return !hasDynamicTypes(type) || haveOneType(value.items);
  }
  if (!isMapping(value)) return true;
  if (type.kind !== "object") return !hasDynamicTypes(type) || haveOneType([...value.entries.values()]);
  if (value.type === type) return true;
  for (const name of value.entries.keys()) if (!type.attributes.has(name)) return false;
  return value.entries.size === type.attributes.size;
}

/** An attribute that is absent reads as null; one that the type lacks is an error. */
export function jsonToValue(json: Json, type: Type): Value {
  return decode(json, withoutOptional(type), "");
}

function decode(json: Json, type: Type, at: string): Value {
  if (json === null) return nullValue(type);
  if (json instanceof Map) {
    if (type.kind === "object") return decodeObject(json, type, at);
    if (type.kind === "map") {
      const entries = [...json].map(
        ([key, item]) => [key, decode(item, type.element, `${at}[${quote(key)}]`)] as const,
      );
      requireOneType(
        entries.map(([, item]) => item),
        at,
      );
      return mapValue(type.element, entries);
    }
    const [inner, innerType] = [json.get("value"), json.get("type")];
    if (type.kind === "dynamic" && inner !== undefined && innerType !== undefined) {
      return decode(inner, withoutOptional(jsonToType(innerType)), at);
    }
  } else if (Array.isArray(json)) {
    if (
      type.kind === "list" ||
      type.kind === "set" ||
      (type.kind === "tuple" && type.elements.length === json.length)
    ) {
      const items = json.map((item, index) => decode(item, memberType(type, index), `${at}[${index}]`));
      if (type.kind === "tuple") return tupleValue(items);
      requireOneType(items, at);
      return (type.kind === "set" ? setValue : listValue)(type.element, items);
    }
  } else if (type.kind !== "dynamic") {
    const primitive =
      json instanceof JsonNumber && type.kind === "string" ? stringValue(json.text) : impliedValue(json);
    const fitted = convert(primitive, type);
    if ("value" in fitted) return fitted.value;
  }
  return refuse(
    type.kind === "dynamic" ? 'an object with "value" and "type" is required' : `${describeType(type)} required`,
    at,
  );
}

function decodeObject(json: Map<string, Json>, type: ObjectType, at: string): Value {
  for (const name of json.keys()) if (!type.attributes.has(name)) refuse(`unsupported attribute ${quote(name)}`, at);
  return objectOfType(type, (name, attribute) => decode(json.get(name) ?? null, attribute, `${at}.${name}`));
}

function requireOneType(items: readonly Value[], at: string): void {
  if (!haveOneType(items)) refuse("all elements must have the same type", at);
}

function refuse(message: string, at: string): never {
  throw new JsonError(at === "" ? message : `${message} (at ${at})`);
}

/** Arrays become tuples, and objects objects. */
export function impliedValue(json: Json): Value {
  if (json === null) return NULL;
  if (typeof json === "string") return stringValue(json);
  if (typeof json === "boolean") return boolValue(json);
  if (Array.isArray(json)) return tupleValue(json.map(impliedValue));
  if (json instanceof Map) return objectValue([...json].map(([key, item]) => [key, impliedValue(item)]));
  const number = parseNumber(json.text);
  if (number === undefined) throw new JsonError("a number is out of range");
  return numberValue(number);
}

export function typeToJson(type: Type): Json {
  if ("element" in type) return [type.kind, typeToJson(type.element)];
  if (type.kind === "tuple") return ["tuple", type.elements.map(typeToJson)];
  if (type.kind !== "object") return type.kind;
  const attributes = new Map([...type.attributes].map(([name, inner]) => [name, typeToJson(inner)]));
  const optional = [...attributes.keys()].filter((name) => type.optional?.has(name));
  return optional.length > 0 ? ["object", attributes, optional] : ["object", attributes];
}

export function jsonToType(json: Json): Type {
  const simple = [STRING, NUMBER, BOOL, DYNAMIC].find(({ kind }) => kind === json);
  if (simple) return simple;
  const [kind, inner = null, optional] = Array.isArray(json) ? json : [];
  if (kind === "list" || kind === "set" || kind === "map") return { kind, element: jsonToType(inner) };
  if (kind === "tuple" && Array.isArray(inner)) return tupleType(inner.map(jsonToType));
  if (kind === "object" && inner instanceof Map) {
    const names = Array.isArray(optional) && optional.length > 0 ? new Set(optional.map(String)) : undefined;
    return objectType(
      [...inner].map(([name, type]) => [name, jsonToType(type)]),
      names,
    );
  }
  throw new JsonError("the description of a type is not valid");
}
