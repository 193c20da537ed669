import type { Context } from "../context";
import { TildefitError } from "../errors";
import { negative, ONE, times, ZERO } from "../expr/algebra";
import { template } from "../expr/substitute";
import { observedLoss } from "../families/loss";
import { informativeRows } from "../fitted/at-estimate";
import { covarianceOf, listOf, variancesOf } from "../fitted/coefficients";
import { checkCapable } from "../fitted/conventions";
import type { Fit } from "../fitted/fit";
import { lastWeightOf, previousOf } from "../fitted/last-weights";
import type { Rows, RowVariables } from "../likelihood/pass";
import { problemOf, type Columns } from "../likelihood/problem";
import { sumOfProducts } from "../numeric/sums";
import type { Expr } from "../parser/expr";
import type { LabelledMatrix } from "../results";
import type { Task } from "../task";
import { checkGlm, isGlmFit, warnIfExact } from "./fitted-model";
import { influenceVariables, leverageOf } from "./influence";
import { scoringOf } from "./score-test";
import { labelledCovariance } from "./wald";

export const robustTypes = ["HC3", "HC0", "HC1", "HC2", "HC4", "HC4m", "const"] as const;
export type RobustType = (typeof robustTypes)[number];

/** The power of 1 - leverage that divides a squared score (MacKinnon and White, 1985; Cribari-Neto, 2004, 2011). */
const POWERS = {
  HC0: "0",
  HC1: "0",
  HC2: "1",
  HC3: "2",
  HC4: "pmin(4, hat / mean)",
  HC4m: "pmin(1, hat / mean) + pmin(1.5, hat / mean)",
};

/** A row's score in each of its linear predictors, and the variables that those read beside the predictors. */
export function scoresOf(fit: Fit): { scores: Expr[]; variables: RowVariables } {
  checkCapable(fit, "sandwich", "A robust covariance");
  if (!isGlmFit(fit)) return { scores: observedLoss(fit.family).gradient.map(negative), variables: {} };
  return { scores: [scoringOf(fit.family)[0]], variables: { predictors: [previousOf(fit)] } };
}

/** Σ product(j, k) xⱼ xₖ' over the rows, for every pair of linear predictors, as one matrix; and Σ `value`. */
function* outerProducts(
  rows: Rows,
  columns: readonly Columns[],
  product: (j: number, k: number) => Expr,
  { at, variables, value = ZERO }: { at: Float64Array; variables?: RowVariables; value?: Expr },
): Task<{ matrix: Float64Array; total: number }> {
  const products = columns.map((_, j) => columns.slice(0, j + 1).map((_, k) => product(j, k)));
  const loss = { value, gradient: columns.map(() => ZERO), hessian: products };
  const { value: total, hessian } = yield* problemOf(rows, loss, columns, variables).evaluate(at, 2);
  return { matrix: hessian as Float64Array, total };
}

/** A covariance on both sides of `meat`. A parameter that has none, being at a bound, counts as fixed. */
export function sandwiched(covariance: Float64Array, meat: Float64Array): Float64Array {
  const size = Math.sqrt(meat.length);
  const bread = covariance.map((entry) => entry || 0);
  const product = covariance.slice();
  // Both are symmetric, so every sum runs along rows.
  for (let i = 0; i < size; i++) {
    const row = new Float64Array(size).map((_, j) => sumOfProducts(bread, i * size, meat, j * size, size));
    for (let j = 0; j <= i; j++) {
      if (!Number.isNaN(product[i * size + j]))
        product[i * size + j] = product[j * size + i] = sumOfProducts(row, 0, bread, j * size, size);
    }
  }
  return product;
}

/** Σ ss' over the rows, for the score s of each. */
export function* scoreProducts(fit: Fit, rows: Rows): Task<Float64Array> {
  const { scores, variables } = scoresOf(fit);
  const product = (j: number, k: number): Expr => times(scores[j], scores[k]);
  return (yield* outerProducts(rows, fit.predictors, product, { at: fit.workingCoefficients, variables })).matrix;
}

