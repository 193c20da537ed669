import type { Context } from "../context";
import { previousOf } from "../fitted/last-weights";
import { negative, ONE, times, ZERO } from "../expr/algebra";
import { template } from "../expr/substitute";
import { observedLoss } from "../families/loss";
import { informativeRows } from "../fitted/at-estimate";
import { checkCapable } from "../fitted/conventions";
import type { Fit } from "../fitted/fit";
import type { Rows, RowVariables } from "../likelihood/pass";
import { problemOf, type Columns } from "../likelihood/problem";
import { sumOfProducts } from "../numeric/sums";
import type { Expr } from "../parser/expr";
import type { Task } from "../task";
import { influenceVariables, leverageOf } from "./influence";
import { scoringOf } from "./score-test";
import { checkGlm, isGlmFit } from "./fitted-model";

export const robustTypes = ["HC3", "HC0", "HC1", "HC2", "HC4", "HC4m", "const"] as const;
export type RobustType = (typeof robustTypes)[number];

/** The power of 1 - leverage that divides a squared score (MacKinnon and White, 1985; Cribari-Neto, 2004, 2011). */
const POWERS = { HC2: "1", HC3: "2", HC4: "pmin(4, hat / mean)", HC4m: "pmin(1, hat / mean) + pmin(1.5, hat / mean)" };

/** A row's score in each of its linear predictors, and the variables that those read beside the predictors. */
export function scoresOf(fit: Fit): { scores: Expr[]; variables: RowVariables } {
  checkCapable(fit, "sandwich", "A robust covariance");
  if (!isGlmFit(fit)) return { scores: observedLoss(fit.family).gradient.map(negative), variables: {} };
  return { scores: [scoringOf(fit.family)[0]], variables: { predictors: [previousOf(fit)] } };
}

/** Σ product(j, k) xⱼ xₖ' over the rows, for every pair of linear predictors, as one matrix; and Σ `value`. */
export function* outerProducts(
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

/** The fit's own covariance on both sides of `meat`. A parameter that has none, being at a bound, counts as fixed. */
export function sandwiched({ covariance, workingCoefficients }: Fit, meat: Float64Array): Float64Array {
  const size = workingCoefficients.length;
  const bread = covariance.map((entry) => entry || 0);
  const product = covariance.slice();
  // Both are symmetric, so every sum runs along rows.
  for (let i = 0; i < size; i++) {
    const row = workingCoefficients.map((_, j) => sumOfProducts(bread, i * size, meat, j * size, size));
    for (let j = 0; j <= i; j++) {
      if (!Number.isNaN(product[i * size + j]))
        product[i * size + j] = product[j * size + i] = sumOfProducts(row, 0, bread, j * size, size);
    }
  }
  return product;
}

/** The covariance of the working coefficients that holds whatever the variance of each row is. It takes one pass. */
export function* robustCovariance(fit: Fit, all: Rows, type: RobustType, context: Context): Task<Float64Array> {
  const rows = informativeRows(fit, all);
  const { scores, variables } = scoresOf(fit);
  const { predictors, workingCoefficients: at, nobs, rank, dfResidual } = fit;
  if (type === "HC0" || type === "HC1") {
    const { matrix } = yield* outerProducts(rows, predictors, (j, k) => times(scores[j], scores[k]), { at, variables });
    return sandwiched(fit, type === "HC0" ? matrix : matrix.map((entry) => (entry * nobs) / dfResidual));
  }
  if (type === "const") {
    checkGlm(fit, 'Type "const"');
    const value = times(scores[0], scores[0]);
    const { matrix, total } = yield* outerProducts(rows, predictors, () => ONE, { at, variables, value });
    return sandwiched(
      fit,
      matrix.map((entry) => (entry * total) / dfResidual),
    );
  }
  const glm = checkGlm(fit, `Type "${type}" uses leverages, and so`);
  const hat = leverageOf(glm.family);
  const square = template(`score^2 / (1 - hat)^(${POWERS[type]})`, { score: scores[0], hat, mean: rank / nobs });
  const value = template("hat == 1", { hat });
  const { matrix, total } = yield* outerProducts(rows, predictors, () => square, {
    at,
    variables: influenceVariables(glm),
    value,
  });
  if (total === 0) return sandwiched(fit, matrix);
  context.warn(
    "inference",
    `Type "${type}" is undefined, since the leverage is 1 in ${total} of the rows. Use "HC0" or "HC1".`,
  );
  return matrix.map(() => NaN);
}
