import type { Context } from "../../context";
import { cholesky, solveCholesky } from "../../linalg/cholesky";
import type { Solution } from "../../optim/solve";
import { dot } from "../../optim/solver";
import type { LinearPredictor } from "../../fitted/fit";
import { covarianceFrom } from "../../estimate/maximum";

/**
 * The inverse of the observed information, where the maximum is smooth. A parameter at a bound has no standard error,
 * and the others' are those with it held there.
 */
export function boundedCovariance(
  solution: Solution,
  predictors: readonly LinearPredictor[],
  { lower, upper }: { readonly lower: Float64Array; readonly upper: Float64Array },
  tolerance = 0,
  context: Context,
): Float64Array {
  const { at, value, converged } = solution;
  const [gradient, hessian] = [solution.gradient!, solution.hessian!];
  const size = at.length;
  const isAt = (bounds: Float64Array, k: number): boolean => {
    return at[k] === bounds[k] || Math.abs(at[k] - bounds[k]) * Math.sqrt(hessian[k * size + k] || NaN) < 1e-8;
  };
  const free = [...at.keys()].filter((k) => !isAt(lower, k) && !isAt(upper, k));
  for (const k of at.keys()) {
    if (free.includes(k) || lower[k] === upper[k]) continue;
    const bound = isAt(lower, k) ? `lower bound, ${lower[k]}` : `upper bound, ${upper[k]}`;
    context.warn(
      "boundary",
      `The estimate of ${predictors[k].names[0]} is at its ${bound}, so it has no standard error.`,
    );
  }

  const covariance = new Float64Array(size * size).fill(NaN);
  const information = Float64Array.from(free.flatMap((i) => free.map((j) => hessian[i * size + j])));
  const slopes = Float64Array.from(free, (k) => gradient[k]);
  const factor = cholesky(information, free.length);
  const unexplained = free.some((k, i) => Math.abs(slopes[i]) > 0 && !(hessian[k * size + k] > 0))
    ? Infinity
    : dot(slopes, solveCholesky(factor, slopes));
  if (converged && !(unexplained <= Math.max(1e-9, 100 * tolerance) * (Math.abs(value) + 1e3))) {
    context.warn(
      "not-estimable",
      "The maximum is at a kink or an edge of the likelihood, so there are no standard errors.",
    );
    return covariance;
  }
  const inverse = covarianceFrom(
    information,
    free.map((k) => predictors[k]),
    context,
  );
  free.forEach((i, a) => free.forEach((j, b) => (covariance[i * size + j] = inverse[a * free.length + b])));
  return covariance;
}
