import { decode, ExtData, encode } from "@msgpack/msgpack";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { listValue, numberValue, stringValue, UNKNOWN, unknownValue } from "../../src/values/construct.ts";
import { identical } from "../../src/values/equality.ts";
import { JsonError, JsonNumber, parseJson, stringifyJson } from "../../src/values/json.ts";
import { impliedValue, jsonToValue, valueToJson } from "../../src/values/json-codec.ts";
import { decodeMsgpack, encodeMsgpack, MsgpackError } from "../../src/values/msgpack.ts";
import { formatNumber, fromDouble, parseNumber } from "../../src/values/number.ts";
import { BOOL, DYNAMIC, listType, mapType, NUMBER, objectType, STRING } from "../../src/values/type.ts";
import { knownValues, values } from "./arbitrary.ts";

const seeded = { seed: 1, numRuns: 400 };
const viaJson = (value, type) => jsonToValue(parseJson(stringifyJson(valueToJson(value, type))), type);
const viaMsgpack = (value, type) => decodeMsgpack(encodeMsgpack(value, type), type);
const hex = (bytes) => Buffer.from(bytes).toString("hex");

test.each([
  "9007199254740993",
  "9223372036854775807",
  "9223372036854775808",
  "-9223372036854775808",
  "-9223372036854775809",
  "0.1",
])("%s keeps every digit in every codec", (text) => {
  const value = numberValue(parseNumber(text));
  for (const via of [viaJson, viaMsgpack]) {
    for (const type of [NUMBER, DYNAMIC]) expect(formatNumber(via(value, type).value)).toBe(text);
  }
  expect(String(decode(encodeMsgpack(value, NUMBER), { useBigInt64: true }))).toBe(text);
});

describe("JSON", () => {
  test("values survive, with and without a known type", () => {
    fc.assert(
      fc.property(
        knownValues,
        (value) => identical(viaJson(value, value.type), value) && identical(viaJson(value, DYNAMIC), value),
      ),
      seeded,
    );
  });

  test("text reads and prints as it does in JavaScript", () => {
    fc.assert(
      fc.property(fc.json(), (text) => {
        expect(JSON.parse(stringifyJson(parseJson(text), 2))).toEqual(JSON.parse(text));
      }),
      seeded,
    );
  });

  test.each([
    "1.0",
    "[-0]",
    '{"a":1e3}',
    "[1,\n-12345678901234567890]",
    "[9007199254740993]",
    "[999999999999999,-1,0]",
    '{"b":1,"2":2,"1":3}',
    '{"__proto__":{"a":[]},"constructor":null}',
  ])("numbers and the order of keys stay as written: %j", (text) => {
    expect(stringifyJson(parseJson(text))).toBe(text.replace("\n", ""));
  });

  test("an escaped key keeps its place, the later of two wins, and a lone surrogate is replaced", () => {
    expect(stringifyJson(parseJson('{"b":1,"\\u0031":2}'))).toBe('{"b":1,"1":2}');
    expect(stringifyJson(parseJson('{"a":1,"b":2,"a":3}'))).toBe('{"a":3,"b":2}');
    expect(parseJson('"\\uD800"')).toBe("\ufffd");
  });

  test("the limit on nesting is exact", () => {
    expect(() => parseJson("[[1]]", 2)).not.toThrow();
    expect(() => parseJson("[[[1]]]", 2)).toThrow(/nested/);
  });

  test("damaged text is refused exactly when JavaScript refuses it", () => {
    const damaged = fc.tuple(fc.json(), fc.nat(), fc.constantFrom(...'"\\,]}0.e- \n')).map(([text, at, mark]) => {
      const index = at % text.length;
      return text.slice(0, index) + mark + text.slice(index + 1);
    });
    fc.assert(
      fc.property(damaged, (text) => {
        try {
          JSON.parse(text);
        } catch {
          expect(() => parseJson(text)).toThrow(JsonError);
          return;
        }
        expect(() => parseJson(text)).not.toThrow();
      }),
      seeded,
    );
    expect(() => parseJson("[".repeat(100_000))).toThrow(/nested/);
  });

  test("escapes and layout are Go's", () => {
    const json = { a: "<é&>\u2028", b: undefined, c: [], d: [new JsonNumber("1.0"), {}] };
    expect(stringifyJson(json, 1)).toBe(
      '{\n "a": "\\u003cé\\u0026\\u003e\\u2028",\n "c": [],\n "d": [\n  1.0,\n  {}\n ]\n}',
    );
  });

  test("a value that does not fit is refused with its place", () => {
    const type = objectType([["a", listType(BOOL)]]);
    expect(() => jsonToValue(parseJson('{"a":[true,{}]}'), type)).toThrow("bool required (at .a[1])");
    expect(() => jsonToValue(parseJson('{"b":1}'), type)).toThrow('unsupported attribute "b"');
    expect(jsonToValue(parseJson("{}"), type).entries.get("a").kind).toBe("null");
    expect(() => valueToJson(UNKNOWN, DYNAMIC)).toThrow(JsonError);
  });
});

