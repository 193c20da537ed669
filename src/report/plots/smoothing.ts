import { countSteps } from "../../deadline";
import { LOG_ROOT_TWO_PI } from "../../numeric/special";
import { finiteValues, interquartileRange, median, standardDeviation } from "./sample";
import { evenlySpaced, finiteRange } from "./thinning";

/** A curve as its points, in order of x. */
export interface Curve {
  readonly x: number[];
  readonly y: number[];
}

/** How a kernel density is estimated. The names are those of R's `density`. */
export interface DensityOptions {
  /** The kernel's standard deviation. The default is Silverman's rule of thumb, R's `bw.nrd0`. */
  readonly bw?: number;
  readonly adjust?: number;
  /** The number of points of the curve. */
  readonly n?: number;
  readonly from?: number;
  readonly to?: number;
}

const DENSITY_GRID = 512;

/** Silverman (1986), Density Estimation, equation 3.31. */
function ruleOfThumb(values: Float64Array): number {
  const deviation = standardDeviation(values);
  const spread = Math.min(deviation, interquartileRange(values) / 1.34) || deviation || Math.abs(values[0]) || 1;
  return 0.9 * spread * values.length ** -0.2;
}

/** The value at `position` along evenly spaced heights, where positions count from 0. */
function interpolate(heights: ArrayLike<number>, position: number): number {
  const left = Math.max(Math.min(Math.floor(position), heights.length - 2), 0);
  return heights[left] + (position - left) * (heights[left + 1] - heights[left]);
}

/** A Gaussian kernel density of the finite values. They are first shared out over a grid, so the cost is linear. */
export function kernelDensity(sample: ArrayLike<number>, options: DensityOptions = {}): Curve & { bw: number } {
  const values = finiteValues(sample, options.bw === undefined ? 2 : 1, "A density");
  const bw = (options.bw ?? ruleOfThumb(values)) * (options.adjust ?? 1);
  const [least, greatest] = finiteRange(values);
  const { from = least - 3 * bw, to = greatest + 3 * bw, n = DENSITY_GRID } = options;
  const origin = from - 4 * bw;
  const step = (to - from + 8 * bw) / (DENSITY_GRID - 1);
  const mass = new Float64Array(DENSITY_GRID);
  for (const value of values) {
    countSteps();
    const position = (value - origin) / step;
    const left = Math.floor(position);
    if (left >= 0 && left < DENSITY_GRID) mass[left] += 1 - (position - left);
    if (left >= -1 && left < DENSITY_GRID - 1) mass[left + 1] += position - left;
  }
  const kernel = mass.map((_, i) => Math.exp(-0.5 * ((i * step) / bw) ** 2 - LOG_ROOT_TWO_PI) / (bw * values.length));
  const heights = mass.map((_, i) => mass.reduce((sum, share, j) => sum + share * kernel[Math.abs(i - j)], 0));
  const x = evenlySpaced(from, to, n);
  return { x, y: x.map((at) => interpolate(heights, (at - origin) / step)), bw };
}

const SMOOTHED_ROWS = 3000;
const SMOOTHED_POINTS = 60;

/** The weighted least-squares line of the nearest two thirds of the points, evaluated at `at`. */
function localLine(x: Float64Array, y: Float64Array, robustness: Float64Array, at: number): number {
  const distances = x.map((value) => Math.abs(value - at)).sort();
  const reach = distances[Math.max(Math.floor((2 * x.length) / 3), 2) - 1];
  let [total, sumX, sumY, sumXX, sumXY] = [0, 0, 0, 0, 0];
  for (let i = 0; i < x.length; i++) {
    const offset = x[i] === at ? 0 : (x[i] - at) / reach;
    if (Math.abs(offset) >= 1) continue;
    const weight = robustness[i] * (1 - Math.abs(offset) ** 3) ** 3;
    total += weight;
    sumX += weight * offset;
    sumY += weight * y[i];
    sumXX += weight * offset * offset;
    sumXY += weight * offset * y[i];
  }
  const [meanX, meanY] = [sumX / total, sumY / total];
  const variance = sumXX / total - meanX * meanX;
  return variance > 1e-6 ? meanY - (meanX * (sumXY / total - meanX * meanY)) / variance : meanY;
}

/**
 * A trend to guide the eye: Cleveland's (1979) robust locally weighted regression, on an even sample of large data.
 * It is fitted at a few of the x values, and is straight between them.
 */
export function trend(allX: ArrayLike<number>, allY: ArrayLike<number>, robustSteps = 3): Curve {
  const rows = evenlySpaced(0, allX.length - 1, Math.min(allX.length, SMOOTHED_ROWS))
    .map(Math.round)
    .filter((row) => Number.isFinite(allX[row] + allY[row]))
    .sort((a, b) => allX[a] - allX[b]);
  if (rows.length < 3) return { x: [], y: [] };
  const [x, y] = [allX, allY].map((values) => Float64Array.from(rows, (row) => values[row]));
  const gap = (x[x.length - 1] - x[0]) / SMOOTHED_POINTS;
  const knots = [x[0]];
  for (let i = 1; i < x.length; i++) {
    const lastKnot = knots[knots.length - 1];
    if (x[i] > lastKnot && !(x[i + 1] <= lastKnot + gap)) knots.push(x[i]);
  }
  let robustness = x.map(() => 1);
  for (let step = 0; ; step++) {
    const heights = knots.map((at) => localLine(x, y, robustness, at));
    if (step === robustSteps || knots.length < 2) return { x: knots, y: heights };
    let left = 0;
    const misses = x.map((at, i) => {
      while (at > knots[left + 1]) left++;
      return Math.abs(y[i] - interpolate(heights, left + (at - knots[left]) / (knots[left + 1] - knots[left])));
    });
    const cutoff = 6 * median(misses);
    if (!(cutoff > 0)) return { x: knots, y: heights };
    robustness = misses.map((miss) => (miss < cutoff ? (1 - (miss / cutoff) ** 2) ** 2 : 0));
  }
}
