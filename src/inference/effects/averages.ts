import type { Context } from "../../context";
import type { Factor } from "../../data/column";
import type { FactorSlot } from "../../design/model-frame";
import { ONE, weigh } from "../../expr/algebra";
import { differentiate } from "../../expr/differentiate";
import { tabulate, trueRows } from "../../expr/functions/coerce";
import { namesIn } from "../../expr/substitute";
import { naturalAt } from "../../fitted/coefficients";
import { heldCovariance } from "../../fitted/delta-method";
import type { Fit } from "../../fitted/fit";
import { driftOf, limitAlongDrift } from "../../fitted/separation";
import { toWorking } from "../../likelihood/basis";
import { passOf } from "../../likelihood/pass";
import { startsOf } from "../../likelihood/problem";
import { sumOfProducts } from "../../numeric/sums";
import { toRows } from "../../optim/objective";
import { name, type Expr } from "../../parser/expr";
import type { LabelledMatrix } from "../../results";
import type { Task } from "../../task";
import { fullCovariance } from "../wald";
import { heldPopulation, withColumn, type HeldRows, type Population } from "./population";
import { Scenarios } from "./scenarios";

/** Functions of a fit's coefficients, at the estimate. */
export interface Estimates {
  readonly values: Float64Array;
  /** For each value in turn, its gradient in the working coefficients. */
  readonly jacobian: Float64Array;
}

/** The estimates in the limit of any drift. */
export function inTheLimit(fit: Fit, { values, jacobian }: Estimates): Estimates {
  const drift = Float64Array.from(driftOf(fit));
  if (!drift.some(Boolean)) return { values, jacobian };
  const slopeOf = (row: number): number => sumOfProducts(jacobian, row * drift.length, drift, 0, drift.length);
  return { values: values.map((value, row) => limitAlongDrift(value, slopeOf(row))), jacobian };
}

/** What to average: one value for each row. */
export type Target = (scenarios: Scenarios) => Expr;

/** How rows are averaged. */
export interface Averaging {
  /** There is an average for each combination of their levels, and the last varies fastest. */
  readonly by: readonly FactorSlot[];
  /** An expression in the raw columns. */
  readonly weights?: Expr;
  /** The Jacobians are left empty. */
  readonly valuesOnly?: boolean;
}

/** A pass holds the columns of each of its targets, and a query spells them out. */
const TARGETS_PER_PASS = 32;

/**
 * The average Σwv / Σw of each target, and its Jacobian Σₖ Xₖ'(w ∂v/∂ηₖ) / Σw, in each of the `cells` that has any weight.
 */
export function* averagesOf(
  fit: Fit,
  population: Population,
  targets: readonly Target[],
  { by: groups, weights = ONE, valuesOnly }: Averaging,
): Task<{ cells: Int32Array; averages: Estimates[] }> {
  const starts = startsOf(fit.predictors);
  const size = valuesOnly ? 0 : starts[fit.predictors.length];
  const averages: Estimates[] = [];
  let cells: Int32Array = new Int32Array();
  for (let first = 0; first < targets.length; first += TARGETS_PER_PASS) {
    const scenarios = new Scenarios(fit, population.frame);
    const by = groups.length > 0 ? groups.map((group) => scenarios.factors.push(group) - 1).reverse() : undefined;
    const weight = scenarios.column(weights);
    const parts = targets.slice(first, first + TARGETS_PER_PASS).map((target) => {
      const value = target(scenarios);
      const names = namesIn(value);
      const linear = scenarios.linear.filter(
        (variable) => !valuesOnly && names.has(variable.name) && variable.basis.columns.length > 0,
      );
      const gradients = linear.map(({ name, basis }) => ({
        of: weigh(weight, differentiate(value, name)),
        left: basis,
        by,
      }));
      return { linear, totals: [{ of: weigh(weight, value), by }, ...gradients] };
    });
    const totals = [{ of: weight, by }, ...parts.flatMap((part) => part.totals)];
    const [amounts, ...results] = yield* population.rows(scenarios.frame).total(passOf(totals, scenarios.variables));
    cells = trueRows(amounts);
    for (const { linear } of parts) {
      const [sums, ...gradients] = results.splice(0, linear.length + 1);
      const jacobian = new Float64Array(cells.length * size);
      linear.forEach(({ predictor }, i) => {
        const [start, width, gradient] = [starts[predictor], starts[predictor + 1] - starts[predictor], gradients[i]];
        for (let row = 0; row < cells.length; row++) {
          const cell = cells[row];
          for (let j = 0; j < width; j++)
            jacobian[row * size + start + j] += gradient[cell * width + j] / amounts[cell];
        }
      });
      averages.push({ values: tabulate(cells.length, (row) => sums[cells[row]] / amounts[cells[row]]), jacobian });
    }
  }
  return { cells, averages };
}

/** The targets in each of some rows: an average of one row is its own value. */
export function* valuesInRows(
  fit: Fit,
  rows: HeldRows,
  targets: readonly Target[],
  context: Context,
  valuesOnly = false,
): Task<Estimates[]> {
  const { length } = rows.chunk;
  const levels = new Array<string>(length);
  const own: Factor = { kind: "factor", codes: new Int32Array(length).map((_, row) => row), levels, ordered: false };
  const data = withColumn(rows.data, "(row)", own);
  const by = [{ label: "the row", expr: name("(row)"), levels }];
  return (yield* averagesOf(fit, heldPopulation({ ...rows, data }, context), targets, { by, valuesOnly })).averages;
}

/** The covariance of the working coefficients: the fit's own, or that of a `given` one of the coefficients. */
export function workingCovariance(fit: Fit, given?: LabelledMatrix): Float64Array {
  if (!given) return heldCovariance(fit);
  const [starts, count] = [startsOf(fit.predictors), fit.coefficients.names.length];
  const toWorkingScale = (vector: ArrayLike<number>): number[] => {
    let first = 0;
    return fit.predictors.flatMap(({ basis, names, natural }, k) => {
      const slope = natural ? naturalAt(fit.family.parameters[k].link, fit.workingCoefficients[starts[k]]).slope : 1;
      const own = Array.from(names, () => vector[first++] / slope);
      return [...toWorking(basis, own)];
    });
  };
  const half = toRows(fullCovariance(fit, given), count).map(toWorkingScale);
  return Float64Array.from(
    [...fit.workingCoefficients.keys()].flatMap((j) => toWorkingScale(half.map((row) => row[j]))),
  );
}

/** The delta method: the root of g'Vg for each gradient g. */
export function standardErrors({ values, jacobian }: Estimates, covariance: Float64Array): Float64Array {
  const size = Math.sqrt(covariance.length);
  const used = new Int32Array(size);
  return values.map((value, row) => {
    let [count, variance] = [0, 0];
    const first = row * size;
    for (let j = 0; j < size; j++) if (jacobian[first + j] !== 0) used[count++] = j;
    for (let a = 0; a < count; a++) {
      const [j, gradient] = [used[a], jacobian[first + used[a]]];
      let sum = (gradient * covariance[j * size + j]) / 2;
      for (let b = 0; b < a; b++) sum += covariance[j * size + used[b]] * jacobian[first + used[b]];
      variance += 2 * gradient * sum;
    }
    // As in R, what does not vary has no standard error and no test.
    return variance > 0 && Number.isFinite(value) ? Math.sqrt(variance) : NaN;
  });
}
