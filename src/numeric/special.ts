import { loadSpecial } from "../libraries";

// Of @stdlib's functions only those that are hard to do in few lines are used: its trigamma and erfcinv would add 5 kB
// gzipped to the scorer.

/** log √(2π). */
export const LOG_ROOT_TWO_PI = 0.9189385332046728;

/** log |Γ(x)|. */
export const logGamma = (x: number): number => loadSpecial().gammaln(x);
export const digamma = (x: number): number => loadSpecial().digamma(x);

/** ψ′(x), by its recurrence up to where its asymptotic series holds, and by reflection below zero (DLMF 5.15). */
export function trigamma(x: number): number {
  if (x <= 0)
    return Number.isInteger(x) ? NaN : (Math.PI / Math.sin(Math.PI * (x - Math.round(x)))) ** 2 - trigamma(1 - x);
  let sum = 0;
  for (; x < STIRLING_FROM; x++) sum += 1 / (x * x);
  const s = 1 / (x * x);
  const series = 1 / 6 - s * (1 / 30 - s * (1 / 42 - s * (1 / 30 - s * (5 / 66 - (s * 691) / 2730))));
  return sum + (1 + 0.5 / x + s * series) / x;
}

/** The derivative of `trigamma`, for x > 0: its recurrence, and then its asymptotic series (DLMF 5.15). */
export function tetragamma(x: number): number {
  if (!(x > 0)) return NaN;
  let [far, steps] = [x, 0];
  for (; far < STIRLING_FROM; far++) steps += 2 / (far * far * far);
  const s = 1 / (far * far);
  const series = 1 / 2 - s * (1 / 6 - s * (1 / 6 - s * (3 / 10 - s * (5 / 6 - (s * 691) / 210))));
  return -steps - s * (1 + 1 / far + s * series);
}

/** log B(a, b). Stirling's series cancels the large terms on paper, where three log-gammas would lose their digits. */
export function logBeta(a: number, b: number): number {
  const small = Math.min(a, b);
  const large = Math.max(a, b);
  if (!(small > 0)) return small === 0 ? Infinity : NaN;
  if (large === Infinity) return -Infinity;
  const sum = small + large;
  if (large < STIRLING_FROM) return logGamma(small) + logGamma(large) - logGamma(sum);
  const errors = stirlingError(large) - stirlingError(sum);
  return logGamma(small) + errors + small * (1 - Math.log(sum)) + (large - 0.5) * Math.log1p(-small / sum);
}

const STIRLING_FROM = 15;

/** log Γ(x) - ((x - ½) log x - x + log √(2π)), for x ≥ 15. */
function stirlingError(x: number): number {
  const s = 1 / (x * x);
  return (1 / 12 - s * (1 / 360 - s * (1 / 1260 - s * (1 / 1680 - s * (1 / 1188 - (s * 691) / 360360))))) / x;
}

/** log(1 - exp(x)) for x ≤ 0 (Mächler 2012). */
function logComplement(x: number): number {
  return x > -Math.LN2 ? Math.log(-Math.expm1(x)) : Math.log1p(-Math.exp(x));
}

/** Φ(z). The upper tail is `normalCdf(-z)`. */
export function normalCdf(z: number): number {
  return loadSpecial().erfc(-z * Math.SQRT1_2) / 2;
}

/** log Φ(z), finite for every finite z. */
export function logNormalCdf(z: number): number {
  if (z > 0) return Math.log1p(-normalCdf(-z));
  if (z > -35) return Math.log(normalCdf(z));
  // The asymptotic series of Mills's ratio.
  const s = 1 / (z * z);
  const series = -s * (1 - 3 * s * (1 - 5 * s * (1 - 7 * s * (1 - 9 * s * (1 - 11 * s)))));
  return -0.5 * z * z - Math.log(-z) - LOG_ROOT_TWO_PI + Math.log1p(series);
}

/** Φ⁻¹(p). */
export function normalQuantile(p: number): number {
  if (!(p > 0 && p < 1)) return p === 0 ? -Infinity : p === 1 ? Infinity : NaN;
  // Near the median Φ(z) - p would cancel, and the Taylor series is exact.
  const s = (p - 0.5) * Math.sqrt(2 * Math.PI);
  if (Math.abs(s) < 0.01) return s * (1 + s * s * (1 / 6 + s * s * (7 / 120 + (s * s * 127) / 5040)));
  if (p > 0.5) return -normalQuantile(1 - p);
  // Two of Halley's steps, from a start that is within 4.5e-4 (Abramowitz and Stegun, 26.2.23).
  const t = Math.sqrt(-2 * Math.log(p));
  let z = (2.515517 + t * (0.802853 + t * 0.010328)) / (1 + t * (1.432788 + t * (0.189269 + t * 0.001308))) - t;
  for (let step = 0; step < 2; step++) {
    const excess = p > 1e-250 ? normalCdf(z) / p - 1 : Math.expm1(logNormalCdf(z) + (t * t) / 2);
    const newton = excess * Math.exp(LOG_ROOT_TWO_PI + ((z - t) * (z + t)) / 2);
    z -= newton / (1 + (z * newton) / 2);
  }
  return z;
}

