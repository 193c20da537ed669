import { TildefitError } from "../errors";
import { EXACT_FIT } from "../estimate/exact";
import { covarianceOf, listOf } from "../fitted/coefficients";
import { checkCovariance } from "../fitted/conventions";
import type { Fit } from "../fitted/fit";
import { cholesky, invertCholesky, logDeterminant, solveCholesky } from "../linalg/cholesky";
import { tQuantile } from "../numeric/distributions";
import { toRows } from "../optim/objective";
import type { LabelledMatrix } from "../results";
import { coefficientsIn, columnOf, fittedTerms } from "./model-terms";

/** The rows and columns `chosen` of a square matrix. */
function submatrix(matrix: Float64Array, chosen: readonly number[]): Float64Array {
  const [size, count] = [Math.sqrt(matrix.length), chosen.length];
  return new Float64Array(count * count).map(
    (_, at) => matrix[chosen[Math.floor(at / count)] * size + chosen[at % count]],
  );
}

/** b' V⁻¹ b, for the hypothesis that the coefficients `tested` are all zero. NaN if V is singular. */
export function waldStatistic(
  estimates: ArrayLike<number>,
  covariance: Float64Array,
  tested: readonly number[],
  tolerance = 1e-13,
): number {
  const values = tested.map((j) => estimates[j]);
  const factor = cholesky(submatrix(covariance, tested), tested.length, tolerance);
  if (factor.weak.length > 0) return NaN;
  return solveCholesky(factor, values).reduce((sum, x, i) => sum + x * values[i], 0);
}

/**
 * `waldStatistic` for a test that users see, which is an error if V is singular. One that they gave is a sandwich as a
 * rule, and holds more rounding than the model's own.
 */
export function jointStatistic(
  fit: Fit,
  estimates: ArrayLike<number>,
  covariance: Float64Array,
  tested: readonly number[],
  isGiven: boolean,
): number {
  if (fit.dispersion === 0) throw new TildefitError("bad-data", EXACT_FIT);
  if (!tested.every((j) => Number.isFinite(estimates[j]))) return NaN;
  const statistic = waldStatistic(estimates, covariance, tested, isGiven ? 1e-10 : undefined);
  if (!Number.isNaN(statistic) || (!isGiven && submatrix(covariance, tested).includes(NaN))) return statistic;
  const message =
    "The covariance of what is tested is singular or missing, so there is no test. The hypotheses must be independent " +
    "of each other, and fewer than any clusters.";
  throw new TildefitError("bad-argument", message);
}

/** The positions of the coefficients that are not aliased. */
export function unaliased({ predictors }: Fit): number[] {
  let first = 0;
  return predictors.flatMap(({ basis, separation, names }) => {
    const kept = new Set([...basis.kept, ...(separation?.columns ?? [])]);
    const offset = (first += names.length) - names.length;
    return [...kept].sort((a, b) => a - b).map((j) => offset + j);
  });
}

/** The same without the constant parameters of the family. */
export const fixedEffectsIn = (fit: Fit): number[] =>
  unaliased(fit).filter((j) => !fit.predictors[columnOf(fit, j).predictor].natural);

/** A covariance of all the coefficients as users see it, without the aliased ones. */
export function labelledCovariance(fit: Fit, covariance: Float64Array, chosen = unaliased(fit)): LabelledMatrix {
  const names = chosen.map((j) => fit.coefficients.names[j]);
  return { rows: names, columns: names, values: toRows(submatrix(covariance, chosen), names.length) };
}

/** The covariance of all the coefficients, row by row: the fit's own, or one given with or without the aliased ones. */
export function fullCovariance(fit: Fit, given?: LabelledMatrix): Float64Array {
  if (given === undefined) {
    checkCovariance(fit);
    return covarianceOf(fit, fit.covariance).map((entry) => entry * fit.dispersion);
  }
  const { names } = fit.coefficients;
  const rows = Array.isArray(given?.values) ? given.values : [];
  const chosen = rows.length === names.length ? [...names.keys()] : fit.random ? fixedEffectsIn(fit) : unaliased(fit);
  const isSquare = rows.length === chosen.length && rows.every((row) => row?.length === rows.length);
  if (!isSquare || chosen.some((j, i) => (given.columns?.[i] ?? names[j]) !== names[j])) {
    throw new TildefitError(
      "bad-argument",
      `vcov must be a matrix with a row and a column for each of ${listOf(names)}.`,
    );
  }
  const covariance = new Float64Array(names.length ** 2).fill(NaN);
  chosen.forEach((j, row) => chosen.forEach((k, column) => (covariance[j * names.length + k] = rows[row][column])));
  return covariance;
}

/** The diagonal of `fullCovariance`. */
export function variancesFrom(fit: Fit, given?: LabelledMatrix): number[] {
  const covariance = fullCovariance(fit, given);
  return fit.coefficients.names.map((_, j, all) => covariance[j * (all.length + 1)]);
}

/** An estimate, less and plus a quantile of t on `df` degrees of freedom times its standard error. */
export function waldInterval(estimate: number, stdError: number, level: number, df: number): number[] {
  const quantile = df > 0 ? tQuantile((1 + level) / 2, df) : NaN;
  return [-1, 1].map((side) => estimate + side * quantile * (stdError || NaN));
}

export function waldIntervals(fit: Fit, level: number, df: number, given?: LabelledMatrix): number[][] {
  return variancesFrom(fit, given).map((variance, j) =>
    waldInterval(fit.coefficients.values[j], Math.sqrt(variance), level, df),
  );
}

/** The generalised variance inflation of each term by the others of its predictor (Fox and Monette, 1992). */
export function varianceInflation(fit: Fit): { term: string; inflation: number; df: number }[] {
  const [terms, all] = [fittedTerms(fit), covarianceOf(fit, fit.covariance)];
  const { names, values } = fit.coefficients;
  if (!terms.some(({ position }) => position > 1))
    throw new TildefitError("bad-argument", "vif() needs a model with two terms or more.");
  const lost = terms.flatMap((term) => coefficientsIn(fit, term)).filter((j) => !Number.isFinite(values[j]));
  if (lost.length > 0) {
    const message = `vif() needs a finite estimate of every column, and ${listOf(lost.map((j) => names[j]))} has none.`;
    throw new TildefitError("bad-argument", message);
  }
  return fit.predictors.flatMap((_, k) => {
    const own = terms.filter(({ predictor }) => predictor === k);
    const slopes = own.flatMap((term) => coefficientsIn(fit, term));
    const covariance = submatrix(all, slopes);
    const precision = invertCholesky(cholesky(covariance, slopes.length));
    return own.map((term) => {
      const places = coefficientsIn(fit, term).map((j) => slopes.indexOf(j));
      const [outer, inner] = [covariance, precision].map((matrix) =>
        logDeterminant(cholesky(submatrix(matrix, places), places.length)),
      );
      return { term: term.label, inflation: Math.exp(outer + inner), df: places.length };
    });
  });
}