describe("msgpack", () => {
  test("values survive, unknowns included", () => {
    fc.assert(
      fc.property(
        values,
        (value) => identical(viaMsgpack(value, value.type), value) && identical(viaMsgpack(value, DYNAMIC), value),
      ),
      seeded,
    );
  });

  test("the bytes are those of the reference library, at every change of width", () => {
    const edges = [0, 1, 15, 16, 31, 32, 33, 127, 128, 129, 255, 256, 32767, 32768, 32769, 65535, 65536];
    const numbers = [...edges, 2 ** 31 - 1, 2 ** 31, 2 ** 31 + 1, 2 ** 32 - 1, 2 ** 32, 2 ** 53 - 1, 1.5];
    const plain = [
      ...numbers.flatMap((number) => [number, 0 - number]),
      ...edges.map((size) => "x".repeat(size)),
      ...[0, 15, 16, 65535, 65536].map((size) => new Array(size).fill(true)),
      ...[0, 15, 16, 300].map((size) =>
        Object.fromEntries(Array.from({ length: size }, (_, index) => [`k${1000 + index}`, "é"])),
      ),
    ];
    for (const item of plain) {
      const value = impliedValue(parseJson(JSON.stringify(item)));
      expect(hex(encodeMsgpack(value, value.type))).toBe(hex(encode(item)));
      expect(identical(decodeMsgpack(encode(item), value.type), value)).toBe(true);
    }
    expect(decodeMsgpack(encode(0.5, { forceFloat32: true }), NUMBER).value).toEqual(fromDouble(0.5));
  });

  test("a value of open type carries its type, and an unknown is an extension", () => {
    const [type, items] = decode(encodeMsgpack(listValue(STRING, [stringValue("a"), unknownValue(STRING)]), DYNAMIC));
    expect(Buffer.from(type).toString()).toBe('["list","string"]');
    expect([items[0], items[1].type, hex(items[1].data)]).toEqual(["a", 0, "00"]);
  });

  test.each([
    [STRING, { notNull: true, prefix: "arn:" }, { 1: false, 2: "arn:" }],
    [
      NUMBER,
      { lower: { value: 1, inclusive: true }, upper: { value: 5, inclusive: false } },
      { 3: [1, true], 4: [5, false] },
    ],
    [mapType(STRING), { minLength: 1, maxLength: 3 }, { 5: 1, 6: 3 }],
  ])("refinements cross the wire: %j", (type, refinements, wire) => {
    const value = unknownValue(type, refinements);
    const extension = decode(encodeMsgpack(value, type));
    expect([extension.type, decode(extension.data)]).toEqual([12, wire]);
    expect(decodeMsgpack(encode(new ExtData(12, extension.data)), type).refinements).toEqual(refinements);
  });

  test("damaged data gives a MsgpackError and nothing worse", () => {
    fc.assert(
      fc.property(values, fc.nat(), fc.nat(255), (value, at, byte) => {
        const bytes = encodeMsgpack(value, DYNAMIC);
        expect(() => decodeMsgpack(bytes.subarray(0, at % bytes.length), DYNAMIC)).toThrow(MsgpackError);
        bytes[at % bytes.length] = byte;
        try {
          decodeMsgpack(bytes, DYNAMIC);
        } catch (cause) {
          expect(cause).toBeInstanceOf(MsgpackError);
        }
      }),
      seeded,
    );
  });
});
