import type { Context } from "../../context";
import type { Instrumented, TwoStages } from "../../estimate/absorbed/instruments";
import {
  inModelColumns,
  regression,
  sumOfSquares,
  type Regression,
  type Within,
} from "../../estimate/absorbed/regression";
import { cholesky, solveCholesky } from "../../linalg/cholesky";
import { blockOf, diagonalOf } from "../../linalg/curvature";
import { chiSquaredCdf, fCdf } from "../../numeric/distributions";
import { dot } from "../../optim/solver";
import type { Task } from "../../task";
import { regressionCovariance, type CovarianceRule, type WorkingCovariance } from "./covariance";

/** A test of an instrumental regression. It is an F test, or without `df2` a chi-squared test. */
export interface InstrumentTest {
  readonly test: "first-stage F" | "first-stage Wald" | "Wu-Hausman" | "Sargan";
  /** The endogenous column that a first stage is of. */
  readonly term?: string;
  readonly statistic: number;
  readonly df1: number;
  readonly df2?: number;
  readonly pValue: number;
}

/** The regression of an endogenous column on the instruments. */
export interface FirstStage {
  readonly term: string;
  readonly names: readonly string[];
  readonly estimates: readonly number[];
  readonly stdErrors: readonly number[];
  readonly df: number;
}

/** Wald's F test that the last `count` coefficients of a regression are zero. */
function* lastAreZero(
  within: Within,
  stage: Regression,
  count: number,
  rule: CovarianceRule,
  context: Context,
): Task<{ result: Omit<InstrumentTest, "test">; covariance: WorkingCovariance }> {
  const variance = (yield* sumOfSquares(within, stage.residual)) / (within.rows.count - 1);
  const covariance = yield* regressionCovariance(within, stage, variance, rule, context);
  const { matrix, dfResidual } = covariance;
  const tested = [...stage.at.keys()].slice(stage.at.length - count);
  const [estimates, factor] = [
    Float64Array.from(tested, (j) => stage.at[j]),
    cholesky(blockOf(matrix, tested), count, 1e-10),
  ];
  const statistic = factor.weak.length > 0 ? NaN : dot(estimates, solveCholesky(factor, estimates)) / count;
  const pValue = Number.isNaN(statistic) ? NaN : fCdf(statistic, count, dfResidual, true);
  return { result: { statistic, df1: count, df2: dfResidual, pValue }, covariance };
}

/**
 * Tests that the instruments are irrelevant, that the regressors are exogenous (Wu, 1973; Hausman, 1978), and that spare
 * instruments agree (Sargan, 1958). All take the errors as independent and alike, but for the first stage's Wald test,
 * which follows `rule`.
 */
export function* diagnose(
  within: Within,
  { instruments, names }: Instrumented,
  { firstStages, augmented, kept, residual }: TwoStages,
  { rule, effectCount, rss }: { readonly rule: CovarianceRule; readonly effectCount: number; readonly rss: number },
  context: Context,
): Task<{ tests: InstrumentTest[]; firstStages: FirstStage[] }> {
  const [tests, tables]: [InstrumentTest[], FirstStage[]] = [[], []];
  if (firstStages.length === 0) return { tests, firstStages: tables };
  const plain: CovarianceRule = { type: "iid", clusterings: [], effectCount, ssc: {} };
  const spare = firstStages[0].stage.kept.length - kept.length;
  for (const { column, stage } of firstStages) {
    const [term, excluded] = [names[column], spare + firstStages.length];
    tests.push({
      test: "first-stage F",
      term,
      ...(yield* lastAreZero(within, stage, excluded, plain, context)).result,
    });
    const { result, covariance } = yield* lastAreZero(within, stage, excluded, rule, context);
    tests.push({ test: "first-stage Wald", term, ...result });
    const variances = diagonalOf(inModelColumns(stage, covariance.matrix));
    // As in fixest, the instruments that are no regressors come before all but the intercept.
    const placeOf = (k: number): number =>
      names[stage.kept[k]] === "(Intercept)" ? 0 : kept.includes(stage.kept[k]) ? 2 : 1;
    const order = [...stage.kept.keys()].sort((a, b) => placeOf(a) - placeOf(b));
    tables.push({
      term,
      names: order.map((k) => names[stage.kept[k]]),
      estimates: order.map((k) => stage.coefficients[k]),
      stdErrors: order.map((k) => Math.sqrt(variances[k])),
      df: covariance.dfTests,
    });
  }
  const both = yield* regression(augmented, [...kept, ...firstStages.map((_, k) => within.columns.length + k)]);
  const { result } = yield* lastAreZero(within, both, both.kept.length - kept.length, plain, context);
  tests.push({ test: "Wu-Hausman", ...result });
  if (spare > 0) {
    const { explained } = yield* regression({ ...within, response: residual }, instruments);
    const statistic = (within.rows.count * explained) / rss;
    tests.push({ test: "Sargan", statistic, df1: spare, pValue: chiSquaredCdf(statistic, spare, true) });
  }
  return { tests, firstStages: tables };
}
