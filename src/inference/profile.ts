import type { Context } from "../context";
import { isGlmFamily } from "../families/family";
import { observedLoss } from "../families/loss";
import { glmTerms } from "../families/scoring";
import { informativeRows } from "../fitted/at-estimate";
import { coefficientsOf, jacobianOf } from "../fitted/coefficients";
import type { Fit } from "../fitted/fit";
import { basisOf } from "../likelihood/basis";
import { combine, sandwich, weightedSum, type Combination } from "../likelihood/layout";
import { problemOf } from "../likelihood/problem";
import { withOffset } from "../likelihood/rewritten";
import type { Evaluation, Problem } from "../optim/problem";
import { solve } from "../optim/solve";
import { subtract } from "../optim/solver";
import type { Task } from "../task";
import { testDispersion } from "./fitted-model";
import { columnOf } from "./model-terms";
import { narrowed, refit, submodelOf, type RefitContext } from "./refit";

/** A coefficient held at `value`, and the signed root of the rise in scaled deviance that this costs. */
export interface ProfilePoint {
  readonly value: number;
  readonly z: number;
}

/** The likelihood along one coefficient, with all the others at their best. */
export interface Profiler {
  /** The root of the rise at a position, and Infinity outside the model's range. */
  rootAt(position: number): Task<number>;
  /** The coefficient at a position. */
  valueAt(position: number): number;
}

/** Half the deviance, or minus the log-likelihood. */
export function lossProblem({ fit, rows }: RefitContext): Problem {
  const loss = isGlmFamily(fit.family) ? glmTerms(fit.family).observed : observedLoss(fit.family);
  return problemOf(informativeRows(fit, rows), loss, fit.predictors);
}

/** `problem` in the directions `free`, from `origin`. */
function restricted(problem: Problem, origin: Float64Array, free: readonly Combination[]): Problem {
  return {
    order: 2,
    *evaluate(amounts, order) {
      const at = combine(free, amounts, origin.length).map((move, k) => origin[k] + move);
      const { value, gradient, hessian } = yield* problem.evaluate(at, order);
      return {
        value,
        gradient: gradient && Float64Array.from(free, (direction) => weightedSum(direction, gradient)),
        hessian: hessian && sandwich(free, hessian, origin.length, free),
      };
    },
  };
}

/** Newton's steps on a fixed curvature, which need no pass for a Hessian. Nothing if they do not close in fast. */
function* descend(
  problem: Problem,
  start: Float64Array,
  descentOf: (gradient: Float64Array) => Float64Array,
  precision: number,
): Task<{ at: Float64Array; value: number } | undefined> {
  for (let [at, lastGain] = [start, Infinity]; ;) {
    const { value, gradient = at } = yield* problem.evaluate(at, 1);
    const descent = descentOf(gradient);
    const gain = descent.reduce((sum, x, i) => sum + (x * gradient[i]) / 2, 0);
    if (!(gain < lastGain / 2 && Number.isFinite(value))) return at.length === 0 ? { at, value } : undefined;
    if (gain <= precision) return { at, value: value - gain };
    [at, lastGain] = [subtract(at, descent), gain];
  }
}

/**
 * What stands for a standard error in a parameter that is at a bound: about the distance over which the loss rises by
 * one half, by its slope or by its curvature. It is 0 for any other parameter.
 */
function unitAtBound({ workingCoefficients: at, bounds }: Fit, { gradient, hessian }: Evaluation, k: number): number {
  if (!bounds || !gradient || !hessian || bounds.lower[k] === bounds.upper[k]) return 0;
  const steepness = Math.max(2 * Math.abs(gradient[k]) || 0, Math.sqrt(hessian[k * (at.length + 1)]) || 0);
  const unit = steepness > 0 && steepness < Infinity ? 1 / steepness : 1;
  return Math.min(at[k] - bounds.lower[k], bounds.upper[k] - at[k]) <= 1e-8 * unit ? unit : 0;
}

/**
 * Profiles a finite coefficient; positions are standard errors from its estimate. `minimum` is the problem there.
 * Each search starts where the quadratic approximation puts the others, so on many rows it takes a step or none.
 */
