import type { LevelPrediction } from "../../fitted/predict";
import type { Arguments } from "../../language/arguments";
import { builtin, type Builtin } from "../../language/builtin";
import { predict } from "../../language/builtins/methods";
import type { Fields } from "../../language/model-function";
import { integerValue, matrixValue, numberValue, textValue, type Value } from "../../language/value";
import { DenseCurvature } from "../../linalg/curvature";
import type { Model } from "../../models/model";
import { toRows } from "../../optim/objective";
import type { CategoricalModel } from "./model";

/** Arguments of R's that choose only the way to the maximum, or what is kept of it, and so change nothing here. */
export const CONTROL = "maxit, trace, reltol, abstol";

export const fittedProbabilities = (model: CategoricalModel): LevelPrediction =>
  model.predict(undefined, { type: "probs" });

/** As in R, the probabilities of one row are a vector. */
export function predictLevels(args: Arguments): Value {
  const value = predict(args);
  if (value?.kind !== "matrix" || value.rowCount !== 1) return value;
  return numberValue(
    value.columns.map(([probability]) => probability),
    value.columnNames,
  );
}

/** A method that gives what `$` reads under that name. */
export const methodOf = <M extends Model>(read: (model: M) => Value): Builtin =>
  builtin("object", (args) => read(args.model("object") as M));

/** What `$` reads from both kinds of model. */
export const categoricalFields = (model: CategoricalModel): Fields => ({
  lev: textValue(model.levels),
  edf: integerValue(model.fit.rank),
  convergence: integerValue(Number(!model.converged)),
  "df.residual": numberValue(model.fit.dfResidual),
  Hessian() {
    const { rows, columns, values } = model.vcov();
    const inverse = DenseCurvature.of(Float64Array.from(values.flat())).inverseBlock();
    return matrixValue({ rows, columns, values: toRows(inverse, columns.length) });
  },
});
