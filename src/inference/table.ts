import type { Context } from "../context";
import type { Fit } from "../fitted/fit";
import { chiSquaredCdf, fCdf } from "../numeric/distributions";
import type { LabelledMatrix } from "../results";

/** A column of a table of tests, under R's heading for it. NaN is a blank. */
export type TestColumn = readonly [heading: string, values: readonly number[]];

/** `"Chisq"` and `"LRT"` both mean the likelihood-ratio test, and `"Rao"` is the score test. */
export const testNames = ["Chisq", "LRT", "F", "Rao", "Cp", "none"] as const;
export type TestName = (typeof testNames)[number];

export function tableOf(rows: readonly string[] | undefined, columns: readonly TestColumn[]): LabelledMatrix {
  return {
    rows,
    columns: columns.map(([heading]) => heading),
    values: columns[0][1].map((_, i) => columns.map(([, values]) => values[i])),
  };
}

/** What each value gains on the one before it. */
export const rises = (values: readonly number[]): number[] => values.map((value, i) => value - values[i - 1]);
export const falls = (values: readonly number[]): number[] => values.map((value, i) => values[i - 1] - value);

/** The upper tail of each statistic on its degrees of freedom. A comparison on none has no test. */
export function chiSquaredTails(statistics: readonly number[], dfs: readonly number[]): number[] {
  return statistics.map((x, i) => (dfs[i] !== 0 && x >= 0 ? chiSquaredCdf(x, Math.abs(dfs[i]), true) : NaN));
}

/** The same for F, whose denominator has `dfError(row)` degrees of freedom. */
export function fTails(
  statistics: readonly number[],
  dfs: readonly number[],
  dfError: (row: number) => number,
): number[] {
  return statistics.map((f, i) => {
    const df = Math.abs(dfs[i]);
    if (!(df > 0 && f >= 0 && dfError(i) > 0)) return NaN;
    return dfError(i) === Infinity ? chiSquaredCdf(f * df, df, true) : fCdf(f, df, dfError(i), true);
  });
}

/** Each sum of squares per degree of freedom, over the dispersion. A dispersion of 0 gives no test. */
export function fRatios(
  sums: readonly number[],
  dfs: readonly number[],
  dispersion: (row: number) => number,
): number[] {
  return sums.map((sum, i) => (dfs[i] !== 0 && sum / dfs[i] >= 0 ? sum / dfs[i] / (dispersion(i) || NaN) : NaN));
}

export function warnOfFixedDispersion({ family }: Fit, context: Context): void {
  if (family.estimatesDispersion) return;
  context.warn("inference", `The ${family.name} family fixes the dispersion, so its test is "Chisq" rather than "F".`);
}
