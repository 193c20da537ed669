import { countSteps } from "../../deadline";
import type { ModelColumn } from "../../design/model-frame";
import { covarianceOf, jacobianOf } from "../../fitted/coefficients";
import type { Fit } from "../../fitted/fit";
import { satterthwaite } from "../../fitted/random-effects";
import { combine, sandwich, sparse } from "../../likelihood/layout";
import type { Rows } from "../../likelihood/pass";
import { cholesky, regressionOf } from "../../linalg/cholesky";
import { blockOf, DenseCurvature } from "../../linalg/curvature";
import { symmetricEigen } from "../../linalg/eigen";
import { sumOfProducts } from "../../numeric/sums";
import { number } from "../../parser/expr";
import type { LabelledMatrix } from "../../results";
import type { Task } from "../../task";
import { coefficientsIn, type TermPlace } from "../model-terms";
import { fTails, tableOf } from "../table";

/** Combinations of the coefficients that are all zero under a hypothesis, as a weight for each coefficient. */
export type Contrasts = readonly Float64Array[];

/** Wald's F, on the degrees of freedom of Fai and Cornelius (1996): those at which its mean is that of its independent t². */
function fTest(fit: Fit, contrasts: Contrasts): { statistic: number; df: number; dfError: number } {
  const [jacobian, size] = [jacobianOf(fit), fit.workingCoefficients.length];
  const rows = jacobian.map((row) => row ?? { indices: [], weights: [] });
  const working = contrasts.map((weights) => sparse(combine(rows, weights, size)));
  const { values, vectors } = symmetricEigen(sandwich(working, fit.covariance, size, working), working.length);
  const independent = [...values.keys()].filter((i) => values[i] > 1e-13 * values.at(-1)!);
  const tests = independent.map((i) => {
    const combination = combine(working, vectors[i], size);
    const estimate = sumOfProducts(combination, 0, fit.workingCoefficients, 0, size);
    return { square: estimate ** 2 / (values[i] * fit.dispersion), df: satterthwaite(fit, sparse(combination)) };
  });
  const df = tests.length;
  const statistic = tests.reduce((sum, { square }) => sum + square, 0) / df;
  const mean = tests.reduce((sum, test) => sum + test.df / (test.df - 2), 0);
  // On two degrees of freedom or fewer, t² has no mean.
  const areAlike = tests.every((test) => Math.abs(test.df - tests[0].df) < 1e-4 * test.df);
  const dfError = tests.some((test) => test.df <= 2) ? (areAlike ? tests[0].df : 2) : (2 * mean) / (mean - df);
  return { statistic, df, dfError };
}

/** lmerTest's table of F tests. Its sums of squares are those that would give the same F in a linear model. */
export function fTable(fit: Fit, labels: readonly string[], hypotheses: readonly Contrasts[]): LabelledMatrix {
  const tests = hypotheses.map((contrasts) => fTest(fit, contrasts));
  const [statistics, dfs, dfErrors] = (["statistic", "df", "dfError"] as const).map((key) =>
    tests.map((test) => test[key]),
  );
  return tableOf(labels, [
    ["Sum Sq", statistics.map((f, i) => f * dfs[i] * fit.dispersion)],
    ["Mean Sq", statistics.map((f) => f * fit.dispersion)],
    ["NumDF", dfs],
    ["DenDF", dfErrors],
    ["F value", statistics],
    ["Pr(>F)", fTails(statistics, dfs, (row) => dfErrors[row])],
  ]);
}

/** The coefficients of a term that were estimated. */
function estimatedIn(fit: Fit, term: TermPlace): number[] {
  return coefficientsIn(fit, term).filter((j) => !Number.isNaN(fit.coefficients.values[j]));
}

/** That a term's coefficients are zero, as they are coded. */
export const ownContrasts = (fit: Fit, term: TermPlace): Contrasts =>
  estimatedIn(fit, term).map((j) => new Float64Array(fit.coefficients.names.length).fill(1, j, j + 1));

