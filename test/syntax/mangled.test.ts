import fc from "fast-check";
import { expect, test } from "vitest";
import { buildGraph } from "../../src/config/graph.ts";
import { upgradeSource } from "../../src/config/upgrade.ts";
import { type Diagnostics, hasErrors } from "../../src/diagnostics/diagnostic.ts";
import { formatSource } from "../../src/syntax/format.ts";
import { parseExpression, parseFile, parseTemplate } from "../../src/syntax/parse.ts";
import { load } from "../config/load-text.ts";
import { OLD } from "../config/old-sample.ts";
import { JSON_SAMPLE, SAMPLE } from "./sample.ts";

const numRuns = Number(process.env.FUZZ_MANGLED ?? 150);
const options = { numRuns, seed: Number(process.env.FUZZ_SEED ?? 11) };
const timeout = 30_000 + numRuns * 100;

const PIECES = [
  ...'{}[]()"\\\n\r\t,.:=?*-!~#$%<“\0é',
  ...["${", "%{", "~}", "<<EOT\n", "\nEOT\n", "/*", "*/", "...", "=>", "::", "for ", "null", "1e999999999", "\ud83d"],
  ...["__proto__", "[*]", ".*", '"*"', "var.", "{}", "[]", " = ", "\n_ {\n}\n"],
];

/** Cuts, inserts and copies at a few places. */
function mangled(text: string) {
  const place = fc.noBias(fc.nat(text.length));
  const copy = fc.tuple(place, fc.nat(60)).map(([start, length]) => text.slice(start, start + length));
  const edit = fc.tuple(place, fc.constantFrom(0, 0, 1, 2, 8, 40), fc.oneof(fc.constantFrom("", ...PIECES), copy));
  return fc
    .array(edit, { minLength: 1, maxLength: 4 })
    .map((edits) => edits.reduce((so, [at, cut, piece]) => so.slice(0, at) + piece + so.slice(at + cut), text));
}

function expectPlaced(diagnostics: Diagnostics) {
  const misplaced = diagnostics.filter(
    ({ range }) => !range || !(range.start >= 0 && range.start <= range.end && range.end <= range.file.text.length),
  );
  expect(misplaced).toEqual([]);
}

test.for([
  ["main.tf", SAMPLE],
  ["old.tf", OLD],
  ["main.tf.json", JSON_SAMPLE],
] as const)("whatever becomes of %s, the answer is a diagnostic with a place", { timeout }, ([name, sample]) => {
  expect(load({ [name]: sample }).errors).toEqual([]);
  const property = fc.property(mangled(sample), (text) => {
    const { configuration, diagnostics } = load({ [name]: text });
    if (!hasErrors(diagnostics)) buildGraph(configuration, diagnostics);
    diagnostics.push(...load({ [name]: sample, [`a_override${name.slice(name.indexOf("."))}`]: text }).diagnostics);
    parseExpression({ name, text }, diagnostics);
    parseTemplate({ name, text }, diagnostics);
    expectPlaced(diagnostics);
  });
  fc.assert(property, options);
});

test("what parses still does after formatting and upgrading", { timeout }, () => {
  const property = fc.property(fc.oneof(mangled(SAMPLE), mangled(OLD)), (text) => {
    const file = { name: "main.tf", text };
    const problems: Diagnostics = [];
    const upgraded = upgradeSource(
      file,
      { module: load(text).module, schemaOf: () => undefined, calledModule: () => undefined },
      problems,
    );
    const formatted = formatSource({ ...file, text: upgraded }, problems);
    if (hasErrors(problems)) expect(upgraded).toBe(text);
    else {
      parseFile({ ...file, text: formatted }, problems);
      expect(problems.filter(({ severity }) => severity === "error")).toEqual([]);
    }
  });
  fc.assert(property, options);
});
