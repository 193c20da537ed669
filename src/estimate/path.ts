import type { Context } from "../context";
import type { Design } from "../design/model-frame";
import { TildefitError } from "../errors";
import { isGlmFamily, type Family } from "../families/family";
import { sparse, type Combination } from "../likelihood/layout";
import { moveTo, type ElasticNet, type Point } from "../optim/coordinate-descent";
import { ProximalNewton } from "../optim/proximal-newton";
import type { Task } from "../task";
import { pathProblem, type PathModel, type PathProblem } from "./path-problem";

/** The penalty of a path, and where it runs. A list has an entry for each column of the design. */
export interface PathControl {
  readonly alpha: number;
  /** In falling order. The default is a geometric sequence from the least λ at which no column is in the model. */
  readonly lambda?: readonly number[];
  readonly nlambda: number;
  readonly lambdaMinRatio?: number;
  /** 0 for the intercept. */
  readonly penaltyFactors: readonly number[];
  readonly lower: readonly number[];
  readonly upper: readonly number[];
  readonly standardize: boolean;
  /** The ridge part is divided by the standard deviation of the response. */
  readonly scalesRidge: boolean;
  readonly dfmax: number;
  readonly thresh?: number;
}

/** Why a path has fewer values of λ than were asked for. */
export const pathEndings = ["saturated", "levelled", "dfmax", "no-convergence"] as const;

/** The minimum for one λ. */
export interface Solution {
  readonly lambda: number;
  /** Those that are not zero, of the design's columns and then of the family's constants on the scale of their links. */
  readonly coefficients: Combination;
  /** For a family without one, minus twice the log-likelihood. */
  readonly deviance: number;
  readonly devRatio: number;
}

/** Penalised fits for falling values of λ. */
export interface Path {
  readonly solutions: readonly Solution[];
  readonly nullDeviance: number;
  /** From here up, every penalised coefficient is zero. It is infinite if the path does not show where. */
  readonly lambdaMax: number;
  readonly ending?: (typeof pathEndings)[number];
}

/** No λ makes a ridge's coefficients zero, so its path starts where that of this `alpha` would. */
const LEAST_ALPHA = 1e-3;
const MOST_ITERATIONS = 100;
/** A constant such as theta may have no finite estimate. Under a link it stays within this much of its start. */
const CONSTANT_RANGE = 12;

/** The penalty at λ = 1, for the standardised coefficients and a loss that is a sum over the rows. */
function unitPenalty(
  { scales, start, weight }: PathProblem,
  { parameters }: Family,
  control: PathControl,
  ridgeDivisor: number,
): ElasticNet {
  const [lasso, ridge, lower, upper] = [0, 0, -Infinity, Infinity].map((x) => new Float64Array(start.length).fill(x));
  for (let j = 0; j < scales.length; j++) {
    lower[j] = scales[j] && control.lower[j] * scales[j];
    upper[j] = scales[j] && control.upper[j] * scales[j];
    if (lower[j] === upper[j]) continue;
    const unit = control.standardize ? 1 : 1 / scales[j];
    lasso[j] = weight * control.penaltyFactors[j] * unit;
    ridge[j] = (lasso[j] * unit) / ridgeDivisor;
  }
  parameters.slice(1).forEach(({ link }, k) => {
    const j = scales.length + k;
    if (link.name !== "identity") [lower[j], upper[j]] = [start[j] - CONSTANT_RANGE, start[j] + CONSTANT_RANGE];
  });
  return { lasso, ridge, lower, upper };
}

function warnOfLimits(
  solutions: readonly Solution[],
  { design, family }: PathModel,
  net: ElasticNet,
  context: Context,
): void {
  family.parameters.slice(1).forEach(({ name }, k) => {
    const j = design.columns.length + k;
    const count = solutions.filter(({ coefficients: { indices, weights } }) =>
      [net.lower[j], net.upper[j]].includes(weights[indices.indexOf(j)]),
    ).length;
    if (count === 0) return;
    const where = `At ${count} of the ${solutions.length} values of lambda, ${name} runs to the end of its range`;
    context.warn("boundary", `${where}, and is held just short of it.`);
  });
}

/** The penalty with these coefficients held at zero. */
function holding(net: ElasticNet, isHeld: (j: number) => boolean): ElasticNet {
  const [lower, upper] = [net.lower.slice(), net.upper.slice()];
  for (let j = 0; j < lower.length; j++) if (isHeld(j)) lower[j] = upper[j] = 0;
  return { lasso: net.lasso, ridge: net.ridge, lower, upper };
}

