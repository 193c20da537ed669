import {
  gammaCdf,
  logBetaCdf,
  logBetaKernel,
  logGammaCdf,
  logGammaKernel,
  logNormalCdf,
  normalCdf,
  normalQuantile,
} from "./special";

export { normalCdf, normalQuantile };

/** P(T ≤ t), or with `upper` P(T > t), for Student's t. With infinite `df` it is the normal. */
export function tCdf(t: number, df: number, upper = false): number {
  const beyond = twoSidedP(t, df) / 2;
  return t > 0 === upper ? beyond : 1 - beyond;
}

/** P(|T| > |statistic|) for Student's t, or without `df` for the normal. */
export function twoSidedP(statistic: number, df = Infinity): number {
  return df === Infinity ? 2 * normalCdf(-Math.abs(statistic)) : fCdf(statistic * statistic, 1, df, true);
}

/** The log of `tCdf`, which does not underflow. */
export function logTCdf(t: number, df: number): number {
  if (df === Infinity) return logNormalCdf(t);
  const beyond = twoSidedP(t, df) / 2;
  if (t > 0) return Math.log1p(-beyond);
  return beyond < 1e-200 ? logBetaCdf(df / (df + t * t), df / 2, 0.5) - Math.LN2 : Math.log(beyond);
}

/** The quantile of Student's t. With infinite `df` it is the normal's. */
export function tQuantile(p: number, df: number): number {
  if (df === Infinity) return normalQuantile(p);
  return Math.sign(p - 0.5) * Math.sqrt(fQuantile(2 * Math.min(p, 1 - p), 1, df, true));
}

/** P(X ≤ x), or with `upper` P(X > x), for chi-squared. */
export function chiSquaredCdf(x: number, df: number, upper = false): number {
  return gammaCdf(x / 2, df / 2, upper);
}

/** The quantile of chi-squared, from the lower tail or the `upper` one. */
export function chiSquaredQuantile(p: number, df: number, upper = false): number {
  if (!(p >= 0 && p <= 1 && df >= 0)) return NaN;
  if (p > 0.5) return chiSquaredQuantile(1 - p, df, !upper);
  if (p === 0 || df === 0) return upper && p === 0 ? Infinity : 0;
  // Newton on the log of the tail against log x. That curve is concave, so after one step the approach is monotone.
  const shape = df / 2;
  let x = upper ? shape - Math.log(p) : shape;
  for (let iteration = 0, step = 1; iteration < 200 && Math.abs(step) > 1e-13 && x > 0; iteration++) {
    const logTail = logGammaCdf(x, shape, upper);
    step = (Math.log(p) - logTail) * Math.exp(logTail - logGammaKernel(x, shape));
    x *= Math.exp(upper ? -step : step);
  }
  return 2 * x;
}

/** P(F ≤ f), or with `upper` P(F > f). */
export function fCdf(f: number, df1: number, df2: number, upper = false): number {
  if (!(df1 > 0 && df2 > 0)) return NaN;
  if (df2 === Infinity) return chiSquaredCdf(f * df1, df1, upper);
  const [x, y] = sharesOf(Math.max(f, 0) * (df1 / df2));
  return Math.exp(logBetaCdf(x, df1 / 2, df2 / 2, upper, y));
}

/** The two shares of 1 that have this ratio, each to all its digits. */
const sharesOf = (ratio: number): [number, number] => [ratio < Infinity ? ratio / (1 + ratio) : 1, 1 / (1 + ratio)];

/** The quantile of F, from the lower tail or the `upper` one. */
export function fQuantile(p: number, df1: number, df2: number, upper = false): number {
  if (!(p >= 0 && p <= 1 && df1 > 0 && df2 > 0)) return NaN;
  if (df2 === Infinity) return chiSquaredQuantile(p, df1, upper) / df1;
  if (df1 === Infinity) return df2 / chiSquaredQuantile(p, df2, !upper);
  if (p > 0.5) return fQuantile(1 - p, df1, df2, !upper);
  if (p === 0) return upper ? Infinity : 0;
  // As for chi-squared, but a step at most doubles log f, so that the first ones do not overflow.
  const [a, b] = [df1 / 2, df2 / 2];
  let f = 1;
  for (let iteration = 0, step = 1; iteration < 200 && Math.abs(step) > 1e-13; iteration++) {
    const [x, y] = sharesOf(f * (a / b));
    if (x === 0 || y === 0) return x === 0 ? 0 : Infinity;
    const logTail = logBetaCdf(x, a, b, upper, y);
    const most = Math.min(1 + Math.abs(Math.log(f)), 30);
    step = (Math.log(p) - logTail) * Math.exp(logTail - logBetaKernel(x, y, a, b));
    f *= Math.exp(Math.max(-most, Math.min(upper ? -step : step, most)));
  }
  return f;
}
