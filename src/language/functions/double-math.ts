// JavaScript's Math.log and Math.pow differ from Go's in the last digit, which is enough to change
// `ceil(log(n, 2))` or the text of a result. These take the same steps as Go does on x86-64.

const LOG_EVEN_TERMS = [0.15313837699209373, 0.22222198432149784, 0.3999999999940942];
const LOG_ODD_TERMS = [0.14798198605116586, 0.1818357216161805, 0.2857142874366239, 0.6666666666666735];

export function logarithm(x: number): number {
  if (!(x > 0 && Number.isFinite(x))) return Math.log(x);
  let [fraction, exponent] = splitExponent(x);
  if (fraction < Math.SQRT1_2) {
    fraction *= 2;
    exponent--;
  }
  const f = fraction - 1;
  const s = f / (2 + f);
  const square = s * s;
  const fourth = square * square;
  const series = (terms: readonly number[]): number => terms.reduce((sum, term) => term + fourth * sum);
  const remainder = square * series(LOG_ODD_TERMS) + fourth * series(LOG_EVEN_TERMS);
  const half = 0.5 * f * f;
  return exponent * 0.6931471803691238 - (half - (s * (half + remainder) + exponent * 1.9082149292705877e-10) - f);
}

export function power(x: number, y: number): number {
  if (y === 0 || x === 1 || (x === -1 && !Number.isFinite(y))) return 1;
  if (y === 1 || x === 0 || !Number.isFinite(x) || Math.abs(y) >= 2 ** 63) return x ** y;
  if (Math.abs(y) === 0.5) return y > 0 ? Math.sqrt(x) : 1 / Math.sqrt(x);
  let whole = Math.trunc(Math.abs(y));
  let part = Math.abs(y) - whole;
  if (part !== 0 && x < 0) return Number.NaN;
  if (part > 0.5) {
    part--;
    whole++;
  }
  // The result is fraction * 2^exponent, by repeated squaring.
  let fraction = part === 0 ? 1 : exponential(part * logarithm(x));
  let exponent = 0;
  let [base, baseExponent] = splitExponent(x);
  for (; whole > 0; whole = Math.floor(whole / 2)) {
    if (Math.abs(baseExponent) > 4096) {
      exponent += baseExponent;
      break;
    }
    if (whole % 2 === 1) {
      fraction *= base;
      exponent += baseExponent;
    }
    base *= base;
    baseExponent *= 2;
    if (base < 0.5) {
      base += base;
      baseExponent--;
    }
  }
  return y < 0 ? scale(1 / fraction, -exponent) : scale(fraction, exponent);
}

/** A Taylor series for a sixteenth of the reduced argument, squared four times. */
function exponential(x: number): number {
  // Adding and removing this much rounds to a whole number, with ties to even.
  const exponent = x * Math.LOG2E + 1.5 * 2 ** 52 - 1.5 * 2 ** 52;
  const reduced = fused(-exponent, 2.8235290563031577e-13, fused(-exponent, 0.693147180559663, x)) / 16;
  let sum = 1 / 40320;
  for (const factorial of [5040, 720, 120, 24, 6, 2, 1]) sum = fused(sum, reduced, 1 / factorial);
  let excess = reduced * sum;
  for (let round = 0; round < 3; round++) excess *= excess + 2;
  return scale(fused(excess, excess + 2, 1), exponent);
}

/** a * b + c, with the rounding errors of both steps carried into the result. */
function fused(a: number, b: number, c: number): number {
  const upperHalf = (x: number): number => x * 134217729 - (x * 134217729 - x);
  const [aHigh, bHigh] = [upperHalf(a), upperHalf(b)];
  const [aLow, bLow] = [a - aHigh, b - bHigh];
  const product = a * b;
  const productError = aHigh * bHigh - product + aHigh * bLow + aLow * bHigh + aLow * bLow;
  const sum = product + c;
  const added = sum - product;
  return sum + (product - (sum - added) + (c - added) + productError);
}

/** x as fraction * 2^exponent, where the fraction's size is in [0.5, 1). */
function splitExponent(x: number): [number, number] {
  const exponent = Math.floor(Math.log2(Math.abs(x))) + 1;
  const fraction = scale(x, -exponent);
  if (Math.abs(fraction) < 0.5) return [fraction * 2, exponent - 1];
  return Math.abs(fraction) >= 1 ? [fraction / 2, exponent + 1] : [fraction, exponent];
}

/** x * 2^exponent, in two steps because 2^exponent alone may be out of range. */
function scale(x: number, exponent: number): number {
  const half = Math.trunc(exponent / 2);
  return x * 2 ** half * 2 ** (exponent - half);
}
