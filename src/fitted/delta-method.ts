import type { Chunk } from "../design/model-frame";
import { differentiate } from "../expr/differentiate";
import { namesIn, template } from "../expr/substitute";
import { predictorOf } from "../families/family";
import { evaluateRows } from "../likelihood/fused";
import type { PredictorVariable } from "../likelihood/pass";
import { startsOf } from "../likelihood/problem";
import { memoized } from "../memo";
import { call, name, type Expr } from "../parser/expr";
import { atEstimate, evaluateAt } from "./at-estimate";
import { checkCovariance } from "./conventions";
import type { Fit } from "./fit";
import { rowLimitAlongDrift } from "./separation";

const FORM = name(".form");

/** The positions of the linear predictors that a quantity depends on. */
export function predictorsIn({ predictors }: Pick<Fit, "predictors">, quantity: Expr): number[] {
  const names = namesIn(quantity);
  return [...predictors.keys()].filter((k) => names.has(predictorOf(k).name));
}

const derivativesOf = memoized((quantity: Expr) =>
  memoized((eta: ReturnType<typeof predictorOf>) =>
    template("ifelse(abs(eta) == Inf, NaN, derivative)", { eta, derivative: differentiate(quantity, eta.name) }),
  ),
);

/** Quantities to predict and their variables, as they stand at the estimate and in the limit of any drift. */
export function atLimit(fit: Fit, quantities: readonly Expr[]): ReturnType<typeof atEstimate> {
  const drifts = fit.predictors.map(({ basis, separation }, k) => {
    return separation?.drift && { name: `.drift${k}`, basis, coefficients: separation.drift };
  });
  if (!drifts.some(Boolean)) return atEstimate(fit, quantities);
  const limits = quantities.map((quantity) => {
    const terms = predictorsIn(fit, quantity).flatMap((k) =>
      drifts[k] ? call("*", derivativesOf(quantity)(predictorOf(k)), name(drifts[k].name)) : [],
    );
    if (terms.length === 0) return quantity;
    const slope = terms.reduce((sum, term) => call("+", sum, term));
    return rowLimitAlongDrift(quantity, slope);
  });
  return atEstimate(fit, limits, { predictors: drifts.filter((drift) => drift !== undefined) });
}

/** Their values in each row of a chunk. */
export const limitsInRows = (fit: Fit, quantities: readonly Expr[], chunk: Chunk): Float64Array[] =>
  evaluateRows(...atLimit(fit, quantities), fit.frame, chunk);

/** A parameter at its bound has no variance, and is held there, as it is for the other standard errors. */
export const heldCovariance = memoized(({ covariance, dispersion }: Fit): Float64Array =>
  covariance.every(Number.isNaN) ? covariance : covariance.map((entry) => (entry || 0) * dispersion),
);

/** The covariance of one linear predictor's coefficients. */
function diagonalBlock(covariance: Float64Array, size: number, from: number, to: number): Float64Array {
  if (to - from === size) return covariance;
  const block = new Float64Array((to - from) ** 2);
  for (let i = from; i < to; i++)
    block.set(covariance.subarray(i * size + from, i * size + to), (i - from) * (to - from));
  return block;
}

/**
 * The variance in each row of a function g of the linear predictors, by the delta method: Σⱼₖ gⱼ gₖ xⱼ' Vⱼₖ xₖ, where gⱼ is
 * its derivative in predictor j. It is NaN in a row whose predictor is infinite.
 */
export function deltaVariances(fit: Fit, quantity: Expr, chunk: Chunk): Float64Array {
  checkCovariance(fit);
  const { predictors } = fit;
  const [involved, starts, covariance] = [predictorsIn(fit, quantity), startsOf(predictors), heldCovariance(fit)];
  const size = starts[predictors.length];
  const derivatives = involved.map((k) => derivativesOf(quantity)(predictorOf(k)));
  const gradient = evaluateAt(fit, derivatives, chunk);
  const variances = new Float64Array(chunk.length);
  const add = (factor: number, a: Float64Array, b: Float64Array, c: Float64Array, d?: Float64Array): void => {
    for (let row = 0; row < variances.length; row++)
      variances[row] += factor * a[row] * b[row] * c[row] * (d?.[row] ?? 1);
  };
  involved.forEach((k, place) => {
    const [{ basis }, from, to] = [predictors[k], starts[k], starts[k + 1]];
    const forms = [{ name: FORM.name, basis, matrix: diagonalBlock(covariance, size, from, to) }];
    add(1, gradient[place], gradient[place], evaluateAt(fit, [FORM], chunk, { forms })[0]);

    // The terms with earlier predictors come a column of xₖ at a time: that column, and each xⱼ' Vⱼₖ for it.
    for (let column = from; column < to && place > 0; column++) {
      const unit = new Float64Array(to - from).fill(1, column - from, column - from + 1);
      const variables = involved.slice(0, place + 1).map((j, i): PredictorVariable => {
        const coefficients = covariance.subarray(column * size + starts[j], column * size + starts[j + 1]);
        return { name: `.covariance${i}`, basis: predictors[j].basis, coefficients: j === k ? unit : coefficients };
      });
      const values = evaluateAt(
        fit,
        variables.map((variable) => name(variable.name)),
        chunk,
        { predictors: variables },
      );
      for (let i = 0; i < place; i++) add(2, gradient[place], values[place], gradient[i], values[i]);
    }
  });
  return variances.map((variance) => Math.max(variance, 0));
}
