import { countSteps } from "../deadline";
import { tQuantile } from "./distributions";
import { LOG_ROOT_TWO_PI, logGammaKernel, normalCdf } from "./special";

const normalDensity = (z: number): number => Math.exp(-0.5 * z * z - LOG_ROOT_TWO_PI);

/**
 * Σ term(i) over all whole numbers, for terms with one peak, near `start`. Times the step, this is the trapezoidal
 * rule, whose error falls geometrically for a smooth function on the whole line (Trefethen and Weideman, 2014).
 */
function sumAround(start: number, term: (i: number) => number): number {
  let sum = term(start);
  for (const side of [-1, 1]) {
    for (let i = start + side, value = Infinity; value > 1e-17 * sum; i += side) sum += value = term(i);
  }
  return sum;
}

/** Φ(z) − Φ(z − width), without cancellation. */
function normalMass(z: number, width: number): number {
  const middle = z - width / 2;
  if (width < 1e-3) return width * normalDensity(middle) * (1 + ((middle * middle - 1) * width * width) / 24);
  return middle > 0 ? normalCdf(width - z) - normalCdf(-z) : normalCdf(z) - normalCdf(z - width);
}

/** A tail of the range of `count` standard normals. Given their maximum z, the others lie within `range` of it or not. */
function rangeCdf(range: number, count: number, upper: boolean): number {
  if (range > 60) return upper ? 0 : 1;
  const step = upper ? 0.25 / Math.sqrt(1 + Math.log(count)) : 0.35 / Math.sqrt(count);
  const typicalMaximum = Math.sqrt(2 * Math.log(count)) - 0.5;
  const peak = (upper ? Math.max : Math.min)(range / 2, typicalMaximum);
  const integrand = (i: number): number => {
    countSteps(8);
    const z = peak + i * step;
    if (!upper) return normalDensity(z) * normalMass(z, range) ** (count - 1);
    const below = normalCdf(z);
    const anyBeyond = -Math.expm1((count - 1) * Math.log1p(-Math.min(1, normalCdf(z - range) / below)));
    return normalDensity(z) * below ** (count - 1) * anyBeyond;
  };
  return count * step * sumAround(0, integrand);
}

/**
 * P(Q ≤ q), or with `upper` P(Q > q), as a function of q. Q is the range of `count` normals over an estimate of their
 * standard deviation on `df` degrees of freedom. Each tail is integrated directly, so a small one keeps its digits.
 */
export function studentizedRangeCdf(count: number, df: number, upper = false): (q: number) => number {
  // The integral is over the log of the range, at points that do not depend on q, so that many q share its tails.
  const step = Math.min(0.5 / Math.sqrt(2 * df + (upper ? 0 : 2 * count)), 0.15 / Math.log(count + 2));
  const tails = new Map<number, number>();
  const tailAt = (i: number): number => {
    if (!tails.has(i)) tails.set(i, rangeCdf(Math.exp(i * step), count, upper));
    return tails.get(i)!;
  };
  return (q) => {
    if (!(count >= 2 && count < Infinity && df > 0) || Number.isNaN(q)) return NaN;
    if (q <= 0 || q === Infinity) return Number(q <= 0 === upper);
    // Beyond this the estimate's own error is less than the rounding of its density.
    if (df > 1e10) return Math.min(1, rangeCdf(q, count, upper));
    const peak = upper ? q / Math.hypot(1, q / Math.sqrt(2 * df)) : q;
    const integrand = (i: number): number =>
      2 * Math.exp(logGammaKernel((df / 2) * Math.exp(2 * (i * step - Math.log(q))), df / 2)) * tailAt(i);
    return Math.min(1, step * sumAround(Math.round(Math.log(peak) / step), integrand));
  };
}

/** Where a monotone `tail` is `p`, between `low` and `high`, by false position with the Illinois rule. */
export function invertTail(tail: (x: number) => number, p: number, low: number, high: number): number {
  const excess = (logX: number): number => Math.log(Math.max(tail(Math.exp(logX)), Number.MIN_VALUE) / p);
  let [a, b] = [Math.log(low), Math.log(high)];
  let [atA, atB] = [excess(a), excess(b)];
  if (atA * atB >= 0) return Math.abs(atA) < Math.abs(atB) ? low : high;
  for (let iteration = 0; iteration < 200 && Math.abs(atB) > 1e-13 && Math.abs(b - a) > 1e-14; iteration++) {
    const next = b - (atB * (b - a)) / (atB - atA);
    const atNext = excess(next);
    [a, atA] = atNext * atB < 0 ? [b, atB] : [a, atA / 2];
    [b, atB] = [next, atNext];
  }
  return Math.exp(b);
}

/** The quantile of the studentized range, from the lower tail or the `upper` one. */
export function studentizedRangeQuantile(p: number, count: number, df: number, upper = false): number {
  if (!(p >= 0 && p <= 1 && count >= 2 && df > 0)) return NaN;
  if (p > 0.5) return studentizedRangeQuantile(1 - p, count, df, !upper);
  if (p === 0) return upper ? Infinity : 0;
  // The range is no less than one difference, and Bonferroni's inequality bounds it from above.
  const beyond = (chance: number): number => -Math.SQRT2 * tQuantile(chance / 2, df);
  const [low, high] = [upper ? beyond(p) : p, beyond((upper ? p : 0.5) / (count * (count - 1)))];
  return invertTail(studentizedRangeCdf(count, df, upper), p, low, high);
}
