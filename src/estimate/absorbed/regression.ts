import type { Chunk } from "../../design/model-frame";
import { TildefitError } from "../../errors";
import { times } from "../../expr/algebra";
import { template } from "../../expr/substitute";
import type { Basis } from "../../likelihood/basis";
import { sandwich, transpose, weightedSum, type ColumnLayout, type Combination } from "../../likelihood/layout";
import { sums, type PredictorVariable, type Rows, type RowVariables } from "../../likelihood/pass";
import { leastSquares } from "../../likelihood/rank";
import { invertCholesky, solveCholesky } from "../../linalg/cholesky";
import { dot } from "../../optim/solver";
import { call, name, type Expr } from "../../parser/expr";
import type { Task } from "../../task";

/** A value in each row, with the linear predictors that it reads. */
export interface RowValue {
  readonly expr: Expr;
  readonly predictors: readonly PredictorVariable[];
}

/** A column of a regression. It is aliased if the columns before it leave no more than a `negligible` sum of squares. */
export interface Regressor {
  readonly inLayout: Combination;
  readonly negligible: number;
}

/** Weighted rows, with every column that a model's regressions use. Any absorbed factors have been taken out of them. */
export interface Within {
  readonly rows: Rows;
  /** Those rows, if absorbing made them. */
  readonly chunk?: Chunk;
  readonly layout: ColumnLayout;
  readonly columns: readonly Regressor[];
  readonly response: RowValue;
  readonly weight: Expr;
  readonly slots?: RowVariables["slots"];
}

/** A weighted least-squares fit, in working coordinates that are well conditioned. */
export interface Regression {
  readonly basis: Basis;
  readonly at: Float64Array;
  /** (X'WX)⁻¹ */
  readonly bread: Float64Array;
  /** The positions of the columns that are not aliased, and their coefficients. */
  readonly kept: readonly number[];
  readonly coefficients: Float64Array;
  /** The same coefficients as combinations of the working ones. */
  readonly jacobian: readonly Combination[];
  /** The part of the response's sum of squares about zero that the columns explain. */
  readonly explained: number;
  readonly residual: RowValue;
}

/** The columns at some positions, as those of a model. */
export function basisOfColumns({ layout, columns }: Within, positions: readonly number[]): Basis {
  const kept = [...positions.keys()];
  const inModel = kept.map((j) => ({ indices: [j], weights: [1] }));
  return { layout, columns: positions.map((j) => columns[j].inLayout), inModel, kept };
}

/** value - Xβ */
export function less({ expr, predictors }: RowValue, basis: Basis, coefficients: ArrayLike<number>): RowValue {
  const fitted = name(`.fitted${predictors.length}`);
  return { expr: call("-", expr, fitted), predictors: [...predictors, { name: fitted.name, basis, coefficients }] };
}

/** Regresses the response on the columns at some positions. */
export function* regression(within: Within, positions: readonly number[]): Task<Regression> {
  const { rows, columns, response, weight, slots } = within;
  const problem = { weight, weighted: times(weight, response.expr) };
  for (let tried = positions; ;) {
    const full = basisOfColumns(within, tried);
    const rank = yield* leastSquares(rows, full, problem, { slots, predictors: response.predictors });
    if (!rank) throw new TildefitError("bad-data", "The response or a weight is too large to square. Rescale it.");
    const { basis, factor, normal } = rank;
    const kept = basis.kept.map((k) => tried[k]);
    const width = tried.length;
    tried = kept.filter((j, k) => factor.pivots[k] > columns[j].negligible);
    if (tried.length < kept.length) continue;

    const at = solveCholesky(factor, normal.products);
    const inModel = transpose(basis.inModel, width);
    const jacobian = basis.kept.map((k) => inModel[k]);
    return {
      basis,
      at,
      bread: invertCholesky(factor),
      kept,
      coefficients: Float64Array.from(jacobian, (row) => weightedSum(row, at)),
      jacobian,
      explained: dot(at, normal.products),
      residual: less(response, basis, at),
    };
  }
}

/** A covariance of a regression's working coefficients, as one of the columns that it kept. */
export const inModelColumns = ({ jacobian }: Regression, working: Float64Array): Float64Array =>
  sandwich(jacobian, working, jacobian.length, jacobian);

/** Σ weight * value² */
export function* sumOfSquares({ rows, weight, slots }: Within, { expr, predictors }: RowValue): Task<number> {
  return (yield* sums(rows, [template("weight * value * value", { weight, value: expr })], { slots, predictors }))[0];
}