function setMultiple(product: Float64Array, vector: Float64Array, factor: number): void {
  for (let j = 0; j < vector.length; j++) product[j] = vector[j] * factor;
}

function unstandardised(
  { centres, scales }: PathProblem,
  { indices, weights }: Combination,
  hasIntercept: boolean,
): Combination {
  const slopes: number[] = [];
  let intercept = 0;
  for (let i = 0; i < indices.length; i++) {
    const j = indices[i];
    slopes.push(weights[i] / (scales[j] ?? 1));
    intercept += j > 0 ? -(centres[j] ?? 0) * slopes[i] : slopes[i];
  }
  if (!hasIntercept) return { indices, weights: slopes };
  const first = Number(indices[0] === 0);
  return { indices: [0].concat(indices.slice(first)), weights: [intercept].concat(slopes.slice(first)) };
}

/** How many of a design's columns, the intercept aside, are in a solution. */
export const degreesOfFreedom = ({ coefficients }: Pick<Solution, "coefficients">, { columns }: Design): number =>
  coefficients.indices.filter((j) => columns[j]?.term > 0).length;

/**
 * glmnet's rules for ending a path of its own choosing, once smaller penalties explain little more. Where the signs of
 * coefficients are given, a path may be level and then rise again.
 */
function endingOf(solutions: readonly Solution[], family: Family, hasSigns: boolean): Path["ending"] {
  if (solutions.length < 5) return undefined;
  const ratio = (back: number): number => solutions[solutions.length - 1 - back].devRatio;
  if (ratio(0) > 0.999) return "saturated";
  const hasLevelled =
    family.name === "poisson"
      ? ratio(0) - ratio(4) < 1e-4 * ratio(0)
      : ratio(0) - ratio(1) < 1e-5 * (family.name === "gaussian" ? ratio(0) : 1);
  return hasLevelled && !hasSigns ? "levelled" : undefined;
}

/** Between changes of the active set the lasso's path is nearly straight. A coefficient stops at zero or at its bound. */
function extrapolate(point: Point, now: Combination, before: Combination, share: number, net: ElasticNet): void {
  let i = 0;
  for (const j of now.indices) {
    while (before.indices[i] < j) i++;
    const next = point.at[j] + share * (point.at[j] - (before.indices[i] === j ? before.weights[i] : 0));
    moveTo(point, j, next * point.at[j] > 0 ? Math.min(net.upper[j], Math.max(net.lower[j], next)) : 0);
  }
}

function notConverged(lambda: number): string {
  const cause =
    "A coefficient with little or no penalty may be infinite, or the fit may lie on the edge of the family's range.";
  return `The penalised fit did not converge at lambda = ${Number(lambda.toPrecision(4))}. ${cause}`;
}

/** A solver at the model with no terms. */
function* atNullModel(model: PathModel, problem: PathProblem, thresh: number): Task<ProximalNewton> {
  const { family, hasIntercept } = model;
  const point = yield* problem.expandable.expand(problem.start, false);
  if (!Number.isFinite(point.value) && !hasIntercept) {
    const message = `With no intercept, a path starts from a linear predictor of 0, which the ${family.name} family with the ${family.parameters[0].link.name} link does not allow.`;
    throw new TildefitError("bad-argument", message);
  }
  const size = isGlmFamily(family) ? 2 * point.value : problem.weight;
  // The deviance of a constant is rounding, of about the curvature times the square of eta's last digit.
  const lastDigit = Math.max(1e-14 * Math.abs(problem.start[0]), problem.expandable.isQuadratic ? 0 : 1e-8);
  if (!(size > problem.curvature * lastDigit ** 2))
    throw new TildefitError("bad-response", "The response is constant, so a penalised fit has nothing to explain.");
  return new ProximalNewton(problem.expandable, point, {
    sweep: size * (problem.expandable.isQuadratic ? thresh : Math.max(thresh / 100, 1e-22)),
    step: size * Math.max(thresh, 1e-16),
    diagonal: problem.curvature,
    iterations: MOST_ITERATIONS,
  });
}

/**
 * Minimises -logLik / n + λ Σ f (α |β| + (1 - α) β² / 2) for each λ in turn (Friedman, Hastie and Tibshirani, 2010). A GLM
 * has half its deviance for -logLik, and n is the sum of the weights.
 */