/** The fit with the sandwich as its own covariance. */
export function withSandwich<F extends Fit>(fit: F, meat: Float64Array): F {
  const covariance = sandwiched(fit.covariance, meat);
  const [robust, naive] = [covariance, fit.covariance].map((matrix) => variancesOf(fit, matrix));
  const lost = fit.coefficients.names.filter((_, j) => robust[j] <= 1e-11 * naive[j]);
  if (lost.length === 0) return { ...fit, covariance, naiveCovariance: fit.covariance };
  throw new TildefitError("bad-data", `There is no robust error of ${listOf(lost)}: ${CANCELLED}.`);
}

const CANCELLED = "the scores are 0 in every row or cluster that bears on the estimate";

/** Rows or clusters that the model fits exactly. Their residuals are 0 whatever their variance is. */
export interface Unchecked {
  /** Their part of X'WX. */
  readonly information: Float64Array;
  readonly cause: string;
}

/**
 * The sandwich as users see it. A coefficient has no robust variance if part of its own comes from what is unchecked,
 * or if its scores cancel, so that nothing but rounding is left.
 */
export function robustMatrix(
  fit: Fit,
  meat: Float64Array,
  unchecked: Unchecked | undefined,
  context: Context,
): LabelledMatrix {
  warnIfExact([fit], context);
  const { names } = fit.coefficients;
  const bread = fit.naiveCovariance ?? fit.covariance;
  const [covariance, own] = [covarianceOf(fit, sandwiched(bread, meat)), variancesOf(fit, bread)];
  if (fit.dispersion === 0) return labelledCovariance(fit, covariance.fill(NaN));
  const remove = (isLost: (j: number) => boolean, cause: string): void => {
    const lost = [...names.keys()].filter(isLost);
    for (const j of lost) {
      for (const k of names.keys()) covariance[j * names.length + k] = covariance[k * names.length + j] = NaN;
    }
    if (lost.length > 0)
      context.warn("inference", `There is no robust error or test of ${listOf(lost.map((j) => names[j]))}: ${cause}.`);
  };
  if (unchecked?.information.some(Boolean)) {
    const parts = variancesOf(fit, sandwiched(bread, unchecked.information));
    remove((j) => parts[j] > 1e-6 * own[j], `the estimate rests on ${unchecked.cause}`);
  }
  remove((j) => Math.abs(covariance[j * (names.length + 1)]) <= 1e-11 * own[j] * fit.dispersion, CANCELLED);
  return labelledCovariance(fit, covariance);
}

/** The covariance that holds whatever the variance of each row is. It takes one pass, or two if a leverage is 1. */
export function* robustCovariance(fit: Fit, all: Rows, type: RobustType, context: Context): Task<LabelledMatrix> {
  const rows = informativeRows(fit, all);
  const { scores, variables } = scoresOf(fit);
  const { predictors, workingCoefficients: at, nobs, rank, dfResidual } = fit;
  const scaled = (matrix: Float64Array, factor: number): Float64Array => matrix.map((entry) => entry * factor);
  const correction = type === "HC1" ? nobs / dfResidual : 1;
  if (!isGlmFit(fit) && (type === "HC0" || type === "HC1"))
    return robustMatrix(fit, scaled(yield* scoreProducts(fit, rows), correction), undefined, context);
  const glm = checkGlm(fit, `Type "${type}"`);
  const [score] = scores;
  if (type === "const") {
    const value = times(score, score);
    const { matrix, total } = yield* outerProducts(rows, predictors, () => ONE, { at, variables, value });
    return robustMatrix(fit, scaled(matrix, total / dfResidual), undefined, context);
  }
  const parts = { score, hat: leverageOf(glm.family), mean: rank / nobs, last: lastWeightOf(glm.family) };
  const [square, value, weight] = [
    `ifelse(hat == 1, 0, score^2 / (1 - hat)^(${POWERS[type]}))`,
    "hat == 1",
    "ifelse(hat == 1, last, 0)",
  ].map((text) => template(text, parts));
  const sum = (product: Expr): ReturnType<typeof outerProducts> =>
    outerProducts(rows, predictors, () => product, { at, variables: influenceVariables(glm), value });
  const { matrix, total } = yield* sum(square);
  const cause = "a row of leverage 1, such as the one row of a level";
  const unchecked = total > 0 ? { information: (yield* sum(weight)).matrix, cause } : undefined;
  return robustMatrix(fit, scaled(matrix, correction), unchecked, context);
}
