import { expect, test } from "vitest";
import { listValue, mapValue, NULL, numberValue, objectValue, stringValue } from "../../src/values/construct.ts";
import { jsonToValue, valueToJson } from "../../src/values/json-codec.ts";
import { DYNAMIC, STRING } from "../../src/values/type.ts";
import { needs } from "../rig/tools.ts";
import { differences, evaluateText } from "./oracle.ts";

const ELEMENTS = [
  '"x"',
  "1",
  'tolist(["a"])',
  "tolist([])",
  "{ p = 1 }",
  '{ p = "s" }',
  '{ p = 1, c = "x" }',
  "{ p = null }",
];
const PAIRS = ELEMENTS.flatMap((a) => ELEMENTS.filter((b) => a !== b).map((b) => [a, b] as const));

/** Each has two elements, and a third operand whose element type is open. */
const CALLS: Record<string, (a: string, b: string) => string> = {
  concat: (a, b) => `concat(tolist([${a}]), tolist([${b}]), tolist([]))`,
  "concat of two": (a, b) => `concat(tolist([${a}]), tolist([${b}]))`,
  setunion: (a, b) => `setunion([${a}], [${b}], [null])`,
  "setunion of two": (a, b) => `setunion([${a}], [${b}], [])`,
  setproduct: (a, b) => `setproduct([${a}, ${b}, null], [1])`,
  coalesce: (a, b) => `coalesce(tolist([${a}]), tolist([${b}]), tolist([]))`,
  flatten: (a, b) => `flatten([tolist([${a}]), tolist([${b}]), tolist([])])`,
  merge: (a, b) => `merge(tomap({ a = ${a} }), tomap({ b = ${b} }), tomap({}))`,
  tolist: (a, b) => `tolist([tolist([${a}]), tolist([${b}]), tolist([])])`,
  toset: (a, b) => `toset([${a}, ${b}, null])`,
  tomap: (a, b) => `tomap({ a = tolist([${a}]), b = tolist([${b}]), c = tolist([]) })`,
  zipmap: (a, b) => `zipmap(["a", "b", "c"], [${a}, ${b}, null])`,
  conditional: (a, b) => `true ? [${a}, ${b}, null] : []`,
};

needs("tofu")("elements of unlike types beside an open type give what OpenTofu gives", () => {
  test.each(Object.entries(CALLS))("%s", async (_, call) => {
    const sound = call('"x"', '"y"');
    expect(await differences([sound, ...PAIRS.map(([a, b]) => call(a, b))])).toEqual([]);
  });
});

// OpenTofu refuses some of these that have a common type.
test("a conditional with an empty collection gives an error or a value that a state can hold", () => {
  for (const [a, b] of PAIRS) {
    for (const text of [`true ? [${a}, ${b}] : tolist([])`, `true ? { a = ${a}, b = ${b} } : tomap({})`]) {
      const { value, diagnostics } = evaluateText(text);
      if (diagnostics.length === 0) expect(jsonToValue(valueToJson(value, DYNAMIC), DYNAMIC), text).toEqual(value);
    }
  }
});

test("a collection whose elements are not of its type is never encoded", () => {
  const text = stringValue("x");
  const unsound = [
    listValue(DYNAMIC, [text, listValue(STRING, [text])]),
    listValue(DYNAMIC, [numberValue(1), text]),
    listValue(DYNAMIC, [objectValue([["a", text]]), objectValue([["b", text]])]),
    mapValue(DYNAMIC, [
      ["first", objectValue([["a", NULL]])],
      ["second", objectValue([["a", text]])],
    ]),
  ];
  for (const value of unsound) {
    for (const type of [value.type, DYNAMIC]) expect(() => valueToJson(value, type)).toThrow(/does not conform/);
  }
});
