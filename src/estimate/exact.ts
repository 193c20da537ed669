import { differentiate } from "../expr/differentiate";
import { template } from "../expr/substitute";
import { isGlmFamily, perFamily, predictorOf, type Family, type GlmFamily } from "../families/family";
import { meanOf } from "../families/loss";
import { glmTerms } from "../families/scoring";
import { informativeRows, variablesAt } from "../fitted/at-estimate";
import type { Estimate } from "../fitted/fit";
import { lastWeightOf, previousOf } from "../fitted/last-weights";
import type { Rows } from "../likelihood/pass";
import { diagonalOf } from "../linalg/curvature";
import { sumOf, sumOfProducts } from "../numeric/sums";
import type { Task } from "../task";

export const EXACT_FIT = "The fit is exact but for rounding, so there is no variance to base tests or intervals on.";

/** The square of the relative error that rounding leaves in a residual. */
const ROUNDING = 1e-29;

/** A row's part in the last least-squares problem of IRLS, and the square of the size of what was rounded in it. */
const termsOf = perFamily((family: GlmFamily) => {
  const [eta, mean] = [predictorOf(0), meanOf(family)];
  const [last, residual] = [lastWeightOf(family), glmTerms(family).residuals.working];
  const parts = { eta, mean, last, residual, slope: differentiate(mean, eta.name) };
  return ["residual^2", "residual", "eta^2 + (mean / slope)^2"].map((text) => template(`weigh(last, ${text})`, parts));
});

/**
 * Whether a family that estimates its dispersion has no residuals but those of rounding. IRLS stops a little short of
 * such a fit, so what counts is the sum of squares that one more step would leave. Most fits need no pass to tell.
 */
export function* isExactFit(found: Estimate, family: Family, rows: Rows): Task<boolean> {
  if (!family.estimatesDispersion || !isGlmFamily(family) || rows.count <= found.rank) return false;
  const { workingCoefficients: coefficients, covariance } = found;
  // The inverse's diagonal tells each column's sum of squares, and so the size of the terms that cancel in eta.
  const squares = diagonalOf(covariance).map((variance) => 1 / variance || 0);
  const cancelled = squares.reduce((sum, square, k) => sum + square * coefficients[k] ** 2, 0);
  if ((found.deviance as number) > 1e-8 * (cancelled + sumOf(squares))) return false;

  const [square, score, size] = termsOf(family);
  const [[residual], gradient, [rounded]] = yield* informativeRows(found, rows).total({
    ...variablesAt(found, { predictors: [previousOf(found)] }),
    totals: [{ of: square }, { of: score, left: found.predictors[0].basis }, { of: size }],
  });
  const step = gradient.map((_, k) => sumOfProducts(covariance, k * gradient.length, gradient, 0, gradient.length));
  const explained = sumOfProducts(step, 0, gradient, 0, gradient.length);
  return residual - explained <= ROUNDING * (rounded + cancelled) + 1e-6 * residual;
}
