import { quiet } from "../../context";
import { template } from "../../expr/substitute";
import { componentName } from "../../families/mixture";
import { mixtureLoss, mixtureTerms } from "../../families/mixture-terms";
import { sums } from "../../likelihood/pass";
import { problemOf } from "../../likelihood/problem";
import type { Task } from "../../task";
import { checkConvergence } from "../../estimate/control";
import type { Estimate } from "../../fitted/fit";
import { explorePlateau, inverseWithout, mayBePlateau, warnOfLimits } from "../../estimate/infinite";
import { covarianceFrom } from "../../estimate/maximum";
import { orderOf, type Census } from "./census";
import type { Ground } from "./climb";
import { isCutShort, type Finished, type MixtureControl } from "./finish";
import { reordered, variablesOf, type Placed, type Shape } from "./shape";

/** Tells of a component that adds nothing: it has no rows, or the density of its neighbour. */
function* spareComponent({ rows }: Ground, placed: Placed, census: readonly Census[]): Task<string | undefined> {
  const idle = census.findIndex((own) => own.rows < 1e-3);
  if (idle >= 0) return `${componentName(idle)} has no rows`;
  const { components, posteriors } = mixtureTerms(placed.shape.family);
  const differences = components.slice(1).map(({ logDensity: b }, j) => {
    const bindings = { a: components[j].logDensity, b, share: posteriors[j], other: posteriors[j + 1] };
    return template("weigh(share + other, abs(a - b))", bindings);
  });
  const totals = yield* sums(rows, differences, variablesOf(placed));
  const twin = totals.findIndex((total, j) => total < 2e-3 * (census[j].rows + census[j + 1].rows));
  return twin < 0 ? undefined : `${componentName(twin + 1)} is the same as ${componentName(twin)}`;
}

/**
 * The estimate at the end of a run, with its components in order and the inverse of its observed information. It warns
 * of a maximum that needs fewer components or lies at infinity, and refuses a place that is no maximum.
 */
export function* verdictOn(
  whole: Ground,
  end: Finished,
  control: MixtureControl,
): Task<Estimate & Pick<Shape, "family">> {
  const { context } = whole;
  const order = orderOf(end.census);
  const placed = reordered(end, order);
  const { family, predictors } = placed.shape;
  const { at } = placed;
  const problem = problemOf(whole.rows, mixtureLoss(family), predictors);
  const hessian = (placed === end && end.hessian) || ((yield* problem.evaluate(at, 2)).hessian as Float64Array);
  const isDoubtful = mayBePlateau(hessian, at.length);
  // Rounding can hide the turn from the solver, as when the response is far from zero, but the curvature shows it.
  const converged = end.converged || (end.reason === "flat" && !isDoubtful);
  const { iterations, history } = end;
  const estimate = {
    family,
    predictors,
    workingCoefficients: at,
    rank: at.length,
    method: control.method,
    iterations,
    converged,
    history,
  };

  if (end.score > end.value) {
    const cause = "A very narrow component rests on a few rows that lie close together, perhaps by chance.";
    context.warn("mixture", `${cause} Look for outliers, or share the scale.`);
  }
  if (!isCutShort(end, control) && (!converged || isDoubtful)) {
    const spare = yield* spareComponent(
      whole,
      placed,
      order.map((j) => end.census[j]),
    );
    if (spare) {
      context.warn(
        "mixture",
        `${spare}: fewer than ${order.length} components fit as well, and there are no standard errors.`,
      );
      return { ...estimate, converged: true, covariance: hessian.map(() => NaN) };
    }
    const limit = yield* explorePlateau(
      problem,
      family,
      { predictors, workingCoefficients: reordered(end.origin, order).at },
      at,
      quiet(context),
    );
    if (limit && limit.lost.length > 0) {
      warnOfLimits(limit.predictors, context);
      const covariance = inverseWithout(limit.hessian, at.length, limit.lost);
      return {
        ...estimate,
        predictors: limit.predictors,
        workingCoefficients: limit.workingCoefficients,
        converged: true,
        covariance,
      };
    }
    if (end.reason === "flat") {
      context.warn(
        "boundary",
        "The likelihood is highest where a parameter is infinite, so some estimates are arbitrary.",
      );
      return { ...estimate, converged: true, covariance: covarianceFrom(hessian, predictors, context) };
    }
  }
  checkConvergence(estimate, end.reason, { maxIterations: control.maxIterations }, context);
  return { ...estimate, covariance: covarianceFrom(hessian, predictors, context) };
}
