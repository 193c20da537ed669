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

/** Where the workspace puts 2^(j / 256) for j below 256, and log(j / 256) for j below 512. */
const POWERS: usize = 1024;
const LOGARITHMS: usize = POWERS + 8 * 256;

/** The entries of a table at the integers in the low bits of `rounded`. */
function lookUp(table: usize, rounded: v128, mask: i32): v128 {
  const first = table + 8 * <usize>(i32x4.extract_lane(rounded, 0) & mask);
  const second = table + 8 * <usize>(i32x4.extract_lane(rounded, 2) & mask);
  return v128.load64_lane(second, v128.load64_zero(first), 1);
}

/** With x = k log(2) / 256 + r, exp(x) is 2^(k / 256) exp(r), after Tang (1989). The result must be a normal number. */
function expOfModerate(x: v128): v128 {
  const rounded = mulAdd(x, splat(256 * Math.LOG2E), splat(ROUNDER));
  const k = f64x2.sub(rounded, splat(ROUNDER));
  const r = mulAdd(k, splat(-LOG2_LOW / 256), mulAdd(k, splat(-LOG2_HIGH / 256), x));
  const r2 = f64x2.mul(r, r);
  const rest = mulAdd(mulAdd(r2, splat(1.0 / 24), line(1.0 / 2, 1.0 / 6, r)), r2, r);
  const power = i64x2.add(lookUp(POWERS, rounded, 255), i64x2.shl(i64x2.shr_u(rounded, 8), 52));
  return mulAdd(power, rest, power);
}

export function exponential(x: v128): v128 {
  const moderate = f64x2.lt(f64x2.abs(x), splat(700));
  if (i64x2.all_true(moderate)) return expOfModerate(x);
  // The square of exp(x / 2) overflows and underflows as it should.
  const half = f64x2.mul(f64x2.pmax(f64x2.pmin(x, splat(800)), splat(-800)), splat(0.5));
  const root = expOfModerate(v128.bitselect(x, half, moderate));
  return f64x2.mul(root, v128.bitselect(splat(1), root, moderate));
}

export function exponentialMinusOne(x: v128): v128 {
  const small = f64x2.lt(f64x2.abs(x), splat(Math.LN2 / 2));
  return v128.bitselect(expm1Near0(x), f64x2.sub(exponential(x), splat(1)), small);
}

/**
 * log(x / 2^bias) for normal x > 0, after Tang (1990). With x = 2^k z, and c the multiple of 1 / 256 nearest to z,
 * log(z) is log(c) + 2 atanh((z - c) / (z + c)).
 */
export function logOfNormal(x: v128, bias: f64): v128 {
  const exponent = i64x2.shr_u(i64x2.add(x, i64x2.splat(reinterpret<i64>(1.0) - reinterpret<i64>(Math.SQRT1_2))), 52);
  const k = f64x2.sub(i64x2.add(exponent, splat(ROUNDER)), splat(ROUNDER + 1023 + bias));
  const z = i64x2.add(i64x2.sub(x, i64x2.shl(exponent, 52)), splat(1));
  const rounded = f64x2.add(z, splat(ROUNDER / 256));
  const c = f64x2.sub(rounded, splat(ROUNDER / 256));
  const s = f64x2.div(f64x2.sub(z, c), f64x2.add(z, c));
  const s2 = f64x2.mul(s, s);
  const rest = mulAdd(f64x2.mul(s, s2), line(2.0 / 3, 2.0 / 5, s2), f64x2.add(s, s));
  return f64x2.add(mulAdd(k, splat(Math.LN2), lookUp(LOGARITHMS, rounded, 511)), rest);
}

export function logarithm(x: v128): v128 {
  const tiny = f64x2.lt(x, splat(f64.MIN_NORMAL_VALUE));
  const finite = f64x2.lt(x, splat(Infinity));
  const ofTiny = logOfNormal(f64x2.mul(x, splat(18014398509481984.0)), 54);
  const positive = v128.bitselect(v128.bitselect(ofTiny, logOfNormal(x, 0), tiny), x, finite);
  const atEdge = v128.bitselect(splat(-Infinity), splat(NaN), f64x2.eq(x, splat(0)));
  return v128.bitselect(positive, atEdge, f64x2.gt(x, splat(0)));
}

/** What the rounding of `sum` = 1 + x took from its logarithm, to first order. */
export function lostInSum(x: v128, sum: v128): v128 {
  const lost = f64x2.div(f64x2.sub(x, f64x2.sub(sum, splat(1))), sum);
  return v128.and(lost, f64x2.eq(lost, lost));
}
