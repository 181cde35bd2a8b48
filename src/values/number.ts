import {
  type BigFloat,
  bitLength,
  fromDecimal,
  opposite,
  product,
  quotient,
  rounded,
  sum,
  topBit,
  wholePart,
} from "./big-float.ts";
import { exactDigits, exponentNotation, plainNotation, roundDigits, shortestDigits } from "./decimal-digits.ts";

interface Infinite {
  readonly infinite: 1 | -1;
}

/** A JavaScript number is always a safe integer (or -0), and a safe integer is always a JavaScript number. */
export type Num = number | BigFloat | Infinite;

/** Thrown where IEEE arithmetic would give NaN, which the language does not have. */
export class NumberError extends Error {}

const PRECISION = 512;
export const INFINITY: Num = { infinite: 1 };
export const NEGATIVE_INFINITY: Num = { infinite: -1 };

/** Over a million digits. Anything larger could not be printed in reasonable time. */
const MAX_EXPONENT = 2 ** 22;
const DOUBLE_PRECISION = 53;

export function isInfinite(n: Num): n is Infinite {
  return typeof n !== "number" && "infinite" in n;
}

export function isInteger(n: Num): boolean {
  return typeof n === "number" || (!isInfinite(n) && n.exponent >= 0);
}

export function signOf(n: Num): number {
  if (typeof n === "number") return Math.sign(n) + 0;
  if (isInfinite(n)) return n.infinite;
  return n.mantissa < 0n ? -1 : 1;
}

export function parseNumber(text: string): Num | undefined {
  if (/^-?\d{1,15}$/.test(text)) return Number(text);
  if (/^[+-]?[Ii]nf$/.test(text)) return infinity(text.startsWith("-"));
  const match = /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:([eEpP])([+-]?\d+))?$/.exec(text);
  if (!match) return undefined;
  const [, sign, whole = "", fraction = "", marker, power = "0"] = match;
  const digits = BigInt(`${sign}${whole}${fraction}`);
  if (digits === 0n) return sign === "-" ? -0 : 0;
  if (Math.abs(Number(power)) > MAX_EXPONENT / 4) return undefined;
  const [tens, twos] = marker === "p" || marker === "P" ? [0, Number(power)] : [Number(power), 0];
  return settle(fromDecimal(digits, tens - fraction.length, twos, PRECISION));
}

const printed = new WeakMap<BigFloat, string>();

/** The shortest decimal that reads back the same, never with an exponent. */
export function formatNumber(n: Num): string {
  if (typeof n === "number") return Object.is(n, -0) ? "-0" : String(n);
  if (isInfinite(n)) return n.infinite > 0 ? "+Inf" : "-Inf";
  let text = printed.get(n);
  if (text === undefined) {
    text = (n.mantissa < 0n ? "-" : "") + plainNotation(shortestDigits(n));
    printed.set(n, text);
  }
  return text;
}

/** Ten significant digits, as `%.10g`. */
export function formatBriefly(n: Num): string {
  if (isInfinite(n) || (typeof n === "number" && Math.abs(n) < 1e10)) return formatNumber(n);
  const { mantissa, exponent } = toFloat(n);
  const digits = roundDigits(exactDigits(mantissa, exponent), 10);
  const plain = digits.point > -4 && digits.point <= 10;
  return (mantissa < 0n ? "-" : "") + (plain ? plainNotation(digits) : exponentNotation(digits));
}

/** The result keeps a double's precision, so 0.1 prints as 0.1. */
export function fromDouble(double: number): Num {
  if (Number.isSafeInteger(double)) return double;
  if (Number.isNaN(double)) throw new NumberError("the result is not a number");
  if (!Number.isFinite(double)) return infinity(double < 0);
  let scaled = double;
  let exponent = 0;
  for (; !Number.isInteger(scaled); exponent -= 32) scaled *= 2 ** 32;
  return rounded(BigInt(scaled), exponent, DOUBLE_PRECISION);
}

/** The nearest double. */
export function toDouble(n: Num): number {
  if (typeof n === "number") return n;
  if (isInfinite(n)) return n.infinite * Number.POSITIVE_INFINITY;
  const bits = Math.max(Math.min(DOUBLE_PRECISION, topBit(n) + 1074), 1);
  const { mantissa, exponent } = rounded(n.mantissa, n.exponent, bits);
  const half = Math.trunc(exponent / 2);
  return Number(mantissa) * 2 ** half * 2 ** (exponent - half);
}

export function toSafeInteger(n: Num): number | undefined {
  return typeof n === "number" ? n + 0 : undefined;
}

export function fromBigInt(integer: bigint): Num {
  const small = Number(integer);
  if (Number.isSafeInteger(small)) return small;
  return settle(rounded(integer, 0, Math.max(bitLength(integer), 64)));
}

/** Undefined unless it is a whole number. */
export function toBigInt(n: Num): bigint | undefined {
  if (typeof n === "number") return BigInt(n);
  return isInfinite(n) || n.exponent < 0 ? undefined : wholePart(n);
}

