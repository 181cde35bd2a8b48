import {
  boolValue,
  haveOneType,
  listValue,
  mapValue,
  nullValue,
  numberValue,
  objectOfType,
  setValue,
  stringValue,
  tupleValue,
  unknownValue,
} from "./construct.ts";
import { convert, describeFailure } from "./convert.ts";
import { describeType } from "./describe.ts";
import { JsonError, parseJson, stringifyJson } from "./json.ts";
import { jsonToType, typeToJson } from "./json-codec.ts";
import { MsgpackError, type MsgpackItem, MsgpackReader, MsgpackWriter } from "./msgpack-bytes.ts";
import {
  compareNumbers,
  formatNumber,
  fromBigInt,
  fromDouble,
  type Num,
  parseNumber,
  toBigInt,
  toDouble,
} from "./number.ts";
import { quote } from "./quote.ts";
import { type Bound, safePrefix } from "./refinements.ts";
import type { ObjectType, Type } from "./type.ts";
import { memberType, withoutOptional } from "./type-relations.ts";
import { isMapping, isSequence, type Refinements, type Value } from "./value.ts";

export { MsgpackError };

const PLAIN_UNKNOWN = 0;
const REFINED_UNKNOWN = 12;
/** The keys of a refined unknown. */
const KEY = { nullness: 1, prefix: 2, lower: 3, upper: 4, minLength: 5, maxLength: 6 };
/** In bytes. Providers refuse refinements that are much longer. */
const LONGEST_PREFIX = 255;
/** Past the deepest value that a configuration can make, with the blocks of a resource around it. */
const MAX_DEPTH = 1250;

/** The plugin protocol's encoding. Marks are ignored. Throws a MsgpackError if the value does not fit the type. */
export function encodeMsgpack(value: Value, type: Type): Uint8Array {
  const fitted = convert(value, type);
  if ("error" in fitted) throw new MsgpackError(describeFailure(fitted));
  const writer = new MsgpackWriter();
  write(writer, fitted.value, type);
  return writer.bytes();
}

function write(writer: MsgpackWriter, value: Value, type: Type): void {
  if (type.kind === "dynamic" && value.type.kind !== "dynamic") {
    writer.array(2);
    writer.binary(Buffer.from(stringifyJson(typeToJson(value.type))));
    write(writer, value, value.type);
  } else if (isSequence(value)) {
    writer.array(value.items.length);
    for (const [index, item] of value.items.entries()) write(writer, item, memberType(type, index));
  } else if (isMapping(value)) {
    writer.map(value.entries.size);
    for (const [key, item] of value.entries) {
      writer.string(key);
      write(writer, item, memberType(type, key));
    }
  } else if (value.kind === "null") writer.nil();
  else if (value.kind === "string") writer.string(value.value);
  else if (value.kind === "bool") writer.bool(value.value);
  else if (value.kind === "number") writeNumber(writer, value.value);
  else writeUnknown(writer, value.refinements ?? {});
}

/** As an integer or a double where that is exact, and otherwise as text. */
function writeNumber(writer: MsgpackWriter, number: Num): void {
  const integer = typeof number === "number" ? number : toBigInt(number);
  if (integer !== undefined && integer >= -(2 ** 63) && integer < 2 ** 63) writer.integer(integer);
  else if (integer === undefined && compareNumbers(fromDouble(toDouble(number)), number) === 0)
    writer.double(toDouble(number));
  else writer.string(formatNumber(number));
}

function writeUnknown(
  writer: MsgpackWriter,
  { notNull, prefix, lower, upper, minLength, maxLength }: Refinements,
): void {
  const body = new MsgpackWriter();
  let count = 0;
  const entry = (key: number): MsgpackWriter => {
    count++;
    body.integer(key);
    return body;
  };
  const bound = (key: number, { value, inclusive }: Bound): void => {
    entry(key).array(2);
    writeNumber(body, value);
    body.bool(inclusive);
  };
  if (notNull) entry(KEY.nullness).bool(false);
  if (prefix) entry(KEY.prefix).string(shortPrefix(prefix));
  if (lower) bound(KEY.lower, lower);
  if (upper) bound(KEY.upper, upper);
  if (minLength) entry(KEY.minLength).integer(minLength);
  if (maxLength !== undefined) entry(KEY.maxLength).integer(maxLength);
  if (count === 0) writer.extension(PLAIN_UNKNOWN, Uint8Array.of(0));
  else writer.extension(REFINED_UNKNOWN, Uint8Array.of(0x80 | count, ...body.bytes()));
}

function shortPrefix(prefix: string): string {
  const bytes = Buffer.from(prefix);
  return bytes.length > LONGEST_PREFIX ? safePrefix(bytes.toString("utf8", 0, LONGEST_PREFIX)) : prefix;
}

