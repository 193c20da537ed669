import type { Goodness } from "../estimate/goodness";
import { jacobianOf, variancesOf } from "../fitted/coefficients";
import type { Fit } from "../fitted/fit";
import { testDf } from "../fitted/predict";
import { isLinearMixed, satterthwaite } from "../fitted/random-effects";
import { fCdf, twoSidedP } from "../numeric/distributions";
import type { LabelledMatrix } from "../results";
import { testDispersion } from "./fitted-model";

/** A coefficient and its Wald test. What does not exist, as for an aliased column or an error of 0, is NaN. */
export interface TidyRow {
  readonly term: string;
  readonly estimate: number;
  readonly stdError: number;
  readonly statistic: number;
  /** In a linear mixed model: Satterthwaite's degrees of freedom. */
  readonly df?: number;
  readonly pValue: number;
  /** What the row is of, where a mixed model's `effects` are asked for. */
  readonly effect?: string;
  readonly group?: string | null;
  readonly level?: string | null;
  /** The ends of its confidence interval, if asked for. */
  readonly confLow?: number;
  readonly confHigh?: number;
}

/** The test of each coefficient against zero, by default with the model's own variances. */
export function coefficientTests(fit: Fit, variances?: readonly number[], df?: number): TidyRow[] {
  const own =
    df === undefined && isLinearMixed(fit) && jacobianOf(fit).map((row) => (row ? satterthwaite(fit, row) : NaN));
  const { names, values } = fit.coefficients;
  const squares = variances ?? variancesOf(fit, fit.covariance).map((variance) => variance * fit.dispersion);
  return names.map((term, j) => {
    const stdError = Math.sqrt(squares[j]);
    const statistic = stdError > 0 ? values[j] / stdError : NaN;
    const pValue = twoSidedP(statistic, own ? own[j] : (df ?? testDf(fit)));
    return { term, estimate: values[j], stdError, statistic, ...(own && { df: own[j] }), pValue };
  });
}

/** `coefficientTests` under the headings of R's summaries. */
export function coefficientTable(fit: Fit, variances?: readonly number[], df?: number): LabelledMatrix {
  const showsDf = df === undefined && isLinearMixed(fit);
  const letter = !showsDf && (df ?? testDf(fit)) === Infinity ? "z" : "t";
  const tests = coefficientTests(fit, variances, df);
  return {
    rows: tests.map(({ term }) => term),
    columns: ["Estimate", "Std. Error", ...(showsDf ? ["df"] : []), `${letter} value`, `Pr(>|${letter}|)`],
    values: tests.map((test) => [
      test.estimate,
      test.stdError,
      ...(showsDf ? [test.df!] : []),
      test.statistic,
      test.pValue,
    ]),
  };
}

/** How much a linear model explains, and the F test of all its terms on `df` degrees of freedom. */
export interface ExplainedVariance {
  readonly rSquared: number;
  readonly adjRSquared: number;
  readonly sigma: number;
  readonly statistic: number;
  readonly pValue: number;
  readonly df: number;
}

export function explainedVariance(fit: Fit, { nullDeviance, dfNull }: Goodness): ExplainedVariance {
  const { dfResidual, dispersion } = fit;
  const df = dfNull - dfResidual;
  const explained = df > 0 ? Math.max(0, nullDeviance - (fit.deviance as number)) : 0;
  const statistic = explained / df / testDispersion(fit);
  return {
    rSquared: df > 0 ? explained / nullDeviance : 0,
    adjRSquared: df > 0 ? 1 - dispersion / (nullDeviance / dfNull) : 0,
    sigma: Math.sqrt(dispersion),
    statistic,
    pValue: Number.isNaN(statistic) ? NaN : fCdf(statistic, df, dfResidual, true),
    df,
  };
}