/** As in SAS, a term contains another if it has the same numbers, and all its factors and more. */
function containing({ predictors: [{ design }] }: Fit, { position }: TermPlace): number[] {
  const own = design.columns.filter(({ term }) => term === position);
  const numbersOf = ({ numbers }: ModelColumn): string => numbers.toSorted().join();
  const signatures = new Set(own.map(numbersOf));
  return design.columns.flatMap((column, j) =>
    column.term !== position &&
    signatures.has(numbersOf(column)) &&
    own[0].factors.every((slot) => column.factors.includes(slot))
      ? j
      : [],
  );
}

/** Type III: that a term has no effect on the means that weigh the levels of other factors alike, whatever the coding. */
export function marginalContrasts(fit: Fit, term: TermPlace): Contrasts {
  const { columns } = fit.predictors[0].design;
  const own = coefficientsIn(fit, term);
  const involved = [...own, ...containing(fit, term)];
  const sizeOf = (slot: number): number => fit.frame.factors[slot].levels.length;
  const levelIn = ({ factors }: ModelColumn, cell: number, slot: number): number =>
    Math.floor(factors.slice(0, factors.indexOf(slot)).reduce((rest, earlier) => rest / sizeOf(earlier), cell)) %
    sizeOf(slot);
  const { factors } = columns[own[0]];
  // Each factor's levels are compared with its first, unless the term has an indicator for every one.
  const firsts = factors.map((slot) => {
    const levels = own.map((j) => new Set(columns[j].cells.map((cell) => levelIn(columns[j], cell, slot))));
    const hasAll =
      levels.every(({ size }) => size === 1) && new Set(levels.flatMap((one) => [...one])).size === sizeOf(slot);
    return Number(!hasAll);
  });
  const targets = factors.reduce<number[][]>(
    (found, slot, f) =>
      found.flatMap((levels) => [...Array(sizeOf(slot)).keys()].slice(firsts[f]).map((level) => [...levels, level])),
    [[]],
  );
  const weightOf = (column: ModelColumn, target: readonly number[]): number =>
    column.cells.reduce((sum, cell, i) => {
      const shares = column.factors.map((slot) => {
        const [f, level] = [factors.indexOf(slot), levelIn(column, cell, slot)];
        return f < 0 ? 1 / sizeOf(slot) : Number(level === target[f]) - Number(level < firsts[f]);
      });
      return sum + shares.reduce((product, share) => product * share, column.weights[i]);
    }, 0);
  const numbersOf = (j: number): string => columns[j].numbers.toSorted().join();
  return [...new Set(own.map(numbersOf))].flatMap((numbers) =>
    targets.map((target) => {
      const weights = new Float64Array(columns.length);
      for (const j of involved) if (numbersOf(j) === numbers) weights[j] = weightOf(columns[j], target);
      countSteps(involved.length);
      return weights;
    }),
  );
}

/**
 * Types I and II: what least squares would estimate for each of a term's columns, were those after it left out. After the
 * term come the later terms in type I, and in type II those that contain it.
 */
export function* sequentialContrasts(
  fit: Fit,
  rows: Rows,
  terms: readonly TermPlace[],
  type: 1 | 2,
): Task<Contrasts[]> {
  const [{ basis }] = fit.predictors;
  const [gram] = yield* rows.total({ totals: [{ of: number(1), left: basis, right: basis }] });
  const covariance = covarianceOf(fit, DenseCurvature.of(gram).inverseBlock());
  const { values } = fit.coefficients;
  return terms.map((term, i) => {
    const own = estimatedIn(fit, term);
    const after =
      type === 1 ? terms.slice(i + 1).flatMap((later) => coefficientsIn(fit, later)) : containing(fit, term);
    // The hypothesis is the same, but the degrees of freedom depend a little on how it is written.
    if (type === 2 && after.length === 0 && terms.length > 1) return ownContrasts(fit, term);
    const order = [...own, ...after.filter((j) => !Number.isNaN(values[j]))].reverse();
    const factor = cholesky(blockOf(covariance, order), order.length);
    return own.map((j) => {
      const weights = new Float64Array(values.length).fill(1, j, j + 1);
      const place = order.indexOf(j);
      regressionOf(factor, place)
        .subarray(0, place)
        .forEach((slope, k) => (weights[order[k]] = -slope));
      return weights;
    });
  });
}
