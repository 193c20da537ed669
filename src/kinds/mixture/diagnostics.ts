import { quiet } from "../../context";
import { checkConvergence } from "../../estimate/control";
import { warnOfLimits } from "../../estimate/infinite";
import { covarianceAt, covarianceFrom } from "../../estimate/newton";
import { explorePlateau, mayBePlateau } from "../../estimate/plateau";
import { template } from "../../expr/substitute";
import { predictorOf } from "../../families/family";
import type { Estimate } from "../../fitted/fit";
import { evaluateRows } from "../../likelihood/fused";
import { sums } from "../../likelihood/pass";
import { problemOf } from "../../likelihood/problem";
import { createRandom } from "../../numeric/random";
import { sumOf } from "../../numeric/sums";
import { name } from "../../parser/expr";
import type { Task } from "../../task";
import { orderOf, type ComponentSummary } from "./component-summary";
import { componentName } from "./family";
import { mixtureLoss, mixtureTerms } from "./losses";
import type { Observations } from "./observations";
import { isCutShort, type FinalRun, type MixtureControl } from "./refine";
import { reordered, variablesOf, type MixturePoint, type Structure } from "./structure";

/** Tells of a component that adds nothing: it has no rows, or the density of its neighbour. */
function* spareComponent(
  { rows }: Observations,
  point: MixturePoint,
  summaries: readonly ComponentSummary[],
): Task<string | undefined> {
  const idle = summaries.findIndex((own) => own.size < 1e-3);
  if (idle >= 0) return `${componentName(idle)} has no rows`;
  const { components, posteriors } = mixtureTerms(point.structure.family);
  const differences = components.slice(1).map(({ logDensity: b }, j) => {
    const bindings = { a: components[j].logDensity, b, share: posteriors[j], other: posteriors[j + 1] };
    return template("weigh(share + other, abs(a - b))", bindings);
  });
  const totals = yield* sums(rows, differences, variablesOf(point));
  const twin = totals.findIndex((total, j) => total < 2e-3 * (summaries[j].size + summaries[j + 1].size));
  return twin < 0 ? undefined : `${componentName(twin + 1)} is the same as ${componentName(twin)}`;
}

/** Patterns of covariates are counted in this many rows. */
const COUNTED_ROWS = 200_000;

/**
 * A count of successes in m trials has m free probabilities. So the rows determine no more parameters than the sum,
 * over the distinct patterns of covariates, of the most trials that each has (Teicher 1963; Follmann and Lambert 1991).
 */
function* mostParameters({ rows }: Observations, { family, columns }: Structure): Task<number> {
  if (family.support.name !== "proportion") return Infinity;
  const chunk = yield* rows.sample(COUNTED_ROWS);
  // At generic coefficients, rows with different covariates have different linear predictors.
  const random = createRandom(1);
  const predictors = [columns.formula, columns.odds].map(({ basis, offset }, u) => {
    return { name: predictorOf(u).name, basis, offset, coefficients: basis.columns.map(random.uniform) };
  });
  const [trials, ...etas] = evaluateRows(
    [name("trials"), predictorOf(0), predictorOf(1)],
    { predictors },
    rows.frame,
    chunk,
  );
  const patterns = new Map<string, number>();
  trials.forEach((count, row) => {
    const key = `${etas[0][row]} ${etas[1][row]}`;
    patterns.set(key, Math.max(count, patterns.get(key) ?? 0));
  });
  return sumOf(Float64Array.from(patterns.values()));
}

/**
 * The estimate at the end of a run, with its components in order and the inverse of its observed information. It warns
 * of a maximum that needs fewer components or lies at infinity, and refuses a place that is no maximum.
 */
export function* estimateFrom(
  whole: Observations,
  end: FinalRun,
  control: MixtureControl,
): Task<Estimate & Pick<Structure, "family">> {
  const { context } = whole;
  const order = orderOf(end.components);
  const point = reordered(end, order);
  const { family, predictors } = point.structure;
  const { at } = point;
  const problem = problemOf(whole.rows, mixtureLoss(family), predictors);
  const hessian = (point === end && end.hessian) || ((yield* problem.evaluate(at, 2)).hessian as Float64Array);
  const origin = { predictors, at: reordered(end.origin, order).at };
  const isDoubtful = mayBePlateau({ value: end.value, hessian }, yield* problem.evaluate(origin.at, 2));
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
      point,
      order.map((j) => end.components[j]),
    );
    const unidentified = (reason: string): typeof estimate & Pick<Estimate, "covariance"> => {
      context.warn("mixture", `${reason}, and there are no standard errors.`);
      return { ...estimate, converged: true, covariance: hessian.map(() => NaN) };
    };
    if (spare) return unidentified(`${spare}: fewer than ${order.length} components fit as well`);
    const most = yield* mostParameters(whole, point.structure);
    if (most < at.length) {
      return unidentified(
        `The mixture is not identified: these trials determine ${most} parameters at most, not ${at.length}`,
      );
    }
    const limit = yield* explorePlateau(problem, family, origin, { predictors, at }, quiet(context));
    if (limit?.limiting) {
      const isRidge = limit.predictors.every(({ separation }) => separation?.limits.every(Number.isNaN) ?? true);
      if (isRidge) return unidentified("The mixture is not identified: other values of its parameters fit as well");
      warnOfLimits(limit.predictors, context);
      const covariance = covarianceAt(limit, limit.hessian, context);
      return {
        ...estimate,
        predictors: limit.predictors,
        workingCoefficients: limit.at,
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
