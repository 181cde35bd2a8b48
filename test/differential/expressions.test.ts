import { describe, expect, test } from "vitest";
import { needs } from "../rig/tools.ts";
import { compareExpressions, fuzzConstraints, fuzzExpressions, type Tally } from "./expressions/compare.ts";
import { DELIBERATE, reasonsFor } from "./expressions/deliberate.ts";
import { askConstraints, CRASH, ERROR } from "./expressions/oracle.ts";
import { answerConstraint, answerExpression } from "./expressions/ours.ts";
import { ourAnswer, split, theirAnswer } from "./expressions/sites.ts";

const seed = Number(process.env.FUZZ_SEED ?? 1);
const count = Number(process.env.FUZZ_EXPRESSIONS ?? 2500);
const timeout = 120_000 + count * 50;

function expectAgreement(title: string, { differences, ...counts }: Tally) {
  if (process.env.FUZZ_EXPRESSIONS) console.log(`${title}, seed ${seed}:`, counts);
  expect(differences.sort((a, b) => a.input.length - b.input.length).slice(0, 10)).toEqual([]);
  // A generator that drifts towards errors or plain values would prove little.
  expect(counts.errors).toBeLessThan(counts.compared / 2);
  expect(Math.min(counts.unknown, counts.sensitive)).toBeGreaterThan(counts.compared / 20);
  expect(counts.crashes + counts.deliberate).toBeLessThan(counts.compared / 50);
}

const WRITTEN = String.raw`
  1 / 3
  0.1 + 0.2
  0.1 + 0.2 == 0.3
  9007199254740992 + 1
  9223372036854775807 + 1
  1e400 / 3e390
  1e-300 * 7
  0 * -1
  1 / 0
  0 / 0
  -7.5 % 2
  5 % 0
  (-1 / 0) % 0
  (1 / 0) % 2
  tonumber("1p4") + tonumber(".5") + tonumber("+1.")
  tonumber("0x10")
  pow(2, 0.5)
  null != null && null.on
  null == null || null.on
  local.u && null.on
  true && null
  true || null
  "1" && "0"
  can(no_such_function())
  try([null.a, 2]...)
  try({ a = local.u }, 1)
  true ? 1 : "a"
  true ? [] : ["a"]
  false ? { a = 1 } : { b = [] }
  (local.u ? 1 : 3) < 4
  (local.u ? 2 : 2) + 1
  length(local.u ? tolist(["a"]) : tolist(["b"]))
  startswith("https://§{local.u}", "https:")
  "id-§{local.u}" == "other"
  "e§{local.u}" == "é"
  toset([10, 9, null, 9, local.u, local.u])
  toset([{ a = 10 }, { a = 9 }, { a = 1e10 }, { a = 12345678901 }, { a = 0.00001 }])
  toset([["é"], ["\t"], ["z"], ["\""]])
  toset(["\uffff", "😀", "a"])
  toset([sensitive("a"), "b"])
  toset([0, -0, 1])
  false ? [for k in [1] : 1 if sensitive(k)] : []
  false ? [for k in [1] : 1 if sensitive("x")] : []
  false ? { for k in [1] : sensitive([k]) => 1 } : {}
  false ? { for k in [1] : sensitive(null) => 1 } : {}
  true ? toset(["1", "2"]) : tolist([1])
  toset([{ b = toset(["1", "0"]) }, { b = range(1) }])
  { "e\u0301" = 1 }["é"]
  { __proto__ = 1 }.__proto__
  { for v in ["a", "b", "a"] : v => 1 }
  [for k, v in toset(["b", "a"]) : "§{k}§{v}"]
  null[*]
  true ? "" : "a§{sensitive(null)}"
  [{ a = [{ b = 1 }, { b = 2 }] }][*].a[*].b
  [{ a = [1] }, { a = [2] }].*.a[1]`;

needs("tofu")("expressions, against OpenTofu", () => {
  test("written expressions agree", async () => {
    const tally = await compareExpressions(WRITTEN.replaceAll("§", "$").trim().split(/\n\s*/));
    expect(tally).toMatchObject({ differences: [], crashes: 0, deliberate: 0 });
  });

  test("a null map says nothing of an optional attribute that its elements do not fit", async () => {
    const constraint = { value: "true ? null : tomap({ c = { n = 1 } })", type: "object({ a = optional(list(any)) })" };
    expect([answerConstraint(constraint)]).toEqual(await askConstraints([constraint]));
  });

  test("generated expressions agree", { timeout }, async () => {
    expectAgreement("expressions", await fuzzExpressions(seed, count));
  });

  test("generated type constraints agree", { timeout }, async () => {
    expectAgreement("type constraints", await fuzzConstraints(seed, Math.ceil(count / 8)));
  });

  describe.each(DELIBERATE)("on purpose, $why", ({ why, examples, matches, nearMiss }) => {
    test("the examples differ, and are recognised", async () => {
      for (const input of examples) {
        expect([CRASH, ourAnswer(input)], input).not.toContain(await theirAnswer(input));
        expect(await reasonsFor(input), input).toEqual(matches ? [why] : []);
      }
    });

    if (!matches) return;
    test("a wrong answer with the same cause is not excused", async () => {
      const [input, wrong] = nearMiss;
      const faulty = (text: string) => ourAnswer(text === input ? wrong : text);
      expect(faulty(input)).not.toBe(await theirAnswer(input));
      expect(await reasonsFor(input, faulty)).toEqual([]);
    });

    test("a wrong value beside the cause is not excused", async () => {
      const { value, type } = split(examples[0]);
      const input = `[${value}, upper("a")]${type ? ` as tuple([${type}, string])` : ""}`;
      expect(await reasonsFor(input)).toEqual([why]);
      expect(await reasonsFor(input, (text) => ourAnswer(text.replace("upper", "lower")))).toEqual([]);
    });
  });

  test("the cause of a deliberate difference excuses neither a wrong value nor a refusal around it", async () => {
    const input = 'length(toset([tostring(local.u), "a"])) > 0';
    for (const wrong of [answerExpression("false"), ERROR])
      expect(await reasonsFor(input, (text) => (text === input ? wrong : ourAnswer(text)))).toEqual([]);
  });
});
