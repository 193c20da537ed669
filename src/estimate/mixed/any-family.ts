import { quiet, type Context } from "../../context";
import { TildefitError } from "../../errors";
import { template } from "../../expr/substitute";
import type { Family } from "../../families/family";
import { observedLoss } from "../../families/loss";
import { informativeRows } from "../../fitted/at-estimate";
import type { Coordinates } from "../../fitted/coefficients";
import type { Estimate } from "../../fitted/fit";
import type { Rows } from "../../likelihood/pass";
import { predictorsAt, problemOf } from "../../likelihood/problem";
import { blockOf, DenseCurvature, diagonalOf } from "../../linalg/curvature";
import type { Problem } from "../../optim/problem";
import type { Task } from "../../task";
import { checkConvergence, isCutShort, type Control } from "../control";
import { warnOfLimits } from "../infinite";
import { maximiseFrom } from "../newton";
import { boxAround, holding } from "../plateau";
import type { Run } from "../run";
import type { Training } from "../training";
import { concatenated, Laplace, type Marginal } from "./laplace";
import { Quadrature } from "./quadrature";
import { randomDesignOf } from "./random-design";
import { checkIdentified, marginalProblem, searchVariances, type MarginalMinimum, type MixedModel } from "./search";
import {
  checkResidualVariance,
  CovarianceParameters,
  fittedTermsOf,
  unidentified,
  warnOfSingular,
  withEffects,
} from "./variances";

/** The likelihood of a family, in the coordinates of `plain`, which settles the rank and the rows that are separated. */
export function* mixedModelOf(
  training: Training,
  family: Family,
  plain: Coordinates,
  nodes: number,
  context: Context,
): Task<MixedModel<Marginal>> {
  const { predictors, workingCoefficients: coefficients } = plain;
  const sides = [...predictors.keys()].filter((k) => !predictors[k].natural);
  const design = yield* randomDesignOf(training, sides, context);
  if (nodes > 1 && design.columns.length > 1) {
    throw new TildefitError("unsupported", "nAGQ above 1 needs one random term of one column, such as (1 | g).");
  }
  const model = [design, informativeRows(plain, design.rows), family, predictors] as const;
  const integral = nodes > 1 ? new Quadrature(nodes, ...model) : new Laplace(...model);
  const { scores, information } = yield* integral.totalsAt(coefficients, [], new Float64Array(design.size));
  const covariances = new CovarianceParameters(design, information);
  const { hessian } = yield* problemOf(model[1], integral.loss, predictors).evaluate(coefficients, 2);
  const [count, theta] = [coefficients.length, covariances.start(scores)];
  const spreads = predictors.flatMap(({ basis }, k) => basis.kept.map(() => 1 + covariances.varianceRatio(theta, k)));
  return {
    design,
    covariances,
    predictors,
    start: concatenated([coefficients, theta]),
    // What moves a typical row's predictor by its standard deviation. Without information there is no such scale.
    units: diagonalOf(hessian!).map((own, j) =>
      Math.sqrt((spreads[j] * training.rows.count) / Math.max(Math.abs(own), 1e-6 * Number(own < 1e-12))),
    ),
    ...boxAround({ predictors, at: coefficients }, family),
    *evaluate(at) {
      const found = yield* integral.evaluate(at.subarray(0, count), covariances.lambda(at.subarray(count)));
      return { ...found, gradient: found.gradient && covariances.gradient(found.gradient) };
    },
  };
}

/** Refuses what Laplace's approximation cannot do. */
export function checkIntegrable(family: Family, { firth, method = "irls" }: Control): void {
  const refusal = !family.logDensity
    ? `need a likelihood, which the ${family.name} family lacks. For overdispersed counts use glmer.nb, or a random effect for each row`
    : (firth || (method !== "irls" && method !== "bfgs")) && `cannot be fitted with ${firth ? "firth" : "that method"}`;
  if (refusal) throw new TildefitError("unsupported", `Random effects ${refusal}.`);
}

