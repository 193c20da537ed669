import { countSteps } from "../../deadline";
import { TildefitError } from "../../errors";
import { quantilesOf } from "../../expr/functions/quantile";

/** A copy of the finite values, of which `purpose` needs at least `needed`. */
export function finiteValues(sample: ArrayLike<number>, needed: number, purpose: string): Float64Array {
  const values = new Float64Array(sample.length);
  let count = 0;
  countSteps(sample.length);
  for (let i = 0; i < sample.length; i++) if (Number.isFinite(sample[i])) values[count++] = sample[i];
  if (count >= needed) return values.subarray(0, count);
  throw new TildefitError("bad-data", `${purpose} needs ${needed} or more finite values, and there are ${count}.`);
}

/** The lower quartile, the median and the upper quartile. */
export function quartiles(values: Float64Array): number[] {
  return quantilesOf(values.slice(), [0.25, 0.5, 0.75]);
}

export const median = (values: Float64Array): number => quartiles(values)[1];

export function interquartileRange(values: Float64Array): number {
  const [lower, , upper] = quartiles(values);
  return upper - lower;
}

export function standardDeviation(values: Float64Array): number {
  const mean = values.reduce((sum, value) => sum + value, 0) / values.length;
  return Math.sqrt(values.reduce((sum, value) => sum + (value - mean) ** 2, 0) / (values.length - 1));
}
