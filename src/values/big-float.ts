/** A finite binary float: `mantissa * 2 ** exponent`, rounded to `precision` bits, ties to even. */
export interface BigFloat {
  /** Odd, or zero. */
  readonly mantissa: bigint;
  readonly exponent: number;
  readonly precision: number;
}

export function magnitude(integer: bigint): bigint {
  return integer < 0n ? -integer : integer;
}

export function bitLength(integer: bigint): number {
  if (integer === 0n) return 0;
  const hex = magnitude(integer).toString(16);
  return hex.length * 4 + 28 - Math.clz32(Number.parseInt(hex.charAt(0), 16));
}

/** The power of two just above the magnitude. */
export function topBit(float: BigFloat): number {
  return bitLength(float.mantissa) + float.exponent;
}

export function rounded(mantissa: bigint, exponent: number, precision: number): BigFloat {
  if (mantissa === 0n) return { mantissa, exponent: 0, precision };
  let size = magnitude(mantissa);
  const excess = Math.max(bitLength(size) - precision, 0);
  if (excess > 0) {
    const dropped = BigInt.asUintN(excess, size);
    const half = 1n << BigInt(excess - 1);
    size >>= BigInt(excess);
    if (dropped > half || (dropped === half && (size & 1n) === 1n)) size++;
  }
  const zeros = bitLength(size & -size) - 1;
  size >>= BigInt(zeros);
  return { mantissa: mantissa < 0n ? -size : size, exponent: exponent + excess + zeros, precision };
}

export function sum(a: BigFloat, b: BigFloat, precision: number): BigFloat {
  if (a.mantissa === 0n) return rounded(b.mantissa, b.exponent, precision);
  if (b.mantissa === 0n) return rounded(a.mantissa, a.exponent, precision);
  const low = Math.min(a.exponent, b.exponent);
  return rounded((a.mantissa << BigInt(a.exponent - low)) + (b.mantissa << BigInt(b.exponent - low)), low, precision);
}

export function product(a: BigFloat, b: BigFloat, precision: number): BigFloat {
  return rounded(a.mantissa * b.mantissa, a.exponent + b.exponent, precision);
}

export function quotient(a: BigFloat, b: BigFloat, precision: number): BigFloat {
  const shift = Math.max(precision + 2 + bitLength(b.mantissa) - bitLength(a.mantissa), 0);
  const dividend = magnitude(a.mantissa) << BigInt(shift);
  const divisor = magnitude(b.mantissa);
  // One more bit records a remainder, so that a near tie is not taken for a tie.
  const size = ((dividend / divisor) << 1n) | (dividend % divisor === 0n ? 0n : 1n);
  return rounded(a.mantissa < 0n === b.mantissa < 0n ? size : -size, a.exponent - b.exponent - shift - 1, precision);
}

export function opposite(float: BigFloat): BigFloat {
  return { mantissa: -float.mantissa, exponent: float.exponent, precision: float.precision };
}

/** Towards zero. */
export function wholePart({ mantissa, exponent }: BigFloat): bigint {
  return exponent >= 0 ? mantissa << BigInt(exponent) : mantissa / (1n << BigInt(-exponent));
}

/** `digits * 10 ** tens * 2 ** twos`, with the guard bits that Go uses, so that the last bit agrees. */
export function fromDecimal(digits: bigint, tens: number, twos: number, precision: number): BigFloat {
  const exact = { mantissa: digits, exponent: tens + twos, precision };
  const start = Math.min(Math.abs(tens), 27);
  let power = rounded(5n ** BigInt(start), 0, precision + 64);
  let square = rounded(5n, 0, precision + 128);
  for (let rest = Math.abs(tens) - start; rest > 0; rest = Math.floor(rest / 2)) {
    if (rest % 2 === 1) power = product(power, square, precision + 64);
    square = product(square, square, precision + 128);
  }
  return tens < 0 ? quotient(exact, power, precision) : product(exact, power, precision);
}
