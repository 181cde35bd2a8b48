import { type BigFloat, bitLength, magnitude } from "./big-float.ts";

/** The magnitude `0.digits * 10 ** point`. The digits end in no zero, and are empty for zero. */
export interface Digits {
  readonly digits: string;
  readonly point: number;
}

export function exactDigits(mantissa: bigint, exponent: number): Digits {
  if (mantissa === 0n) return { digits: "", point: 0 };
  const size = magnitude(mantissa);
  const text = (exponent >= 0 ? size << BigInt(exponent) : size * 5n ** BigInt(-exponent)).toString();
  return trimmed(text, text.length + Math.min(exponent, 0));
}

/** The fewest digits that read back as the same float at its own precision. */
export function shortestDigits(float: BigFloat): Digits {
  const exact = exactDigits(float.mantissa, float.exponent);
  const spare = float.precision + 1 - bitLength(float.mantissa);
  const scaled = magnitude(float.mantissa) << BigInt(spare);
  const below = exactDigits(scaled - 1n, float.exponent - spare).digits;
  const above = exactDigits(scaled + 1n, float.exponent - spare).digits;
  const boundsReadBack = (scaled & 2n) === 0n;
  for (let count = 1; count <= exact.digits.length; count++) {
    const digit = Number(exact.digits[count - 1]);
    const high = Number(above[count - 1] ?? 0);
    const mayCut = Number(below[count - 1] ?? 0) !== digit || (boundsReadBack && count === below.length);
    const mayRaise = digit !== high && (boundsReadBack || digit + 1 < high || count < above.length);
    if (mayCut && mayRaise) return roundDigits(exact, count);
    if (mayCut) return cut(exact, count);
    if (mayRaise) return raise(exact, count);
  }
  return exact;
}

/** To `count` significant digits, ties to even. */
export function roundDigits(number: Digits, count: number): Digits {
  const { digits } = number;
  if (count < 0) return { digits: "", point: 0 };
  if (count >= digits.length) return number;
  const next = Number(digits[count]);
  const tie = next === 5 && count + 1 === digits.length;
  const up = tie ? Number(digits[count - 1] ?? 0) % 2 === 1 : next >= 5;
  return up ? raise(number, count) : cut(number, count);
}

/** Without an exponent. */
export function plainNotation({ digits, point }: Digits): string {
  if (digits === "") return "0";
  if (point <= 0) return `0.${"0".repeat(-point)}${digits}`;
  return point >= digits.length ? digits.padEnd(point, "0") : `${digits.slice(0, point)}.${digits.slice(point)}`;
}

/** As `1.5e+20`. */
export function exponentNotation({ digits, point }: Digits): string {
  const power = point - 1;
  const fraction = digits.length > 1 ? `.${digits.slice(1)}` : "";
  return `${digits.charAt(0)}${fraction}e${power < 0 ? "-" : "+"}${String(Math.abs(power)).padStart(2, "0")}`;
}

function cut({ digits, point }: Digits, count: number): Digits {
  return trimmed(digits.slice(0, count), point);
}

function raise(number: Digits, count: number): Digits {
  if (count >= number.digits.length) return number;
  const text = (BigInt(number.digits.slice(0, count)) + 1n).toString();
  return trimmed(text, number.point + text.length - count);
}

function trimmed(text: string, point: number): Digits {
  let end = text.length;
  while (end > 0 && text[end - 1] === "0") end--;
  return { digits: text.slice(0, end), point: end === 0 ? 0 : point };
}
