import fc from "fast-check";
import { expect, test } from "vitest";
import {
  add,
  ceil,
  compareNumbers,
  floor,
  formatNumber,
  fromBigInt,
  fromDouble,
  modulo,
  multiply,
  numbersEqual,
  parseNumber,
  subtract,
  toBigInt,
  toDouble,
} from "../../src/values/number.ts";

const seeded = { seed: 1, numRuns: 500 };
const integers = fc.oneof(fc.bigInt(-(2n ** 54n), 2n ** 54n), fc.bigInt(-(2n ** 200n), 2n ** 200n));
const doubles = fc.double({ noNaN: true });

test("whole numbers compute exactly, on either side of 2^53", () => {
  fc.assert(
    fc.property(integers, integers, (a, b) => {
      const [x, y] = [parseNumber(String(a)), parseNumber(String(b))];
      expect(toBigInt(add(x, y))).toBe(a + b);
      expect(toBigInt(subtract(x, y))).toBe(a - b);
      expect(toBigInt(multiply(x, y))).toBe(a * b);
      expect(toBigInt(modulo(x, y))).toBe(b === 0n ? a : a % b);
      expect(compareNumbers(x, y)).toBe(Math.sign(Number(a - b)));
      expect(formatNumber(fromBigInt(a))).toBe(String(a));
    }),
    seeded,
  );
});

test("a double survives unchanged, and rounds as JavaScript rounds it", () => {
  fc.assert(
    fc.property(doubles, (double) => {
      const number = fromDouble(double);
      expect(toDouble(number)).toBe(double);
      expect(toDouble(floor(number))).toBe(Math.floor(double) + 0);
      expect(toDouble(ceil(number))).toBe(Math.ceil(double) + 0);
    }),
    seeded,
  );
});

test("a decimal prints as it was written", () => {
  fc.assert(
    fc.property(integers, fc.stringMatching(/^\d{0,60}[1-9]$/), (whole, fraction) => {
      const text = `${whole}.${fraction}`;
      expect(formatNumber(parseNumber(text))).toBe(text);
      expect(toDouble(parseNumber(text))).toBe(Number(text));
    }),
    seeded,
  );
});

test("a provider's double equals the decimal that the configuration gave", () => {
  expect(numbersEqual(fromDouble(0.1), parseNumber("0.1"))).toBe(true);
  expect(numbersEqual(fromDouble(0.1 + 0.2), parseNumber("0.3"))).toBe(false);
});

test.each(["", " 1", "1 ", ".", "1e", "0x1", "1_000", "NaN", "--1", "1e99999999999"])("%j is not a number", (text) => {
  expect(parseNumber(text)).toBeUndefined();
});
