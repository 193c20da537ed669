import { isNumber } from "../expr/algebra";
import { predictorOf } from "../families/family";
import type { Loss } from "../families/loss";
import type { Evaluation, Order, Problem } from "../optim/problem";
import type { Expr } from "../parser/expr";
import { mapTask, type Task } from "../task";
import type { Basis } from "./basis";
import { passOf, type Predictor, type Rows, type RowVariables, type Total } from "./pass";

/** The columns of one linear predictor, and the slot of its offset. */
export interface Columns {
  readonly basis: Basis;
  readonly offset?: number;
}

/** Where each predictor's coefficients start among all the parameters, and last of all their number. */
export function startsOf(columns: readonly Columns[]): number[] {
  const starts = [0];
  for (const { basis } of columns) starts.push(starts[starts.length - 1] + basis.columns.length);
  return starts;
}

/** The linear predictors at `at`, which holds the working coefficients of each in turn. */
export function predictorsAt(columns: readonly Columns[], at: Float64Array): Predictor[] {
  let next = 0;
  return columns.map(({ basis, offset }, k) => {
    const coefficients = columns.length === 1 ? at : at.subarray(next, (next += basis.columns.length));
    return { name: predictorOf(k).name, basis, offset, coefficients };
  });
}

/** Joins rows, a per-row loss and the columns of its linear predictors into a function for solvers to minimise. */
export function problemOf(rows: Rows, loss: Loss, columns: readonly Columns[], variables: RowVariables = {}): Problem {
  const starts = startsOf(columns);
  const size = starts[columns.length];
  const value: Total[] = [{ of: loss.value }];
  const withSlopes = [...value, ...columns.map(({ basis }, k) => ({ of: loss.slopes[k], left: basis }))];
  const pairs: { j: number; k: number; of: Expr }[] = [];
  columns.forEach((_, j) => loss.curvatures[j].forEach((of, k) => isNumber(of, 0) || pairs.push({ j, k, of })));
  const withCurvatures = [
    ...withSlopes,
    ...pairs.map(({ j, k, of }) => ({ of, left: columns[j].basis, right: columns[k].basis })),
  ];

  const byOrder = [value, withSlopes, withCurvatures];

  function assemble(blocks: Float64Array[]): Float64Array {
    const hessian = new Float64Array(size * size);
    pairs.forEach(({ j, k }, pair) => {
      let next = 0;
      for (let row = starts[j]; row < starts[j + 1]; row++) {
        for (let column = starts[k]; column < starts[k + 1]; column++) {
          hessian[row * size + column] = hessian[column * size + row] = blocks[pair][next++];
        }
      }
    });
    return hessian;
  }

  function evaluationOf(totals: Float64Array[], order: Order): Evaluation {
    if (order === 0) return { value: totals[0][0] };
    if (columns.length === 1 && totals.length === 3)
      return { value: totals[0][0], gradient: totals[1], hessian: totals[2] };
    const gradient = new Float64Array(size);
    columns.forEach((_, k) => gradient.set(totals[k + 1], starts[k]));
    return {
      value: totals[0][0],
      gradient,
      hessian: order === 2 ? assemble(totals.slice(withSlopes.length)) : undefined,
    };
  }

  function evaluate(at: Float64Array, order: Order): Task<Evaluation> {
    const predictors = predictorsAt(columns, at).concat(variables.predictors ?? []);
    return mapTask(rows.total(passOf(byOrder[order], variables, predictors)), (totals) => evaluationOf(totals, order));
  }
  return { order: 2, evaluate };
}