/** -1, 0 or 1, by exact value. */
export function compareNumbers(a: Num, b: Num): number {
  if (typeof a === "number" && typeof b === "number") return Math.sign(a - b) + 0;
  if (isInfinite(a) || isInfinite(b))
    return Math.sign((isInfinite(a) ? a.infinite : 0) - (isInfinite(b) ? b.infinite : 0));
  return Math.sign(Number(sum(toFloat(a), opposite(toFloat(b)), 1).mantissa));
}

/** The `==` operator: fractions are equal when they print alike, whatever their precision. */
export function numbersEqual(a: Num, b: Num): boolean {
  if (typeof a === "number" || typeof b === "number") return a === b;
  if (isInteger(a) || isInteger(b)) return compareNumbers(a, b) === 0;
  return formatNumber(a) === formatNumber(b);
}

export function negate(n: Num): Num {
  if (typeof n === "number") return -n;
  return isInfinite(n) ? infinity(n.infinite > 0) : opposite(n);
}

export function add(a: Num, b: Num): Num {
  if (typeof a === "number" && typeof b === "number" && Number.isSafeInteger(a + b)) return a + b;
  if (isInfinite(a)) {
    if (isInfinite(b) && a.infinite !== b.infinite) throw new NumberError("opposite infinities have no sum");
    return a;
  }
  return isInfinite(b) ? b : settle(sum(toFloat(a), toFloat(b), widest(a, b)));
}

export function subtract(a: Num, b: Num): Num {
  return add(a, negate(b));
}

export function multiply(a: Num, b: Num): Num {
  if (typeof a === "number" && typeof b === "number" && Number.isSafeInteger(a * b)) return a * b;
  if (isInfinite(a) || isInfinite(b)) {
    if (a === 0 || b === 0) throw new NumberError("zero times infinity has no result");
    return infinity(signsDiffer(a, b));
  }
  if (a === 0 || b === 0) return signsDiffer(a, b) ? -0 : 0;
  const { mantissa, exponent } = product(toFloat(a), toFloat(b), PRECISION);
  return settle({ mantissa, exponent, precision: Math.max(widest(a, b), bitLength(mantissa)) });
}

export function divide(a: Num, b: Num): Num {
  if (typeof a === "number" && typeof b === "number" && a % b === 0) return a / b;
  if ((a === 0 && b === 0) || (isInfinite(a) && isInfinite(b))) {
    throw new NumberError("neither zero by zero nor infinity by infinity can be divided");
  }
  if (isInfinite(a) || b === 0) return infinity(signsDiffer(a, b));
  if (isInfinite(b) || a === 0) return signsDiffer(a, b) ? -0 : 0;
  return settle(quotient(toFloat(a), toFloat(b), widest(a, b)));
}

/** Has the sign of `a`. Modulo zero gives `a`. */
export function modulo(a: Num, b: Num): Num {
  if (b === 0) return a;
  if (isInfinite(a)) throw new NumberError("infinity has no remainder");
  if (typeof a === "number" && typeof b === "number" && a !== 0) return (a % b) + 0;
  if (isInfinite(b)) throw new NumberError("there is no remainder of a division by infinity");
  if (a === 0) return signOf(b) < 0 ? 0 : a;
  const dividend = toFloat(a);
  const { precision } = dividend;
  const times = rounded(wholePart(quotient(dividend, toFloat(b), widest(a, b))), 0, precision);
  return settle(sum(dividend, opposite(product(toFloat(b), times, precision)), precision));
}

export function floor(n: Num): Num {
  return toWhole(n, -1n, 0n);
}

export function ceil(n: Num): Num {
  return toWhole(n, 0n, 1n);
}

function toWhole(n: Num, ifNegative: bigint, ifPositive: bigint): Num {
  if (typeof n === "number") return n + 0;
  if (isInfinite(n) || n.exponent >= 0) return n;
  return settle(rounded(wholePart(n) + (n.mantissa < 0n ? ifNegative : ifPositive), 0, n.precision));
}

export function toFloat(n: number | BigFloat): BigFloat {
  return typeof n === "number" ? rounded(BigInt(n), 0, PRECISION) : n;
}

function precisionOf(n: Num): number {
  return typeof n === "number" || isInfinite(n) ? PRECISION : n.precision;
}

function widest(a: Num, b: Num): number {
  return Math.max(precisionOf(a), precisionOf(b));
}

function settle(float: BigFloat): Num {
  const top = topBit(float);
  if (float.exponent >= 0 && top <= DOUBLE_PRECISION) return Number(wholePart(float));
  if (top > MAX_EXPONENT) return infinity(float.mantissa < 0n);
  return top < -MAX_EXPONENT ? 0 : float;
}

function infinity(negative: boolean): Num {
  return negative ? NEGATIVE_INFINITY : INFINITY;
}

function signsDiffer(a: Num, b: Num): boolean {
  return (signOf(a) < 0 || Object.is(a, -0)) !== (signOf(b) < 0 || Object.is(b, -0));
}