/** Throws a MsgpackError for data that is damaged or does not fit the type. */
export function decodeMsgpack(bytes: Uint8Array, type: Type): Value {
  return read(new MsgpackReader(bytes), withoutOptional(type), 0);
}

function read(reader: MsgpackReader, type: Type, depth: number): Value {
  if (depth > MAX_DEPTH) throw new MsgpackError(`the value is nested more than ${MAX_DEPTH} levels deep`);
  const item = reader.next();
  if (item === null) return nullValue(type);
  if (typeof item !== "object") {
    if (type.kind === "string" && typeof item === "string") return stringValue(item);
    if (type.kind === "bool" && typeof item === "boolean") return boolValue(item);
    if (type.kind === "number") return numberValue(numberOf(item));
  } else if (item.kind === "extension") return readUnknown(item.code, item.data, type);
  else if (item.kind === "map") {
    if (type.kind === "object") return readObject(reader, item.size, type, depth);
    if (type.kind === "map") {
      const entries = new Map(times(item.size, () => [text(reader), read(reader, type.element, depth + 1)] as const));
      if (haveOneType([...entries.values()])) return mapValue(type.element, entries);
    }
  } else if (type.kind === "dynamic" && item.size === 2) return read(reader, readType(reader), depth + 1);
  else if (type.kind === "tuple" && item.size === type.elements.length) {
    return tupleValue(type.elements.map((element) => read(reader, element, depth + 1)));
  } else if (type.kind === "list" || type.kind === "set") {
    const items = times(item.size, () => read(reader, type.element, depth + 1));
    if (haveOneType(items)) return (type.kind === "set" ? setValue : listValue)(type.element, items);
  }
  throw new MsgpackError(`${describeType(type)} required`);
}

function readObject(reader: MsgpackReader, size: number, type: ObjectType, depth: number): Value {
  const found = new Map<string, Value>();
  for (let left = size; left > 0; left--) {
    const name = text(reader);
    const attribute = type.attributes.get(name);
    if (!attribute) throw new MsgpackError(`unsupported attribute ${quote(name)}`);
    found.set(name, read(reader, attribute, depth + 1));
  }
  return objectOfType(type, (name) => {
    const value = found.get(name);
    if (!value) throw new MsgpackError(`attribute ${quote(name)} is required`);
    return value;
  });
}

function readType(reader: MsgpackReader): Type {
  try {
    return withoutOptional(jsonToType(parseJson(text(reader))));
  } catch (cause) {
    throw cause instanceof JsonError ? new MsgpackError(`the type of a value is not valid: ${cause.message}`) : cause;
  }
}

function readUnknown(code: number, data: Uint8Array, type: Type): Value {
  if (data.length <= 1) return unknownValue(type);
  const reader = new MsgpackReader(data);
  const header = reader.next();
  if (code !== REFINED_UNKNOWN || !header || typeof header !== "object" || header.kind !== "map") {
    throw new MsgpackError(`the extension with code ${code} is not understood`);
  }
  const bound = (): Bound => {
    reader.next();
    return { value: numberOf(reader.next()), inclusive: reader.next() === true };
  };
  const length = (): number => Math.max(Math.trunc(toDouble(numberOf(reader.next()))), 0);
  const found: { -readonly [Key in keyof Refinements]: Refinements[Key] } = {};
  for (let left = header.size; left > 0; left--) {
    const key = reader.next();
    if (key === KEY.nullness) {
      if (reader.next() === true) return nullValue(type);
      found.notNull = true;
    } else if (key === KEY.prefix && type.kind === "string") found.prefix = text(reader);
    else if (key === KEY.lower && type.kind === "number") found.lower = bound();
    else if (key === KEY.upper && type.kind === "number") found.upper = bound();
    else if (key === KEY.minLength && "element" in type) found.minLength = length();
    else if (key === KEY.maxLength && "element" in type) found.maxLength = length();
    else reader.skip();
  }
  return unknownValue(type, found);
}

function numberOf(item: MsgpackItem): Num {
  if (typeof item === "bigint") return fromBigInt(item);
  if (typeof item === "number" && !Number.isNaN(item)) return fromDouble(item);
  const number = typeof item === "string" ? parseNumber(item) : undefined;
  if (number === undefined) throw new MsgpackError("number required");
  return number;
}

function text(reader: MsgpackReader): string {
  const item = reader.next();
  if (typeof item !== "string") throw new MsgpackError("string required");
  return item;
}

function times<T>(count: number, make: () => T): T[] {
  return Array.from({ length: count }, make);
}
