import { createHash } from "node:crypto";
import fc from "fast-check";
import { expect, test } from "vitest";
import { builtinFunctionNames } from "../../src/language/functions.ts";
import { needs } from "../rig/tools.ts";
import * as generate from "./generators.ts";
import { differences, literal } from "./oracle.ts";

/** FUNCTION_SEED=7 FUNCTION_SCALE=10 looks further. */
const seed = Number(process.env.FUNCTION_SEED ?? 1);
const scale = Number(process.env.FUNCTION_SCALE ?? 1);

const sample = (arbitrary: fc.Arbitrary<string>, count: number) => [
  ...new Set(fc.sample(arbitrary, { seed, numRuns: count * scale, unbiased: true })),
];

/** Calls where OpenTofu crashes, gives nonsense or has since changed: their form, an example, and a near miss that is still compared. */
const DELIBERATE: [form: RegExp, example: string, nearMiss: string][] = [
  [
    /^templatestring\(.*, sensitive\(/,
    'templatestring("a", sensitive({ a = 1 }))',
    'templatestring("a", { a = sensitive(1) })',
  ],
  [
    /^contains\(.*, (?:to\w+\(null\)|null|\(true \? null : [\w.]+\))\)$/,
    'contains(["a"], null)',
    'contains([null], "a")',
  ],
  [/^cidrsubnet\(.*-1\)+$/, 'cidrsubnet("10.0.0.0/8", 1, -1)', 'cidrsubnet("10.0.0.0/8", -1, 1)'],
  [/^(?:alltrue|anytrue)\(.*toset\(\["a", var/, 'alltrue(toset(["a", var.string]))', "alltrue([true, var.bool])"],
  [/^matchkeys\(.*var\.\w+[\])]+$/, 'matchkeys(["x"], ["a"], [var.string])', 'matchkeys([var.string], ["a"], ["a"])'],
  [/^flatten\((?:sensitive\()?\{.*var\./, "flatten({ a = var.string })", "flatten([{ a = var.string }])"],
];

/** Bytes that are the same in every run. */
const noise = (length: number) => createHash("shake256", { outputLength: length }).update(`${seed}`).digest();

needs("tofu")("generated calls give what OpenTofu gives", { timeout: 120_000 * scale }, () => {
  test("every function, with null, unknown, sensitive and ill-typed arguments", async () => {
    const impure = ["bcrypt", "plantimestamp", "timestamp", "uuid"];
    const newer = builtinFunctionNames().filter((name) => name.startsWith("assume"));
    const calls = sample(generate.calls([...impure, "list", "map", ...newer]), 4000);
    expect(await differences(calls.filter((call) => !DELIBERATE.some(([form]) => form.test(call))))).toEqual([]);
  });

  test.each(DELIBERATE)("%s leaves out a call that differs, and not its neighbour", async (form, example, nearMiss) => {
    expect([form.test(example), form.test(nearMiss)]).toEqual([true, false]);
    expect(await differences([example, "1"]).catch((crash) => [crash])).toHaveLength(1);
    expect(await differences([nearMiss, "1"])).toEqual([]);
  });

  test.each([
    ["numberFormats", generate.numberFormats, 800],
    ["regexCalls", generate.regexCalls, 500],
    ["graphemeCalls", generate.graphemeCalls, 400],
    ["csvCalls", generate.csvCalls, 400],
    ["encodings", generate.encodings, 300],
    ["expressionEncodings", generate.expressionEncodings, 60],
    ["yamlDocuments", generate.yamlDocuments, 2000],
  ])("%s", async (_name, arbitrary, count) => {
    // OpenTofu 1.12 began to merge a list of mappings.
    const calls = sample(arbitrary, count).filter((call) => !/^yamldecode\(.*<<: +\[(?:\]|\{|\*)/.test(call));
    expect(await differences(calls)).toEqual([]);
  });

  // Go's own last digit depends on the processor.
  test.runIf(process.arch === "x64")("log and pow to the last digit", async () => {
    expect(await differences(sample(generate.logarithmsAndPowers, 500))).toEqual([]);
  });

  test("the case of every letter", async () => {
    const letters = Array.from({ length: 0x1f000 }, (_, code) => String.fromCodePoint(code)).filter(
      (letter) => letter.toUpperCase() !== letter.toLowerCase() && letter.normalize() === letter,
    );
    const calls = [];
    for (let start = 0; start < letters.length; start += 20) {
      const words = literal(letters.slice(start, start + 20).join(" "));
      calls.push(...["upper", "lower", "title"].map((name) => `urlencode(${name}(${words}))`));
    }
    expect(await differences(calls)).toEqual([]);
  });

  test("base64gzip byte for byte, across blocks and windows", async () => {
    const words = (count: number, variety: number) =>
      Array.from(noise(count), (byte, index) => `${(byte % variety).toString(36)}item${index % 7 ? " " : "\n"}`).join(
        "",
      );
    const skewed = (count: number) =>
      Array.from(noise(count), (byte) => String.fromCharCode(97 + Math.clz32(byte) - 24));
    const texts = [
      ...[0, 1, 3, 4, 5, 259, 300, 65536, 200_000].map((length) => "a".repeat(length)),
      ...[5, 20, 60, 200, 3000, 70_000].flatMap((count) => [
        words(count, 5),
        words(count, 250),
        skewed(count).join(""),
      ]),
      ...[10, 40, 100, 13_000, 120_000].map((length) => noise(length).toString("base64")),
      ...[10, 100, 30_000].map((length) => noise(length).toString("latin1")),
      ...[32_506, 32_768, 32_769].map((period) => noise(period).toString("base64").slice(0, period).repeat(4)),
    ];
    const files = Object.fromEntries(texts.map((text, index) => [`${index}.txt`, text]));
    const calls = Object.keys(files).map((name) => `sha256(base64gzip(file("${name}")))`);
    expect(await differences(calls, { files })).toEqual([]);
  });
});