/** Adds the random effects of the formula to an estimate that was made without them. */
export function* estimateMixed(
  training: Training,
  family: Family,
  plain: Estimate,
  control: Control,
  context: Context,
): Task<Estimate> {
  const model = yield* mixedModelOf(training, family, { ...plain, family }, control.nodes ?? 1, context);
  const { design, covariances } = model;
  if (family.name === "gaussian") checkResidualVariance(design);
  const minimum = yield* searchVariances(model, design, model.start, control, context);
  if (minimum.reason === "bad-start" || !Number.isFinite(minimum.state.value))
    throw new TildefitError("no-convergence", "No mode of the random effects was found. Try other starting values.");

  const count = plain.workingCoefficients.length;
  const theta = minimum.at.subarray(count);
  const run = yield* verified(model, family, plain, minimum, control, context);
  const at = concatenated([run.at, theta]);
  const { value, u, inverse } = run.at === minimum.at ? minimum.state : yield* model.evaluate(at);
  const lambda = covariances.lambda(theta);
  const terms = fittedTermsOf(design, lambda, inverse, 1);
  // The standard errors allow for θ. Infinite coefficients are held where they are.
  const scales = holding(run.limiting?.singular ?? [], diagonalOf(minimum.hessian).map(Math.abs));
  const curvature = DenseCurvature.of(minimum.hessian, { scales });
  const estimate = {
    ...plain,
    predictors: withEffects(run.predictors, design, design.transform(lambda, u)),
    workingCoefficients: run.at.slice(0, count),
    covariance: curvature.inverseBlock([...Array(count).keys()]),
    deviance: undefined,
    curvatureAt: undefined,
    method: "bfgs",
    iterations: minimum.iterations,
    converged: run.converged,
    history: minimum.history,
    random: { terms, logLik: -value, df: plain.rank + covariances.size, nodes: control.nodes ?? 1 },
  };
  if (value > 1 && (yield* isSeparated(design.rows, { ...estimate, family }))) {
    const largest = theta.reduce((best, x, i) => (Math.abs(x) > Math.abs(theta[best]) ? i : best), 0);
    throw unidentified(covariances.termOf(largest), "the groups separate the outcomes, so it has no upper limit");
  }
  if (!isCutShort(minimum, control))
    checkIdentified(model, { ...minimum, hessian: withHeld(minimum.hessian, run.limiting?.singular) });
  checkConvergence({ ...estimate, family }, run.reason, control, context);
  warnOfLimits(run.predictors, context);
  warnOfSingular(terms, context);
  return estimate;
}

/**
 * Whether every row's outcome has a probability over 0.9 given the effects, as when each group is all 0 or all 1.
 * Laplace's approximation then has a maximum, at a huge variance, that the likelihood lacks.
 */
function* isSeparated(rows: Rows, fit: Coordinates): Task<boolean> {
  const isDoubtful = template("abs(loss) > 0.1 * pmin(weight, 1)", { loss: observedLoss(fit.family).value });
  const predictors = predictorsAt(fit.predictors, fit.workingCoefficients);
  const [[count]] = yield* informativeRows(fit, rows).total({ totals: [{ of: isDoubtful }], predictors });
  return count === 0;
}

/** A Hessian in which some parameters have rows of the identity. */
function withHeld(hessian: Float64Array, held: readonly number[] = []): Float64Array {
  const size = Math.sqrt(hessian.length);
  return hessian.map((entry, k) =>
    held.includes(k % size) || held.includes(Math.floor(k / size)) ? Number(k % (size + 1) === 0) : entry,
  );
}

type Verified = Pick<Run, "predictors" | "at" | "converged" | "reason" | "limiting">;

/** Where information on a coefficient has gone, the common driver tells an infinite estimate from a finite one. */
function* verified(
  model: MixedModel<Marginal>,
  family: Family,
  plain: Estimate,
  minimum: MarginalMinimum<Marginal>,
  control: Control,
  context: Context,
): Task<Verified> {
  const { predictors, workingCoefficients } = plain;
  const own = [...workingCoefficients.keys()];
  const { pivots } = DenseCurvature.of(blockOf(minimum.hessian, own));
  const isInside = (k: number): boolean => minimum.at[k] > model.lower![k] + 1 && minimum.at[k] < model.upper![k] - 1;
  const isSound = own.every((k) => pivots[k] > 1e-4 / Math.max(1, model.units[k] ** 2) && isInside(k));
  if (isSound || isCutShort(minimum, control)) return { ...minimum, predictors };

  const theta = minimum.at.subarray(own.length);
  const whole = marginalProblem(
    model,
    [...theta.keys()].map((i) => own.length + i),
  );
  const problem: Problem = {
    order: 2,
    *evaluate(at, order) {
      const { value, gradient, hessian } = yield* whole.evaluate(concatenated([at, theta]), order);
      return { value, gradient: gradient?.slice(0, own.length), hessian: hessian && blockOf(hessian, own) };
    },
  };
  const [near, origin] = [minimum.at.slice(0, own.length), workingCoefficients].map((at) => ({ predictors, at }));
  return yield* maximiseFrom(model.design.rows, family, problem, near, origin, {}, quiet(context));
}
