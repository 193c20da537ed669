import { isNumber } from "../expr/algebra";
import { namesIn } from "../expr/substitute";
import { predictorOf } from "../families/family";
import type { Loss } from "../families/loss";
import type { Evaluation, Order, Problem } from "../optim/problem";
import type { Task } from "../task";
import type { Basis } from "./basis";
import { passOf, type CodedBlock, type PredictorVariable, type Rows, type RowVariables, type Total } from "./pass";
import { gainsFromSingles, isAccurateInSingles } from "./singles";

/** The columns of one linear predictor, and the slot of its offset. */
export interface Columns {
  readonly basis: Basis;
  /** Their effects are given, and are no part of the coefficients that a solver moves. */
  readonly blocks?: readonly CodedBlock[];
  readonly offset?: number;
}

/** Where each predictor's coefficients start among all the parameters, and last of all their number. */
export function startsOf(columns: readonly Columns[]): number[] {
  const starts = [0];
  for (let k = 0; k < columns.length; k++) starts.push(starts[k] + columns[k].basis.columns.length);
  return starts;
}

/** The linear predictors at `at`, which holds the working coefficients of each in turn. */
export function predictorsAt(columns: readonly Columns[], at: Float64Array): PredictorVariable[] {
  const predictors: PredictorVariable[] = [];
  for (let k = 0, next = 0; k < columns.length; k++) {
    const { basis, blocks, offset } = columns[k];
    const coefficients = columns.length === 1 ? at : at.subarray(next, (next += basis.columns.length));
    predictors.push({ name: predictorOf(k).name, basis, blocks, offset, coefficients });
  }
  return predictors;
}

/** What a pass totals: the value, from order 1 each slope, and at order 2 each block of the Hessian that is not zero. */
function totalsOf(loss: Loss, columns: readonly Columns[], order: Order): Total[] {
  const totals: Total[] = [{ of: loss.value }];
  for (let k = 0; k < columns.length && order > 0; k++) totals.push({ of: loss.gradient[k], left: columns[k].basis });
  for (let j = 0; j < columns.length && order > 1; j++) {
    for (let k = 0; k <= j; k++) {
      const of = loss.hessian[j][k];
      if (!isNumber(of, 0)) totals.push({ of, left: columns[j].basis, right: columns[k].basis });
    }
  }
  return totals;
}

/** Puts the results of `totalsOf` together. */
function evaluationOf(results: Float64Array[], loss: Loss, columns: readonly Columns[], order: Order): Evaluation {
  const value = results[0][0];
  if (order === 0 || (columns.length === 1 && results.length === order + 1))
    return { value, gradient: results.at(1), hessian: results.at(2) };
  const starts = startsOf(columns);
  const size = starts[columns.length];
  const gradient = new Float64Array(size);
  const hessian = order === 2 ? new Float64Array(size * size) : undefined;
  for (let j = 0, block = 1 + columns.length; j < columns.length; j++) {
    gradient.set(results[j + 1], starts[j]);
    for (let k = 0; k <= j && hessian; k++) {
      if (isNumber(loss.hessian[j][k], 0)) continue;
      const entries = results[block++];
      for (let row = starts[j], next = 0; row < starts[j + 1]; row++) {
        for (let column = starts[k]; column < starts[k + 1]; column++) {
          hessian[row * size + column] = hessian[column * size + row] = entries[next++];
        }
      }
    }
  }
  return { value, gradient, hessian };
}

function* evaluateOn(
  rows: Rows,
  loss: Loss,
  columns: readonly Columns[],
  variables: RowVariables,
  at: Float64Array,
  order: Order,
  precision: { inSingles: boolean },
): Task<Evaluation> {
  const predictors = predictorsAt(columns, at);
  if (variables.predictors) predictors.push(...variables.predictors);
  const pass = passOf(totalsOf(loss, columns, order), variables, predictors);
  if (order === 2 && precision.inSingles) {
    const results = yield* rows.total({ ...pass, inSingles: true });
    if (isAccurateInSingles(columns[0].basis, results[2])) return evaluationOf(results, loss, columns, order);
    precision.inSingles = false;
  }
  return evaluationOf(yield* rows.total(pass), loss, columns, order);
}

/**
 * Joins rows, a per-row loss and the columns of its linear predictors into a function for solvers to minimise. The
 * inverse of a large Hessian may be off by 5e-7 of itself, unless the loss is quadratic. Values and gradients are exact.
 */
export function problemOf(rows: Rows, loss: Loss, columns: readonly Columns[], variables: RowVariables = {}): Problem {
  const isLarge = columns.length === 1 && rows.scan !== undefined && gainsFromSingles(columns[0].basis, rows.count);
  const precision = { inSingles: isLarge && namesIn(loss.hessian[0][0]).has(predictorOf(0).name) };
  return { order: 2, evaluate: (at, order) => evaluateOn(rows, loss, columns, variables, at, order, precision) };
}
