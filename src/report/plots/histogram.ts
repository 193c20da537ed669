import { countSteps } from "../../deadline";
import { TildefitError } from "../../errors";
import type { Spans } from "./figure";
import { finiteValues, interquartileRange, standardDeviation } from "./sample";
import { finiteRange } from "./thinning";

/** Counts of values between breaks. */
export interface Histogram {
  readonly breaks: number[];
  readonly counts: number[];
  /** Heights at which the bars have an area of 1. */
  readonly density: number[];
}

/** The rules that choose a number of bins. */
export const binRules = ["sturges", "scott", "fd"] as const;

/** The breaks themselves, about how many bins to make, or a rule for that number. */
export type Breaks = readonly number[] | number | (typeof binRules)[number];

/** More bars than this are thinner than a tenth of a pixel. */
const MOST_BINS = 10_000;

/** Multiples of 1, 2 or 5 times a power of ten that cover a range in about `intervals` steps, as R chooses them. */
export function roundBreaks(least: number, greatest: number, intervals: number): number[] {
  const wanted = (greatest - least) / intervals || Math.abs(least) || 1;
  const power = 10 ** Math.floor(Math.log10(wanted));
  const unit = power * (wanted / power > 7 ? 10 : wanted / power > 2.8 ? 5 : wanted / power > 1.4 ? 2 : 1);
  const last = Math.ceil(greatest / unit - 1e-10);
  const first = Math.min(Math.floor(least / unit + 1e-10), last - 1);
  return Array.from({ length: last - first + 1 }, (_, i) => Number(((first + i) * unit).toPrecision(15)));
}

function chooseBreaks(values: Float64Array, breaks: Breaks): number[] {
  const bins = typeof breaks === "object" ? breaks.length - 1 : typeof breaks === "number" ? breaks : 1;
  if (!(bins >= 1 && bins <= MOST_BINS)) {
    throw new TildefitError("bad-argument", `breaks must make from 1 to ${MOST_BINS} bins, not ${bins}.`);
  }
  if (typeof breaks === "object") {
    const sorted = [...new Set(breaks)].sort((a, b) => a - b);
    if (sorted.length === breaks.length && sorted.every(Number.isFinite)) return sorted;
    throw new TildefitError("bad-argument", "breaks must be finite and different from each other.");
  }
  const [least, greatest] = finiteRange(values);
  if (typeof breaks === "number") return roundBreaks(least, greatest, Math.floor(breaks));
  const spread =
    breaks === "sturges" ? 0 : breaks === "scott" ? 3.5 * standardDeviation(values) : 2 * interquartileRange(values);
  const count = spread > 0 ? ((greatest - least) * Math.cbrt(values.length)) / spread : Math.log2(values.length) + 1;
  return roundBreaks(least, greatest, Math.min(Math.ceil(count), MOST_BINS));
}

/** Bins the finite values as R's `hist` does: each bin holds its right end, unless `right` is false. */
export function histogram(sample: ArrayLike<number>, rule: Breaks = "sturges", right = true): Histogram {
  const values = finiteValues(sample, 1, "A histogram");
  const breaks = chooseBreaks(values, rule);
  const counts = Array<number>(breaks.length - 1).fill(0);
  const widths = counts.map((_, bin) => breaks[bin + 1] - breaks[bin]);
  // A value that misses a break by rounding alone, as 0.1 + 0.2 misses 0.3, is on it.
  const slack = 1e-7 * finiteRange(widths)[0];
  for (const value of values) {
    if (value < breaks[0] - slack || value > breaks[counts.length] + slack) {
      throw new TildefitError("bad-argument", `breaks must span the data, but ${value} lies outside them.`);
    }
    countSteps();
    const shifted = right ? value - slack : value + slack;
    let low = 0;
    for (let high = counts.length - 1; low < high;) {
      const middle = (low + high + 1) >> 1;
      if (shifted > breaks[middle]) low = middle;
      else high = middle - 1;
    }
    counts[low]++;
  }
  return { breaks, counts, density: counts.map((count, bin) => count / (values.length * widths[bin])) };
}

/** Bars of the given heights between the breaks. */
export function histogramBars(breaks: readonly number[], heights: readonly number[]): Spans {
  return { kind: "bars", x1: breaks.slice(0, -1), x2: breaks.slice(1), y1: heights.map(() => 0), y2: heights };
}
