import { quiet, type Context } from "../../context";
import { mixedModelOf } from "../../estimate/mixed/any-family";
import { unprofiledModelOf } from "../../estimate/mixed/linear";
import { addMultiple } from "../../estimate/mixed/random-design";
import { boxOf, marginalProblem, searchVariances, type MixedModel } from "../../estimate/mixed/search";
import { covarianceIn, uncentred } from "../../estimate/mixed/variances";
import { coefficientsOf } from "../../fitted/coefficients";
import { sandwich, sparse } from "../../likelihood/layout";
import { DenseCurvature } from "../../linalg/curvature";
import { normalQuantile } from "../../numeric/special";
import { bfgsFromNear } from "../../optim/bfgs";
import { drive } from "../../optim/driver";
import type { Problem } from "../../optim/problem";
import type { Task } from "../../task";
import { withRows, type FittedModel } from "../fitted-model";
import { crossing } from "../intervals";
import { profiledVariancesOf, type VarianceParameter } from "./components";

/** A function of the likelihood's parameters, to be profiled. */
interface ProfiledQuantity {
  valueAt(at: Float64Array): number;
  readonly range: readonly [number, number];
  /** What is held in place of the value. A variance is smooth at zero, where its root is not. */
  held?(value: number): number;
}

function profiledVariance(model: MixedModel, { term, row, column }: VarianceParameter): ProfiledQuantity {
  const { design, covariances, units, sigmaAt = () => 1 } = model;
  if (!term) return { valueAt: sigmaAt, range: [0, Infinity] };
  const [c, d] = [term.firstColumn + row, term.firstColumn + column];
  const valueAt = (at: Float64Array): number => {
    const lambda = uncentred(design, covariances.lambda(at.subarray(units.length)), sigmaAt(at));
    const product = Math.sqrt(covarianceIn(lambda, c, c) * covarianceIn(lambda, d, d));
    return c === d ? Math.sqrt(product) : covarianceIn(lambda, c, d) / product;
  };
  return c === d ? { valueAt, range: [0, Infinity], held: (sd) => sd * Math.abs(sd) } : { valueAt, range: [-1, 1] };
}

/** How many times its own information pulls a quantity to its target. */
const PULL = 30;

/**
 * The interval of one quantity q. Wherever loss + k (q - target)² / 2 is least, the loss is least for that value of q.
 * So each target gives a point of the profile, and no parameter need be solved for.
 */
function* intervalOf(
  model: MixedModel,
  minimum: Minimum,
  quantity: ProfiledQuantity,
  critical: number,
  context: Context,
): Task<number[]> {
  const { valueAt, range, held = (value) => value } = quantity;
  const { near, hessian, covariance } = minimum;
  const [estimate, size] = [valueAt(minimum.at), near.length];
  if (!Number.isFinite(estimate)) return range[0] === -1 ? [-1, 1] : [NaN, NaN];
  const gradientOf = (of: (at: Float64Array) => number, at: Float64Array): Float64Array =>
    at.map((x, i) => {
      const step = 1e-4 * Math.min(Math.sqrt(covariance[i * (size + 1)]), model.units[i] ?? 1);
      return step > 0 ? (of(at.with(i, x + step)) - of(at.with(i, x - step))) / (2 * step) : 0;
    });
  const slopes = sparse(gradientOf(valueAt, near));
  const stdError = Math.min(Math.sqrt(sandwich([slopes], covariance, size, [slopes])[0]), (range[1] - range[0]) / 4);
  const heldAt = (at: Float64Array): number => held(valueAt(at));

  const ends: number[] = [];
  for (const [end, side] of [-1, 1].entries()) {
    // Each search starts inside the interval, since from outside it may stay by another local minimum.
    let [inside, last, lastRoot] = [minimum.at, minimum.at, 0];
    function* rootAt(position: number): Task<number> {
      // The loss pulls back, so where it is quadratic this target brings q to the position itself.
      const target = estimate + position * stdError * (1 + 1 / PULL);
      const nearest = Math.min(Math.max(target, range[0]), range[1]);
      const pull = PULL / (held(nearest + stdError) - held(nearest)) ** 2;
      // A target far out of range would add a constant that drowns the loss, so that is left out.
      const penaltyAt = (at: Float64Array): number =>
        (pull * (heldAt(at) - held(nearest)) * (heldAt(at) - held(target) + (held(nearest) - held(target)))) / 2;
      const problem: Problem = {
        order: 2,
        *evaluate(at) {
          const { value, gradient } = yield* model.evaluate(at);
          const [miss, slope] = [heldAt(at) - held(target), gradientOf(heldAt, at)];
          return {
            value: value - minimum.value + penaltyAt(at),
            gradient: gradient && addMultiple(gradient, pull * miss, slope),
            // The solver mends this curvature as it goes, which costs less than differences of the gradient.
            hessian: hessian.map((entry, k) => entry + pull * slope[k % size] * slope[Math.floor(k / size)]),
          };
        },
      };
      const options = {
        ...boxOf(model, inside),
        tolerance: Math.max(1e-8, 1e-13 * Math.abs(minimum.value)),
        maxIterations: 200,
      };
      const { at, value } = yield* drive(bfgsFromNear, problem, offBoundary(model, inside), options, context);
      if (!Number.isFinite(value)) return Infinity;
      last = at;
      lastRoot = Math.sqrt(Math.max(0, 2 * (value - penaltyAt(at))));
      if (lastRoot < critical) inside = at;
      return lastRoot;
    }
    const position =
      estimate === range[end]
        ? Infinity
        : yield* crossing({ rootAt }, critical, { position: 0, root: 0 }, side * critical);
    if (Number.isFinite(position) && Math.abs(lastRoot - critical) > 1e-4) yield* rootAt(position);
    ends.push(Number.isFinite(position) ? valueAt(last) : range[end]);
  }
  return ends;
}

