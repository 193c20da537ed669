import { covarianceOf } from "../../fitted/coefficients";
import { labelledCovariance } from "../../inference/wald";
import type { Arguments } from "../../language/arguments";
import { builtin } from "../../language/builtin";
import { intervals } from "../../language/builtins/inferring";
import { predict, PREDICT } from "../../language/builtins/methods";
import { fittedRowNames, fittedValues, rowValues } from "../../language/fields";
import { controlFunction, modelFunction, type Fields, type ScriptKind } from "../../language/model-function";
import {
  integerValue,
  itemsOf,
  listValue,
  matrixValue,
  namedValue,
  numberValue,
  textValue,
  type Value,
} from "../../language/value";
import { survregKind } from ".";
import { survregDistributions } from "./family";
import type { SurvregModel } from "./model";
import { survregMatrixTypes, survregResidualTypes } from "./residuals";
import { locationCoefficients, nullRank, survregTable } from "./summary";

/** Only the first matters here: the solver asks for every digit. */
const CONTROL = "maxiter, iter.max, rel.tolerance, toler.chol, debug, outer.max";

const definition = {
  kind: survregKind,
  signature:
    "formula, data, weights, subset, na.action, dist, init, scale, control, parms, model, x, y, robust, cluster, score, rel.tolerance",
  control: CONTROL,
};

const modelOf = (args: Arguments): SurvregModel => args.model("object") as SurvregModel;

const coef = builtin("object", (args) => namedValue(locationCoefficients(modelOf(args))));

/** Maps the numbers of a vector or a matrix, which may look at the same place in another. */
function mapped(value: Value, other: Value, apply: (x: number, y: number) => number): Value {
  if (value?.kind === "matrix" && other?.kind === "matrix")
    return {
      ...value,
      columns: value.columns.map((column, j) => column.map((x, row) => apply(x, other.columns[j][row]))),
    };
  if (value?.kind !== "number" || other?.kind !== "number") return value;
  return { ...value, values: value.values.map((x, row) => apply(x, other.values[row])) };
}

/** `"uquantile"` is a quantile on the scale on which the model is linear. */
function predictSurvreg(args: Arguments): Value {
  const isUntransformed = args.optional("type", "text") === "uquantile";
  if (isUntransformed && args.has("interval")) args.refuse("interval", 'left out when type is "uquantile"');
  const result = predict(args, { type: isUntransformed ? "quantile" : undefined, p: [0.1, 0.9] });
  if (!isUntransformed || !survregDistributions[modelOf(args).fit.dist].isLog) return result;
  if (result?.kind !== "list") return mapped(result, result, Math.log);
  const [fit, errors] = itemsOf(result);
  return listValue({ fit: mapped(fit, fit, Math.log), "se.fit": mapped(errors, fit, (error, q) => error / q) });
}

const residuals = builtin("object, type, seed", (args) => {
  const model = modelOf(args);
  const type = args.choice("type", [...survregResidualTypes, ...survregMatrixTypes, "quantile"]);
  if (type !== "dfbeta" && type !== "dfbetas" && type !== "matrix")
    return rowValues(model, model.residuals({ type, seed: args.optional("seed", "number") }));
  const table = model.residualMatrix(type);
  return matrixValue({ ...table, rows: fittedRowNames(model, table.values.length) });
});

const confint = builtin("object, parm, level", (args) => {
  const model = modelOf(args);
  const table = intervals(args, model, { method: "wald" });
  const end = args.has("parm") ? undefined : model.fit.predictors[0].names.length;
  return matrixValue({ ...table, rows: table.rows?.slice(0, end), values: table.values.slice(0, end) });
});

const fields = (model: SurvregModel): Fields => ({
  coefficients: namedValue(locationCoefficients(model)),
  scale: numberValue(model.scale, model.fit.strata),
  var: () => matrixValue(model.vcov()),
  "naive.var":
    model.fit.naiveCovariance &&
    (() => matrixValue(labelledCovariance(model.fit, covarianceOf(model.fit, model.fit.naiveCovariance!)))),
  loglik: () => numberValue([model.nullLogLik, model.logLik]),
  df: integerValue(model.fit.rank),
  idf: integerValue(nullRank(model)),
  dist: textValue(model.fit.dist),
  "linear.predictors": () => fittedValues(model, model.predict(undefined, { type: "link" })),
});

export const survregScript: ScriptKind<"survreg", SurvregModel> = {
  ...definition,
  topic: "Parametric survival models",
  functions: {
    survreg: modelFunction(definition),
    "survreg.control": controlFunction(CONTROL),
  },
  methods: {
    coef,
    coefficients: coef,
    predict: builtin(PREDICT, predictSurvreg),
    residuals,
    resid: residuals,
    confint,
  },
  fields,
  summaryFields: (model) => ({
    ...fields(model),
    table: () => matrixValue(survregTable(model)),
    chi: () => numberValue(2 * (model.logLik - model.nullLogLik)),
    n: integerValue(model.nobs),
  }),
};
