import type { Context } from "../../context";
import { covarianceFrom } from "../../estimate/newton";
import type { Run } from "../../estimate/run";
import { startsOf } from "../../likelihood/problem";
import { blockOf, DenseCurvature, diagonalOf } from "../../linalg/curvature";
import { dot } from "../../optim/solver";

/** The name of each working coefficient. */
const keptNames = (predictors: Run["predictors"]): string[] =>
  predictors.flatMap(({ basis, names }) => basis.kept.map((j) => names[j]));

/**
 * The inverse of the observed information, or of the `expected`, where the maximum is smooth. A parameter at a bound has no standard error,
 * and the others' are those with it held there.
 */
export function boundedCovariance(
  { predictors, at, value, converged, ...derivatives }: Run,
  { lower, upper }: { readonly lower: Float64Array; readonly upper: Float64Array },
  tolerance = 0,
  context: Context,
  expected?: Float64Array,
): Float64Array {
  const { gradient, hessian } = derivatives as Required<Run>;
  const diagonal = diagonalOf(hessian);
  const names = keptNames(predictors);
  const isAt = (bounds: Float64Array, k: number): boolean =>
    at[k] === bounds[k] || Math.abs(at[k] - bounds[k]) * Math.sqrt(diagonal[k] || NaN) < 1e-8;
  const free = [...at.keys()].filter((k) => !isAt(lower, k) && !isAt(upper, k));
  for (const k of at.keys()) {
    if (free.includes(k) || lower[k] === upper[k]) continue;
    const bound = isAt(lower, k) ? `lower bound, ${lower[k]}` : `upper bound, ${upper[k]}`;
    context.warn("boundary", `The estimate of ${names[k]} is at its ${bound}, so it has no standard error.`);
  }

  const covariance = hessian.map(() => NaN);
  const information = blockOf(hessian, free);
  const score = Float64Array.from(free, (k) => gradient[k]);
  const hasCorner = free.some((k) => Math.abs(gradient[k]) > 0 && !(diagonal[k] > 0));
  const decrement = hasCorner ? Infinity : dot(score, DenseCurvature.of(information).solve(score));
  if (converged && !(decrement <= Math.max(1e-9, 100 * tolerance) * (Math.abs(value) + 1e3))) {
    context.warn(
      "not-estimable",
      "The maximum is at a kink or an edge of the likelihood, so there are no standard errors.",
    );
    return covariance;
  }
  const starts = startsOf(predictors);
  const inverse = covarianceFrom(
    expected ? blockOf(expected, free) : information,
    predictors.filter((_, k) => free.includes(starts[k])),
    context,
  );
  free.forEach((i, a) => free.forEach((j, b) => (covariance[i * at.length + j] = inverse[a * free.length + b])));
  return covariance;
}
