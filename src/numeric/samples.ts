// Means and spreads of samples, and leaving out their missing values.
import { sumOf, sumOfProducts } from "./sums";

/** The second pass removes the rounding of the first. */
export function meanOf(values: Float64Array): number {
  const rough = sumOf(values) / values.length;
  let excess = 0;
  for (let row = 0; row < values.length; row++) excess += values[row] - rough;
  return Number.isFinite(excess) ? rough + (excess / values.length || 0) : rough;
}

export function centred(values: Float64Array): Float64Array {
  const mean = meanOf(values);
  const deviations = new Float64Array(values.length);
  for (let row = 0; row < values.length; row++) deviations[row] = values[row] - mean;
  return deviations;
}

/** Σ a b */
export const crossed = (a: Float64Array, b = a): number => sumOfProducts(a, 0, b, 0, a.length);

export const varianceOf = (values: Float64Array): number => crossed(centred(values)) / (values.length - 1);

/** A sum is quicker than a search, and is a number unless a value is missing or infinities cancel. */
export const hasMissing = (values: Float64Array): boolean => Number.isNaN(sumOf(values)) && values.includes(NaN);

/** The rows of `values` in which `screen` is not missing. */
function screened(values: Float64Array, screen: Float64Array): Float64Array {
  const kept = new Float64Array(values.length);
  let count = 0;
  for (let row = 0; row < values.length; row++) if (!Number.isNaN(screen[row])) kept[count++] = values[row];
  return kept.subarray(0, count);
}

/** The values that are not missing: the same array, if none is. */
export const present = (values: Float64Array): Float64Array => (hasMissing(values) ? screened(values, values) : values);

/** Columns without the rows in which any is missing: the same ones, if none is. */
export function completeCases(columns: readonly Float64Array[]): readonly Float64Array[] {
  const gappy = columns.filter(hasMissing);
  if (gappy.length === 0) return columns;
  const screen = new Float64Array(gappy[0].length);
  for (const values of gappy)
    for (let row = 0; row < values.length; row++) if (Number.isNaN(values[row])) screen[row] = NaN;
  return columns.map((values) => screened(values, screen));
}
