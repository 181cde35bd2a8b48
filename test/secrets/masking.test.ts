import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { LineCleaner } from "../../src/engine/secrets/lines.ts";
import { MASK, Secrets } from "../../src/engine/secrets/secrets.ts";
import { boolValue, numberValue, objectValue, stringValue, tupleValue } from "../../src/values/construct.ts";
import { withMarks } from "../../src/values/marks.ts";
import { EPHEMERAL, SENSITIVE } from "../../src/values/value.ts";

function knowing(...texts: string[]) {
  const secrets = new Secrets();
  for (const text of texts) secrets.add(text);
  return secrets;
}

function clean(secrets: Secrets, text: string, chunkSize = Number.POSITIVE_INFINITY) {
  const cleaner = new LineCleaner(secrets);
  const bytes = Buffer.from(text);
  const lines: string[] = [];
  for (let at = 0; at < bytes.length; at += chunkSize) lines.push(...cleaner.push(bytes.subarray(at, at + chunkSize)));
  return [...lines, ...cleaner.end()];
}

describe("Secrets", () => {
  test("collects the leaves under a mark, and no others", () => {
    const secrets = new Secrets();
    secrets.collect(
      objectValue([
        ["open", stringValue("public")],
        [
          "deep",
          withMarks(
            tupleValue([stringValue("hunter2"), numberValue(90210), numberValue(1), boolValue(true)]),
            SENSITIVE,
          ),
        ],
        ["brief", withMarks(stringValue("fleeting"), EPHEMERAL)],
      ]),
    );
    expect(secrets.mask("public hunter2 90210 1 true fleeting")).toBe(`public ${MASK} ${MASK} 1 true ${MASK}`);
  });

  test.each([
    [["abcdef", "defghi"], "xabcdefghix", `x${MASK}x`],
    [["pass", "password"], "password pass", `${MASK} ${MASK}`],
    [["a.c"], "a.c abc xa.c", `${MASK} abc xa.c`],
    [["", "  ", "\n"], "a  b", "a  b"],
    [['say "hi"'], 'value "say \\"hi\\""', `value "${MASK}"`],
    [["token-123\n"], "token-123", MASK],
    [["line one\r\n}\r\nline two"], "line two }", `${MASK} }`],
  ])("%j in %j", (texts, text, expected) => {
    expect(knowing(...texts).mask(text)).toBe(expected);
  });

  test("what `within` finds is enough to mask the same text later", () => {
    const found = knowing("first line\nsecond line", "unused", "pin").within("echo 'first line\nsecond line' pin");
    expect(found).not.toContain("unused");
    expect(knowing(...found).mask("second line, pin")).toBe(`${MASK}, ${MASK}`);
  });

  test("tells apart thousands of secrets that begin alike", () => {
    const tokens = Array.from({ length: 20_000 }, (_, n) => `token-${n}-end`);
    const lines = clean(knowing(...tokens), `${tokens.join("\n")}\ntoken-x-end\n`, 4096);
    expect(new Set(lines)).toEqual(new Set([MASK, "token-x-end"]));
  });
});

describe("LineCleaner", () => {
  test.each([
    ["a\r\nb\n\nc", ["a", "b", "", "c"]],
    ["\x1b[1;31mred\x1b[0m\tand é😀\n", ["red\tand é😀"]],
    ["\x1b]0;title\x07x\x1b]52;c;AAAA\x1b\\y\x1bPdata\x1b\\z\n", ["xyz"]],
    ["\u009b2Ja\x08\x00\x7f\u0085b\x1bc\x1b(0\u202ec\x1b\n", ["abc"]],
    ["10%\r50%\r100%\r\n", ["10%", "50%", "100%"]],
    ["\x1b]never closed\nnext\n", ["", "next"]],
  ])("%j", (text, expected) => {
    for (const size of [1, 3, 1000]) expect(clean(knowing(), text, size)).toEqual(expected);
  });

  test("no chunking or inserted control lets more than the first three characters of a secret out", () => {
    const secret = "QWÉRTYUIOPASDFG";
    const noise = fc.constantFrom(
      "",
      "",
      "",
      "\r",
      "\n",
      "\r\n",
      "\x1b[0m",
      "\x00",
      "\x08",
      "\x1b]0;x\x07",
      "\u009b1m",
    );
    fc.assert(
      fc.property(fc.array(noise, { minLength: 15, maxLength: 15 }), fc.integer({ min: 1, max: 60 }), (gaps, size) => {
        const spread = [...secret].map((letter, at) => letter + gaps[at]).join("");
        const shown = clean(knowing(secret), `before ${spread} after\n`, size).join("");
        expect(shown.replaceAll(MASK, "")).toMatch(/^before (Q(WÉ?)?)? after$/);
      }),
      { seed: 7, numRuns: 500 },
    );
  });

  test("a secret of several lines is masked line by line, without delay", () => {
    const cleaner = new LineCleaner(knowing("BEGIN KEY\nMIIEowIBAAKC\nEND KEY\n"));
    expect(cleaner.push(Buffer.from("key: BEGIN KEY\n"))).toEqual([`key: ${MASK}`]);
    expect(cleaner.push(Buffer.from("  MIIEowIBAAKC\r\n"))).toEqual([`  ${MASK}`]);
  });

  test("a line that only looked like the start of a secret is given out whole", () => {
    expect(clean(knowing("password123"), "enter password\nplease\n", 5)).toEqual(["enter password", "please"]);
  });

  test("endless output without line ends is broken up, but not through a secret", () => {
    for (let shift = 0; shift < 12; shift++) {
      const text = `${"x".repeat(65_536 - shift)}SECRETVALUE${"x".repeat(200_000)}`;
      const lines = clean(knowing("SECRETVALUE"), text, 10_000);
      expect(Math.max(...lines.map((line) => line.length))).toBeLessThan(66_000);
      expect(lines.join("").replaceAll(MASK, "")).toMatch(/^x+(S(EC?)?)?x+$/);
    }
  });
});
