import type { Chunk } from "../design/model-frame";
import { TildefitError } from "../errors";
import { differentiate } from "../expr/differentiate";
import { namesIn } from "../expr/substitute";
import { logTailsOf, stepOf } from "../families/distribution";
import { expansionOf } from "../families/expansion";
import type { Family } from "../families/family";
import { evaluateAt } from "./at-estimate";
import { deltaVariances } from "./delta-method";
import type { Fit } from "./fit";
import { fittedFormula, rowDistributions, type RowDistributions } from "./row-distributions";

/** A point between two ends, which finds the order of magnitude first and then the digits. */
function between(low: number, high: number): number {
  if (low < 0 && high > 0) return 0;
  if (high <= 0) return -between(-high, -low);
  if (high === Infinity) return low < 2 ? low + 1 : low * low;
  if (low === 0) return high * Math.min(high, 0.5);
  return high > 2 * low ? Math.sqrt(low) * Math.sqrt(high) : low + (high - low) / 2;
}

const wholeBetween = (low: number, high: number): number =>
  high === Infinity ? 2 * low + 2 : Math.floor((low + high) / 2);

/** So that rounding does not move a quantile off a step of the distribution function. */
const FUZZ = 1e-14;

/** The least value in each row at which the distribution function reaches p, by bisection in all the rows at once. */
function bisect({ length, steps, logTails }: RowDistributions, p: number): Float64Array {
  const [low, high] = [steps ? -1 : -Infinity, Infinity].map((end) => new Float64Array(length).fill(end));
  const [logP, logRest] = [Math.log(p), Math.log1p(-p)];
  const slack = steps ? FUZZ : 0;
  const isDefined = new Uint8Array(length);
  const scaled = (values: Float64Array): Float64Array =>
    steps ? values.map((count, row) => count / (1 / steps[row])) : values;
  for (;;) {
    const trial = low.map((from, row) => {
      const point = (steps ? wholeBetween : between)(from, high[row]);
      return point > from && point < high[row] ? point : NaN;
    });
    if (trial.every(Number.isNaN)) return scaled(high.map((value, row) => (isDefined[row] ? value : NaN)));
    const [lower, upper] = logTails(scaled(trial));
    for (let row = 0; row < length; row++) {
      if (Number.isNaN(trial[row])) continue;
      let reaches = p <= 0.5 ? lower[row] >= logP - slack : upper[row] <= logRest + slack;
      // Outside its support a user's formula may be negative, above 1, or undefined.
      if (Number.isNaN(lower[row])) reaches = Number.isNaN(upper[row]) && trial[row] > 0;
      else if (Number.isNaN(upper[row])) reaches = true;
      else isDefined[row] = 1;
      (reaches ? high : low)[row] = trial[row];
    }
  }
}

/** The p-quantile of each row's fitted distribution. */
export function quantilesAt(fit: Fit, chunk: Chunk, p: number): Float64Array {
  const formula = expansionOf(fit.family).quantile;
  if (!formula) return bisect(rowDistributions(fit, chunk), p);
  return evaluateAt(fit, [fittedFormula(fit)(formula)], chunk, { scalars: new Map([[".p", p]]) })[0];
}

/** The same rows with further inputs, or with others under these names. */
export function withInputs(fit: Fit, chunk: Chunk, given: Readonly<Record<string, Float64Array>>): [Fit, Chunk] {
  const added = Object.keys(given).map((input, j) => ({ name: input, slot: chunk.numbers.length + j }));
  const inputs = [...added, ...fit.frame.inputs.filter((input) => !given[input.name])];
  return [
    { ...fit, frame: { ...fit.frame, inputs } },
    { ...chunk, numbers: [...chunk.numbers, ...Object.values(given)] },
  ];
}

/** The standard errors of the p-quantiles. F(q) = p holds at any coefficients, so q moves by the change in F over its slope. */
export function quantileErrors(fit: Fit, chunk: Chunk, p: number, quantiles: Float64Array): Float64Array {
  const tails = logTailsOf(fit.family);
  if (!tails || stepOf(fit.family))
    throw new TildefitError(
      "unsupported",
      "A quantile of a discrete response moves in steps, and has no standard error.",
    );
  const tail = fittedFormula(fit)(tails[Number(p > 0.5)]);
  const [atQuantile, rows] = withInputs(fit, chunk, { y: quantiles });
  const [slopes] = evaluateAt(atQuantile, [differentiate(tail, "y")], rows);
  return deltaVariances(atQuantile, tail, rows).map((variance, row) => Math.sqrt(variance) / Math.abs(slopes[row]));
}

/** Whether the distribution of a row depends on its weight, as a precision or as a number of trials. */
export function dependsOnWeight({ cdf, support }: Family): boolean {
  const names = cdf && namesIn(cdf);
  return names ? ["weight", "trials", "dispersion"].some((input) => names.has(input)) : support.name === "proportion";
}