export function* fitPath(
  model: PathModel,
  control: PathControl,
  context: Context,
): Task<Path & { iterations: number }> {
  const { rows, design, family, hasIntercept } = model;
  const { alpha } = control;
  const problem = yield* pathProblem(model, context);
  const solver = yield* atNullModel(model, problem, control.thresh ?? problem.thresh);
  const unit = unitPenalty(
    problem,
    family,
    control,
    control.scalesRidge ? Math.sqrt((2 * solver.point.value) / problem.weight) : 1,
  );
  const { lasso, ridge, lower, upper } = unit;
  function* valueWithout(isHeld: (j: number) => boolean): Task<number> {
    if (yield* solver.minimise(holding(unit, isHeld))) return solver.point.value;
    throw new TildefitError(
      "no-convergence",
      "The columns with no penalty have no finite estimates. Give them a penalty.factor above 0.",
    );
  }
  const nullDeviance = 2 * (yield* valueWithout((j) => design.columns[j]?.term > 0));
  yield* valueWithout((j) => lasso[j] > 0);

  let [lambdas, lambdaMax] = [control.lambda, Infinity];
  if (!lambdas) {
    const gradient = solver.point.quadratic.gradient(new Float64Array(lasso.length));
    const largest = gradient.reduce(
      (most, entry, j) => (lasso[j] > 0 ? Math.max(most, Math.abs(entry) / lasso[j]) : most),
      0,
    );
    if (largest === 0)
      throw new TildefitError("bad-data", "No penalised column varies with the response, so there is no path.");
    const { nlambda, lambdaMinRatio = rows.count < design.columns.length - Number(design.intercept) ? 1e-2 : 1e-4 } =
      control;
    const first = largest / Math.max(alpha, LEAST_ALPHA);
    lambdas = Array.from({ length: nlambda }, (_, k) => first * lambdaMinRatio ** (k && k / (nlambda - 1)));
  }

  const hasSigns = lower.some((bound, j) => (bound === 0) !== (upper[j] === 0));
  const [net, screen] = [{ lasso: lasso.slice(), ridge: ridge.slice(), lower, upper }, lasso.slice()];
  const solutions: Solution[] = [];
  let ending: Path["ending"];
  /** The last two minima, on the standardised columns. */
  let [before, now] = [sparse(solver.point.at), sparse(solver.point.at)];
  for (let k = 0; k < lambdas.length && !ending; k++) {
    const [lambda, last] = [lambdas[k], lambdas[k - 1] ?? lambdas[k]];
    setMultiple(net.lasso, lasso, lambda * alpha);
    setMultiple(net.ridge, ridge, lambda * (1 - alpha));
    // The strong rule (Tibshirani et al., 2012): a derivative seldom changes faster than its threshold does.
    setMultiple(screen, lasso, alpha * Math.max(2 * lambda - last, lambda / 2));
    const share = k > 1 ? (last - lambda) / (lambdas[k - 2] - last) : NaN;
    if (share <= 1.5) extrapolate(solver.point, now, before, share, net);
    if (!(yield* solver.minimise(net, screen))) {
      if (k === 0) throw new TildefitError("no-convergence", notConverged(lambda));
      context.warn("no-convergence", `${notConverged(lambda)} The path ends before it.`);
      ending = "no-convergence";
      break;
    }
    const { at, value } = solver.point;
    const deviance = isGlmFamily(family) ? Math.max(0, 2 * value) : 2 * value;
    // Without a deviance it is the R² of Cox and Snell, which for normal errors is the same.
    const devRatio = isGlmFamily(family)
      ? 1 - deviance / nullDeviance
      : -Math.expm1((deviance - nullDeviance) / problem.weight);
    [before, now] = [now, sparse(at)];
    solutions.push({ lambda, coefficients: unstandardised(problem, now, hasIntercept), deviance, devRatio });
    if (now.indices.every((j) => lasso[j] === 0)) lambdaMax = lambda;
    if (k === lambdas.length - 1) break;
    if (now.indices.length > control.dfmax && degreesOfFreedom(solutions[k], design) > control.dfmax) ending = "dfmax";
    else if (!control.lambda) ending = endingOf(solutions, family, hasSigns);
  }
  warnOfLimits(solutions, model, unit, context);
  problem.expandable.release?.();
  return { solutions, nullDeviance, lambdaMax, ending, iterations: solver.iterations };
}