interface Minimum {
  readonly at: Float64Array;
  readonly value: number;
  readonly near: Float64Array;
  readonly hessian: Float64Array;
  readonly covariance: Float64Array;
}

/** Where a column of Λ is zero, so is the gradient in it, and a search could never leave. */
function offBoundary({ units, covariances }: MixedModel, at: Float64Array): Float64Array {
  const least = covariances.diagonal(() => 0.05);
  return at.map((x, i) => (Math.abs(x) < least[i - units.length] ? least[i - units.length] : x));
}

/** Profile intervals of a mixed model's coefficients and variance parameters, from the plain likelihood even after REML. */
export function mixedIntervals(
  fitted: FittedModel,
  chosen: readonly number[],
  level: number,
  outer: Context,
): Task<number[][]> {
  const [{ fit }, context] = [fitted, quiet(outer)];
  const { family, coefficients, random } = fit;
  return withRows(fitted, "A profile", context, function* (training) {
    const model =
      random?.reml === undefined
        ? yield* mixedModelOf(training, family, fit, random?.nodes ?? 1, context)
        : yield* unprofiledModelOf(training, context);
    const { at, value } = yield* searchVariances(model, model.design, model.start, {}, context);
    const { hessian = new Float64Array() } = yield* marginalProblem(model).evaluate(at, 2);
    const covariance = DenseCurvature.of(hessian).inverseBlock();
    const minimum = { at, value, near: offBoundary(model, at), hessian, covariance };

    const coefficientsAt = (point: Float64Array): ArrayLike<number> =>
      coefficientsOf({
        predictors: model.predictors,
        workingCoefficients: point.subarray(0, fit.workingCoefficients.length),
        family,
      }).values;
    const variances = profiledVariancesOf(fit);
    const quantities = [
      ...coefficients.names.map((_, j): ProfiledQuantity => ({
        valueAt: (point) => coefficientsAt(point.subarray(0, fit.workingCoefficients.length))[j],
        range: [-Infinity, Infinity],
      })),
      ...variances.map((parameter) => profiledVariance(model, parameter)),
    ];
    const found: number[][] = [];
    function* intervalAt(j: number): Task<number[]> {
      if (found[j]) return found[j];
      // Where a variance may be zero, all its correlations fit alike.
      const own = variances[j - coefficients.names.length];
      for (const [i, { term, row, column }] of variances.entries()) {
        const isItsVariance =
          own?.row !== own?.column && term === own.term && row === column && [own.row, own.column].includes(row);
        if (isItsVariance && (yield* intervalAt(coefficients.names.length + i))[0] === 0) return [-1, 1];
      }
      return (found[j] = yield* intervalOf(model, minimum, quantities[j], normalQuantile((1 + level) / 2), context));
    }
    const intervals: number[][] = [];
    for (const j of chosen) intervals.push(yield* intervalAt(j));
    return intervals;
  });
}
