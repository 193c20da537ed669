import { twoSidedP } from "../numeric/distributions";
import { variancesOf } from "./coefficients";
import type { Fit } from "./fit";
import { testDf } from "./predict";

/** A coefficient and its Wald test. What does not exist, as for an aliased column, is NaN. */
export interface TidyRow {
  readonly term: string;
  readonly estimate: number;
  readonly stdError: number;
  readonly statistic: number;
  readonly pValue: number;
}

/** The test of each coefficient against zero, by default with the model's own variances. */
export function coefficientTests(fit: Fit, variances?: readonly number[]): TidyRow[] {
  const { names, values } = fit.coefficients;
  const squares = variances ?? variancesOf(fit, fit.covariance).map((variance) => variance * fit.dispersion);
  const df = testDf(fit);
  return names.map((term, j) => {
    const stdError = Math.sqrt(squares[j]);
    const statistic = values[j] / stdError;
    return { term, estimate: values[j], stdError, statistic, pValue: twoSidedP(statistic, df) };
  });
}
