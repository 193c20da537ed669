import { substitute } from "../expr/substitute";
import { predictorOf } from "../families/family";
import { memoized } from "../memo";
import { call, name, type Expr } from "../parser/expr";
import type { PredictorVariable, Rows } from "./pass";

/** The same rows, with every total's expression rewritten. A `sample` of them is of the plain rows. */
function rewritten(rows: Rows, rewrite: (expr: Expr) => Expr, predictors: readonly PredictorVariable[]): Rows {
  const once = memoized(rewrite);
  return {
    ...rows,
    total: (pass) =>
      rows.total({
        ...pass,
        predictors: [...(pass.predictors ?? []), ...predictors],
        totals: pass.totals.map((total) => ({ ...total, of: once(total.of) })),
      }),
  };
}

/** Multiplies each row's part in every total by `factor`, which may read `predictors`. A factor of 0 drops the row. */
export function reweighted(rows: Rows, factor: Expr, predictors: readonly PredictorVariable[] = []): Rows {
  return rewritten(rows, (expr) => call("weigh", factor, expr), predictors);
}

/** Adds `offset` to linear predictor `index` in every total, as fixing a coefficient does. */
export function withOffset(rows: Rows, offset: PredictorVariable, index = 0): Rows {
  const eta = predictorOf(index);
  const shifted = new Map([[eta.name, call("+", eta, name(offset.name))]]);
  return rewritten(rows, (expr) => substitute(expr, shifted), [offset]);
}