/** The regularised incomplete gamma function P(shape, x), or with `upper` its complement. */
export function gammaCdf(x: number, shape: number, upper = false): number {
  return Math.exp(logGammaCdf(x, shape, upper));
}

/** The log of `gammaCdf`, which does not underflow. */
export function logGammaCdf(x: number, shape: number, upper = false): number {
  if (Number.isNaN(x) || !(shape >= 0)) return NaN;
  if (x <= 0 || (shape === Infinity && x < Infinity)) return upper ? 0 : -Infinity;
  if (x === Infinity || shape === 0) return upper ? -Infinity : 0;
  if (shape > 1e10 && Math.abs(x - shape) < shape * 1e-3) {
    // The sums below take √shape terms. Here the cube root is normal to within 1e-12 (Wilson and Hilferty 1931).
    const z = 3 * Math.sqrt(shape) * (Math.expm1(Math.log1p((x - shape) / shape) / 3) + 1 / (9 * shape));
    return logNormalCdf(upper ? -z : z);
  }
  const below = x < shape + 1;
  const tail = logGammaKernel(x, shape) + Math.log(below ? gammaSeries(x, shape) : gammaFraction(x, shape));
  return below === upper ? logComplement(Math.min(tail, 0)) : tail;
}

/** log(x^shape e^-x / Γ(shape)), without cancellation at a large shape (Loader 2000). */
export function logGammaKernel(x: number, shape: number): number {
  if (shape < STIRLING_FROM) return shape * Math.log(x) - x - logGamma(shape);
  const excess = (x - shape) / shape;
  const logRatio = excess > -0.5 ? Math.log1p(excess) : Math.log(x) - Math.log(shape);
  return shape * (logRatio - excess) + 0.5 * Math.log(shape) - LOG_ROOT_TWO_PI - stirlingError(shape);
}

/** P(shape, x) over its kernel (DLMF 8.7.1). */
function gammaSeries(x: number, shape: number): number {
  let sum = 1 / shape;
  for (let term = sum, k = 1; term > sum * 1e-18; k++) sum += term *= x / (shape + k);
  return sum;
}

/** Q(shape, x) over its kernel, by Legendre's continued fraction. */
function gammaFraction(x: number, shape: number): number {
  const first = x - shape + 1;
  const numerator = (k: number): number => k * (shape - k);
  return 1 / continuedFraction(first, numerator, (k) => first + 2 * k);
}

/** first + a₁ / (b₁ + a₂ / (b₂ + …)), by Lentz's method. */
function continuedFraction(first: number, a: (k: number) => number, b: (k: number) => number): number {
  const tiny = 1e-300;
  let value = first;
  for (let k = 1, above = first, below = 0, factor = 0; Math.abs(factor - 1) > 4e-16 && k < 1e6; k++) {
    const numerator = a(k), denominator = b(k); // prettier-ignore
    below = 1 / (denominator + numerator * below || tiny);
    above = denominator + numerator / above || tiny;
    value *= factor = above * below;
  }
  return value;
}

/** The regularised incomplete beta function Iₓ(a, b), or with `upper` its complement. */
export function betaCdf(x: number, a: number, b: number, upper = false): number {
  return Math.exp(logBetaCdf(x, a, b, upper));
}

/** The log of `betaCdf`, which does not underflow. `y` is 1 - x, for a caller that knows it to more digits. */
export function logBetaCdf(x: number, a: number, b: number, upper = false, y = 1 - x): number {
  if (Number.isNaN(x) || !(a >= 0 && b >= 0)) return NaN;
  if (x <= 0 || (a === Infinity && y > 0)) return upper ? 0 : -Infinity;
  if (y <= 0 || b === Infinity || a === 0) return upper ? -Infinity : 0;
  if (b === 0) return upper ? 0 : -Infinity;
  const below = x * (b + 1) < y * (a + 1);
  const tail = logBetaKernel(x, y, a, b) - Math.log(below ? betaFraction(x, y, a, b) : betaFraction(y, x, b, a));
  return below === upper ? logComplement(Math.min(tail, 0)) : Math.min(tail, 0);
}

/** log(xᵃ yᵇ / B(a, b)) where y = 1 - x. As a ratio of gamma kernels, it does not cancel at large shapes. */
export function logBetaKernel(x: number, y: number, a: number, b: number): number {
  const n = a + b;
  return logGammaKernel(n * x, a) + logGammaKernel(n * y, b) - logGammaKernel(n, n);
}

/** The kernel over Iₓ(a, b), for x below the mean (DiDonato and Morris, 1992). @stdlib's function is 46 kB gzipped. */
function betaFraction(x: number, y: number, a: number, b: number): number {
  const lead = a * y - b * x + 1;
  const shared = (m: number): number => (m * (b - m) * x) / (a + (2 * m - 1));
  return continuedFraction(
    (a / (a + 1)) * lead,
    (m) => ((a + (m - 1)) / (a + (2 * m - 1))) * (a + b + (m - 1)) * x * shared(m),
    (m) => m + shared(m) + ((a + m) / (a + 2 * m + 1)) * (lead + m * (1 + y)),
  );
}
