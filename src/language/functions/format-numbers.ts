import { magnitude } from "../../values/big-float.ts";
import {
  type Digits,
  exactDigits,
  exponentNotation,
  plainNotation,
  roundDigits,
  shortestDigits,
} from "../../values/decimal-digits.ts";
import { isInfinite, type Num, signOf, toBigInt, toFloat } from "../../values/number.ts";
import { FunctionError } from "../function.ts";

/** One verb of a format, such as `%-8.2f`. */
export interface Verb {
  readonly flags: string;
  readonly width: number;
  readonly precision: number | undefined;
  readonly letter: string;
}

const BASES: Readonly<Record<string, { readonly radix: number; readonly prefix: string }>> = {
  b: { radix: 2, prefix: "0b" },
  o: { radix: 8, prefix: "0" },
  x: { radix: 16, prefix: "0x" },
  X: { radix: 16, prefix: "0x" },
};
const DEFAULT_PRECISION = 6;

export function formatInteger({ flags, width, precision, letter }: Verb, number: Num, argument: number): string {
  const integer = toBigInt(number);
  if (integer === undefined) throw new FunctionError(`%${letter} needs a whole number`, argument);
  if (integer === 0n && precision === 0) return "";
  const { radix, prefix } = BASES[letter] ?? { radix: 10, prefix: "" };
  const lead = sign(flags, integer < 0n) + (flags.includes("#") ? prefix : "");
  const fillsWithZeros = flags.includes("0") && !flags.includes("-");
  const size = precision ?? (fillsWithZeros ? width - lead.length : 0);
  const result = align(lead + magnitude(integer).toString(radix).padStart(size, "0"), flags, width);
  return letter === "X" ? result.toUpperCase() : result;
}

export function formatFloat({ flags, width, precision, letter }: Verb, number: Num): string {
  const negative = signOf(number) < 0 || Object.is(number, -0);
  if (isInfinite(number)) return align(`${negative ? "-" : flags.includes(" ") ? " " : "+"}Inf`, flags, width);
  const float = toFloat(number);
  const exact = exactDigits(float.mantissa, float.exponent);
  let body: string;
  if (letter === "f") body = fixed(exact, precision ?? DEFAULT_PRECISION);
  else if (letter === "e" || letter === "E") body = scientific(exact, precision ?? DEFAULT_PRECISION);
  else if (precision === undefined) body = compact(number === 0 ? exact : shortestDigits(float), DEFAULT_PRECISION);
  else body = compact(roundDigits(exact, precision || 1), precision || 1);
  if (letter === "E" || letter === "G") body = body.toUpperCase();
  const lead = sign(flags, negative);
  return align(lead + (flags.includes("0") ? body.padStart(width - lead.length, "0") : body), flags, width);
}

function fixed(exact: Digits, places: number): string {
  const [whole, fraction = ""] = plainNotation(roundDigits(exact, exact.point + places)).split(".");
  return places === 0 ? `${whole}` : `${whole}.${fraction.padEnd(places, "0")}`;
}

function scientific(exact: Digits, places: number): string {
  const { digits, point } = roundDigits(exact, places + 1);
  return exponentNotation({ digits: digits.padEnd(places + 1, "0"), point: digits === "" ? 1 : point });
}

function compact(number: Digits, wholeDigits: number): string {
  return number.point > -4 && number.point <= wholeDigits ? plainNotation(number) : exponentNotation(number);
}

function sign(flags: string, negative: boolean): string {
  return negative ? "-" : flags.includes("+") ? "+" : flags.includes(" ") ? " " : "";
}

function align(content: string, flags: string, width: number): string {
  return flags.includes("-") ? content.padEnd(width) : content.padStart(width);
}