export function profilerOf(
  fit: Fit,
  problem: Problem,
  minimum: Evaluation,
  index: number,
  context: Context,
): Profiler | undefined {
  const { workingCoefficients: estimate, covariance, dispersion, bounds } = fit;
  const slope = jacobianOf(fit)[index];
  if (!slope) return undefined;
  const along = estimate.map((_, k) => weightedSum(slope, covariance, k * estimate.length) || 0);
  const [[pivot], least] = [slope.indices, minimum.value];
  along[pivot] ||= unitAtBound(fit, minimum, pivot) ** 2;
  const variance = weightedSum(slope, along);
  if (!(variance * dispersion > 0)) return undefined;
  const pointAt = (position: number): Float64Array =>
    estimate.map((x, k) => x + position * along[k] * Math.sqrt(dispersion / variance));

  // One working coefficient follows the others, so that the profiled one stays where it is.
  const others = [...estimate.keys()].filter((k) => k !== pivot);
  const free = others.map((k): Combination => {
    const place = slope.indices.indexOf(k);
    return place < 0
      ? { indices: [k], weights: [1] }
      : { indices: [k, pivot], weights: [1, -slope.weights[place] / slope.weights[0]] };
  });
  const tolerance = (PRECISION * dispersion) / Math.max(Math.abs(least), dispersion);
  // The inverse curvature at the estimate, given the profiled coefficient.
  const descentOf = (gradient: Float64Array): Float64Array =>
    Float64Array.from(others, (j) =>
      others.reduce(
        (sum, k, i) => sum + (covariance[j * estimate.length + k] - (along[j] * along[k]) / variance) * gradient[i],
        0,
      ),
    );
  let last = { position: 0, amounts: new Float64Array(free.length) as Float64Array };
  return {
    valueAt: (position) => coefficientsOf({ ...fit, workingCoefficients: pointAt(position) }).values[index],
    *rootAt(position) {
      const origin = pointAt(position);
      if (bounds && (origin[pivot] < bounds.lower[pivot] || origin[pivot] > bounds.upper[pivot])) return Infinity;
      const [lower, upper] = [bounds?.lower, bounds?.upper].map(
        (ends) => ends && Float64Array.from(others, (k) => ends[k] - origin[k]),
      );
      const inner = restricted(problem, origin, free);
      // The profile leaves the quadratic's line as the square of the distance.
      const start = last.amounts.map((amount) => amount && amount * (position / last.position) ** 2);
      const near = yield* descend(inner, start, descentOf, PRECISION * dispersion);
      const isAllowed = near?.at.every((amount, i) => !lower || !upper || (amount >= lower[i] && amount <= upper[i]));
      const { value, at } = near && isAllowed ? near : yield* solve(inner, start, { lower, upper, tolerance }, context);
      if (!Number.isFinite(value)) return Infinity;
      last = { position, amounts: at };
      return Math.sqrt(Math.max(0, (2 * (value - least)) / dispersion));
    },
  };
}

/** The log-likelihood that a point of a profile may fall short by. */
const PRECISION = 1e-9;

/** Profiles a coefficient that separation sends to infinity, by whole refits. Positions are its values. */
export function* separatedProfiler(refits: RefitContext, index: number): Task<Profiler> {
  const { fit, rows } = refits;
  const { predictor, column } = columnOf(fit, index);
  const basis = basisOf(
    narrowed(fit.predictors[predictor].design, (_, j) => j === column),
    rows.frame,
  );
  const own = fit.predictors[predictor].design.columns[column];
  const least = (yield* submodelOf(refits, fit)).deviance;
  return {
    valueAt: (position) => position,
    *rootAt(position) {
      const held = withOffset(rows, { name: ".held", basis, coefficients: [position] }, predictor);
      const { deviance } = yield* refit(
        { ...refits, rows: held },
        (_, { name, term }, k) => k !== predictor || name !== own.name || term !== own.term,
      );
      return Math.sqrt(Math.max(0, (deviance - least) / testDispersion(fit)));
    },
  };
}
