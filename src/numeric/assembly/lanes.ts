// Arithmetic on two numbers at once. The compiler folds these into the loops that call them.

export function splat(x: f64): v128 {
  return f64x2.splat(x);
}

/** a * b + c */
export function mulAdd(a: v128, b: v128, c: v128): v128 {
  return f64x2.add(f64x2.mul(a, b), c);
}

export function laneSum(x: v128): f64 {
  return f64x2.extract_lane(x, 0) + f64x2.extract_lane(x, 1);
}

export function addTo(address: usize, x: f64): void {
  store<f64>(address, load<f64>(address) + x);
}

/** a + b * x */
function line(a: f64, b: f64, x: v128): v128 {
  return mulAdd(splat(b), x, splat(a));
}

// log(2) in two parts, the first with trailing zeros so that its small multiples are exact (Cody and Waite, 1980).
const LOG2_HIGH = 0.6931471803691238;
const LOG2_LOW = 1.9082149292705877e-10;
// Adding 1.5 * 2^52 rounds to an integer and leaves it in the low bits.
const ROUNDER = 6755399441055744.0;

/** exp(r) - 1 for |r| <= log(2) / 2: Taylor's series to r^13, in Estrin's order. */
function expm1Near0(r: v128): v128 {
  const r2 = f64x2.mul(r, r);
  const r4 = f64x2.mul(r2, r2);
  const low = mulAdd(line(1.0 / 24, 1.0 / 120, r), r2, line(1.0 / 2, 1.0 / 6, r));
  const middle = mulAdd(line(1.0 / 40320, 1.0 / 362880, r), r2, line(1.0 / 720, 1.0 / 5040, r));
  const high = mulAdd(line(1.0 / 479001600, 1.0 / 6227020800, r), r2, line(1.0 / 3628800, 1.0 / 39916800, r));
  return mulAdd(mulAdd(mulAdd(high, r4, middle), r4, low), r2, r);
}

/** 2^k, from an integer k in the low bits. */
function powerOfTwo(rounded: v128): v128 {
  return i64x2.add(i64x2.shl(rounded, 52), splat(1));
}

/** x - k log(2) */
function remainder(x: v128, k: v128): v128 {
  return mulAdd(k, splat(-LOG2_LOW), mulAdd(k, splat(-LOG2_HIGH), x));
}

export function exponential(x: v128): v128 {
  x = f64x2.pmax(f64x2.pmin(x, splat(710)), splat(-746));
  const rounded = mulAdd(x, splat(Math.LOG2E), splat(ROUNDER));
  const k = f64x2.sub(rounded, splat(ROUNDER));
  const mantissa = f64x2.add(expm1Near0(remainder(x, k)), splat(1));
  // 2^k itself may overflow or be subnormal, so it is applied in halves.
  const half = i64x2.shr_u(rounded, 1);
  return f64x2.mul(f64x2.mul(mantissa, powerOfTwo(half)), powerOfTwo(i64x2.sub(rounded, half)));
}

export function exponentialMinusOne(x: v128): v128 {
  const small = f64x2.lt(f64x2.abs(x), splat(Math.LN2 / 2));
  return v128.bitselect(expm1Near0(x), f64x2.sub(exponential(x), splat(1)), small);
}

/** log(x / 2^bias) for normal x > 0. With x = 2^k (1 + f) and s = f / (2 + f), log(1 + f) is 2 atanh(s). */
export function logOfNormal(x: v128, bias: v128): v128 {
  const exponent = i64x2.shr_u(i64x2.add(i64x2.sub(x, splat(Math.SQRT1_2)), splat(1)), 52);
  const k = f64x2.sub(f64x2.sub(i64x2.add(exponent, splat(ROUNDER)), splat(ROUNDER + 1023)), bias);
  const f = f64x2.sub(i64x2.add(i64x2.sub(x, i64x2.shl(exponent, 52)), splat(1)), splat(1));
  const s = f64x2.div(f, f64x2.add(f, splat(2)));
  const z = f64x2.mul(s, s);
  const z2 = f64x2.mul(z, z);
  const z4 = f64x2.mul(z2, z2);
  const low = mulAdd(line(2.0 / 7, 2.0 / 9, z), z2, line(2.0 / 3, 2.0 / 5, z));
  const middle = mulAdd(line(2.0 / 15, 2.0 / 17, z), z2, line(2.0 / 11, 2.0 / 13, z));
  const series = f64x2.mul(z, mulAdd(mulAdd(line(2.0 / 19, 2.0 / 21, z), z4, middle), z4, low));
  // 2s = f - s f, which keeps the leading term exact.
  const correction = mulAdd(s, f64x2.sub(series, f), f64x2.mul(k, splat(LOG2_LOW)));
  return mulAdd(k, splat(LOG2_HIGH), f64x2.add(f, correction));
}

export function logarithm(x: v128): v128 {
  const tiny = f64x2.lt(x, splat(f64.MIN_NORMAL_VALUE));
  const finite = f64x2.lt(x, splat(Infinity));
  const scaled = v128.bitselect(f64x2.mul(x, splat(18014398509481984.0)), x, tiny);
  const positive = v128.bitselect(logOfNormal(scaled, v128.and(tiny, splat(54))), x, finite);
  const atEdge = v128.bitselect(splat(-Infinity), splat(NaN), f64x2.eq(x, splat(0)));
  return v128.bitselect(positive, atEdge, f64x2.gt(x, splat(0)));
}

/** What the rounding of `sum` = 1 + x took from its logarithm, to first order. */
export function lostInSum(x: v128, sum: v128): v128 {
  const lost = f64x2.div(f64x2.sub(x, f64x2.sub(sum, splat(1))), sum);
  return v128.and(lost, f64x2.eq(lost, lost));
}
