import type { Chunk } from "../design/model-frame";
import { computeColumns } from "../expr/machine";
import { compile } from "../expr/program";
import { namesIn, substitute, template } from "../expr/substitute";
import { logTailsOf, noDistribution, stepOf } from "../families/distribution";
import { perFamily, type Family } from "../families/family";
import { LinkScale } from "../families/link-scale";
import { logLikelihoodOf } from "../families/loss";
import { memoized } from "../memo";
import { name, number, type Expr } from "../parser/expr";
import { evaluateAt } from "./at-estimate";
import type { Fit } from "./fit";

/** log P(Y ≤ y) and log P(Y > y) in each row. */
export type TailValues = readonly [lower: Float64Array, upper: Float64Array];

/** The fitted distribution of the response in each of some rows. */
export interface RowDistributions {
  readonly length: number;
  /** The distance between the values of a discrete response. */
  readonly steps?: Float64Array;
  /** At a value for each row. A row whose value is NaN costs little. */
  logTails(y: Float64Array): TailValues;
}

/** A discrete family needs no distribution function, since its probabilities can be added up. */
export const hasDistribution = (family: Family): boolean =>
  family.cdf !== undefined || (family.logDensity !== undefined && stepOf(family) !== undefined);

/** An expression of a fit's family in its linear predictors, and at its estimate of any dispersion. */
export const fittedFormula = memoized(({ family, dispersion }: Fit) =>
  memoized((expr: Expr): Expr => {
    // A GLM's weight divides its dispersion, whether or not its density says so.
    const own = template(namesIn(expr).has("weight") ? "dispersion" : "dispersion / weight", { dispersion });
    return substitute(new LinkScale(family.parameters).rewrite(expr), new Map([["dispersion", own]]));
  }),
);

type Inputs = Map<string, Float64Array | number>;

/** All that these expressions read but `y`, so that they can be computed at many values of it. */
function inputsAt(fit: Fit, exprs: readonly Expr[], chunk: Chunk): Map<string, Float64Array> {
  const names = compile(exprs).inputs.filter((input) => input !== "y");
  const columns = evaluateAt(fit, names.map(name), chunk);
  return new Map(names.map((input, j) => [input, columns[j]]));
}

export function rowDistributions(fit: Fit, chunk: Chunk): RowDistributions {
  const [{ family }, { length }] = [fit, chunk];
  const [step, tails] = [stepOf(family), logTailsOf(family)];
  const steps = step && evaluateAt(fit, [step], chunk)[0];
  if (!tails) return { length, steps, logTails: summedTails(fit, chunk, steps as Float64Array) };
  const exprs = tails.map(fittedFormula(fit));
  const inputs: Inputs = inputsAt(fit, exprs, chunk);
  const logTails = (y: Float64Array): TailValues => {
    const [lower, upper] = computeColumns(exprs, inputs.set("y", y), length);
    return [lower, upper];
  };
  return { length, steps, logTails };
}

/** The most probabilities that are added up for one row. */
const MOST_TERMS = 1e7;
/** One minus a sum of probabilities has too few digits below this. */
const SMALL_TAIL = 1e-6;

const logProbabilityOf = perFamily((family: Family): Expr[] => {
  const once = family.support.name === "proportion" ? name("trials") : number(1);
  return [substitute(logLikelihoodOf(family) as Expr, new Map([["weight", once]]))];
});

function logSum(terms: Float64Array, start = -Infinity): number {
  const top = terms.reduce((most, term) => Math.max(most, term), start);
  if (top === -Infinity) return top;
  return top + Math.log(terms.reduce((sum, term) => sum + Math.exp(term - top), Math.exp(start - top)));
}

/** The tails of a discrete family that has only its density. */
function summedTails(fit: Fit, chunk: Chunk, steps: Float64Array): RowDistributions["logTails"] {
  const { family } = fit;
  const exprs = logProbabilityOf(family);
  const columns = [...inputsAt(fit, exprs, chunk)];

  function tailsOf(row: number, y: number): [number, number] {
    const last = family.support.name === "proportion" ? Math.round(1 / steps[row]) : Infinity;
    const count = Math.floor(y / steps[row] + 1e-7);
    if (count < 0 || count >= last) return count < 0 ? [-Infinity, 0] : [0, -Infinity];
    const inputs: Inputs = new Map(columns.map(([input, values]) => [input, values[row]]));
    const logProbabilities = (from: number, to: number): Float64Array => {
      if (to > MOST_TERMS) throw noDistribution(family, `Counts above ${MOST_TERMS} need`);
      const values = Float64Array.from({ length: to - from + 1 }, (_, k) => (from + k) / (last < Infinity ? last : 1));
      return computeColumns(exprs, inputs.set("y", values), values.length)[0];
    };
    const lower = Math.min(0, logSum(logProbabilities(0, count)));
    if (!(-lower < SMALL_TAIL)) return [lower, Math.log(-Math.expm1(lower))];
    let upper = -Infinity;
    for (let from = count + 1, before = NaN; from <= last && upper !== before; from = 2 * from + 17) {
      before = upper;
      upper = logSum(logProbabilities(from, Math.min(last, 2 * from + 16)), upper);
      if (Number.isNaN(upper)) break;
    }
    return [lower, upper];
  }

  return (y) => {
    const [lower, upper] = [y.slice(), y.slice()];
    for (let row = 0; row < y.length; row++)
      if (!Number.isNaN(y[row] + steps[row])) [lower[row], upper[row]] = tailsOf(row, y[row]);
    return [lower, upper];
  };
}
