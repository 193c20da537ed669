import type { Design, ModelColumn } from "../../design/model-frame";
import type { Instrumented } from "../../estimate/absorbed/instruments";
import { ZERO } from "../../expr/algebra";
import { WEIGHT } from "../../families/loss";
import { linearPredictorOf } from "../../fitted/coefficients";
import type { LinearPredictor } from "../../fitted/fit";
import { basisOf } from "../../likelihood/basis";
import type { Rows } from "../../likelihood/pass";
import { leastSquares } from "../../likelihood/rank";
import type { Task } from "../../task";
import type { Parts } from "./formula";

/** A model's columns: the regressors, and after them any instruments that are not among those. */
export interface ModelColumns {
  /** The regressors, under the names of their coefficients. */
  readonly design: Design;
  readonly all: Design;
  readonly instrumented?: Instrumented;
}

const keyOf = ({ numbers, factors, cells, weights }: ModelColumn): string =>
  [numbers.toSorted(), factors, cells, weights].join(";");

const withoutIntercept = (design: Design): Design => ({
  ...design,
  columns: design.columns.slice(1),
  intercept: false,
});

export function modelColumns(designs: readonly Design[], { absorbed, prefix = "" }: Parts): ModelColumns {
  const [regressors, listed] = absorbed.length > 0 ? designs.map(withoutIntercept) : designs;
  if (!listed) return { design: regressors, all: regressors };
  const [own, instruments] = [regressors, listed].map(({ columns }) => new Set(columns.map(keyOf)));
  const excluded = listed.columns.filter((column) => !own.has(keyOf(column)));
  const columns = [...regressors.columns, ...excluded];
  const named = (column: ModelColumn): ModelColumn =>
    instruments.has(keyOf(column)) ? column : { ...column, name: prefix + column.name };
  return {
    design: { ...regressors, columns: regressors.columns.map(named) },
    all: { ...regressors, columns },
    instrumented: {
      regressors: [...regressors.columns.keys()],
      instruments: [...columns.keys()].filter((j) => instruments.has(keyOf(columns[j]))),
      names: columns.map((column) => column.name),
    },
  };
}

/** The linear predictor of the columns that were kept. Its working coefficients are the model's own. */
export function* predictorWith(design: Design, kept: readonly number[], rows: Rows): Task<LinearPredictor> {
  const full = basisOf(design, rows.frame);
  const basis = { ...full, kept, columns: kept.map((j) => full.columns[j]), inModel: kept.map((j) => full.inModel[j]) };
  const predictor = { design, names: design.columns.map((column) => column.name), basis, offset: design.offset };
  // A new row that breaks a relation among the columns cannot be predicted.
  const rank = kept.length < full.kept.length && (yield* leastSquares(rows, full, { weight: WEIGHT, weighted: ZERO }));
  return rank ? { ...predictor, undetermined: linearPredictorOf(design, rank).undetermined } : predictor;
}
