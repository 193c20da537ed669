import type { Context, ContextOptions } from "../../context";
import type { MatrixColumn } from "../../data/column";
import { DataFrame } from "../../data/frame";
import { toColumn } from "../../data/to-column";
import { toFormula } from "../../design/formula";
import type { ByLevel } from "../../fitted/conventions";
import type { LevelPrediction, Predicted, Prediction } from "../../fitted/predict";
import { isLinearMixed } from "../../fitted/random-effects";
import { residualTypes } from "../../fitted/residuals";
import { checkGlm } from "../../inference/fitted-model";
import { inputOf } from "../../models/inputs";
import type { Model } from "../../models/model";
import type { PredictOptions } from "../../models/predicting";
import { predictTerms, type TermPredictions } from "../../models/term-predictions";
import { deparse } from "../../parser/deparse";
import { formatNumber } from "../../report/numbers";
import type { Arguments } from "../arguments";
import { builtin, type Builtin, type Builtins } from "../builtin";
import { fittedRowNames, priorWeights, rowValues, shownRowNames, workingWeights } from "../fields";
import { member } from "../indexing";
import { printValue } from "../printing";
import { integerValue, listValue, matrixValue, namedValue, numberValue, printed, type Value } from "../value";
import { asFrame } from "./frames";

/** The options that make a model's method share a script's limits and warnings. */
export function optionsOf({ limits, signal, threads, functions, warn }: Context): ContextOptions {
  return {
    limits,
    signal,
    threads,
    functions: Object.fromEntries(functions),
    onWarning: ({ code, message }) => warn(code, message),
  };
}

/** The `newdata` argument, which may be a list. */
export const newRows = (args: Arguments): DataFrame | undefined =>
  args.has("newdata")
    ? args.value("newdata")?.kind === "list"
      ? asFrame(args.value("newdata"), "", args.context)
      : args.frame("newdata")
    : undefined;

function termsMatrix(model: Model, labels: readonly string[], columns: Float64Array[], data?: DataFrame): MatrixColumn {
  const rowCount = columns[0]?.length ?? 0;
  const rowNames = data ? shownRowNames(data) : fittedRowNames(model, rowCount);
  return { kind: "matrix", rowCount, columns, rowNames, columnNames: labels };
}

function withConstant(matrix: MatrixColumn, { values, names }: TermPredictions["constants"]): Value {
  const constant = numberValue(values, names);
  const print = (digits?: number): string =>
    `${printValue(matrix, { digits })}\nattr(,"constant")\n${printValue(constant, { digits })}`;
  return printed(matrix, print, { attributes: new Map([["constant", constant]]) });
}

function predictedTerms(args: Arguments, model: Model, data: DataFrame | undefined, seFit = false): Value {
  if (args.choice("interval", ["none", "confidence", "prediction"]) !== undefined)
    args.refuse("interval", 'left out when type is "terms"');
  const { labels, columns, errors, constants } = predictTerms(model, data, seFit, args.context);
  const fit = withConstant(termsMatrix(model, labels, columns, data), constants);
  return errors ? withErrors(model, fit, termsMatrix(model, labels, errors, data)) : fit;
}

function withErrors({ fit }: Model, estimate: Value, errors: Value): Value {
  return listValue({
    fit: estimate,
    "se.fit": errors,
    df: fit.conventions.sumsOfSquares ? integerValue(fit.dfResidual) : undefined,
    "residual.scale": numberValue(Math.sqrt(fit.dispersion)),
  });
}

export const PREDICT = "object, newdata, type, se.fit, interval, level, weights, p, re.form, allow.new.levels";

/** lme4's `re.form`: `NA` for no random effects, `NULL` for all, or a formula of some. */
function reFormOf(args: Arguments): PredictOptions["reForm"] {
  if (!args.has("re.form")) return undefined;
  const value = args.value("re.form");
  if (value?.kind === "code") return deparse(value.expr);
  return value?.kind === "logical" && Number.isNaN(value.values[0])
    ? false
    : args.refuse("re.form", "NA, NULL or a formula");
}

/** Which random effects a prediction takes. */
export const effectChoiceOf = (args: Arguments): Pick<PredictOptions, "reForm" | "allowNewLevels"> => ({
  reForm: reFormOf(args),
  allowNewLevels: args.optional("allow.new.levels", "flag"),
});

/** Numbers, or as in R a formula in the columns of the rows to predict. */
function newWeights(args: Arguments): PredictOptions["weights"] {
  if (!args.has("weights")) return undefined;
  const value = args.value("weights");
  return value?.kind === "code" ? deparse(toFormula(value.expr).right) : args.numbers("weights");
}

/** A matrix with a column for each level, or with standard errors or an interval a list of such matrices. */
export function levelValue(model: Model, result: LevelPrediction, data?: DataFrame, seFit = false): Value {
  const matrix = (columns?: Float64Array[]): Value | undefined =>
    columns && termsMatrix(model, result.levels, columns, data);
  if (!result.seFit) return termsMatrix(model, result.levels, result.fit, data);
  const [fit, errors, lwr, upr] = [result.fit, seFit ? result.seFit : undefined, result.lower, result.upper].map(
    matrix,
  );
  return listValue({ fit, "se.fit": errors, lwr, upr });
}

/** Several quantiles of each row, with a column for each. */
function quantileColumns(
  model: Model,
  data: DataFrame | undefined,
  options: PredictOptions,
  probabilities: number[],
): LevelPrediction {
  const each = probabilities.map((p): Partial<Prediction> => {
    const result = model.predict(data, { ...options, p }) as Float64Array | Prediction;
    return result instanceof Float64Array ? { fit: result } : result;
  });
  const [fit = [], seFit, lower, upper] = (["fit", "seFit", "lower", "upper"] as const).map(
    (field) => each[0][field] && each.map((one) => one[field] as Float64Array),
  );
  return { levels: probabilities.map((p) => `${formatNumber(100 * p)}%`), fit, seFit, lower, upper };
}

/** A kind may replace the `type`, and give the `p` that the type "quantile" has by default. */
export function predict(args: Arguments, own: { readonly type?: string; readonly p?: readonly number[] } = {}): Value {
  const [model, data] = [args.model("object"), newRows(args)];
  const seFit = args.optional("se.fit", "flag");
  const type = own.type ?? args.optional("type", "text");
  const isParameter = model.fit.family.parameters.some((parameter) => parameter.name === type);
  if (type && !isParameter && "terms".startsWith(type)) return predictedTerms(args, model, data, seFit);
  const quantities = model.fit.conventions.predictions(model.fit);
  const types = Object.keys(quantities);
  const chosen = types.includes(type ?? "")
    ? type
    : (["link", ...types, "quantile"].find((choice) => type && choice.startsWith(type)) ?? type);
  const options = {
    ...optionsOf(args.context),
    type: chosen as PredictOptions["type"],
    interval: args.choice("interval", ["none", "confidence", "prediction"]),
    level: args.optional("level", "number"),
    weights: newWeights(args),
    ...effectChoiceOf(args),
    seFit,
  };
  const probabilities = [...(args.optional("p", "numbers") ?? (chosen === "quantile" ? (own.p ?? []) : []))];
  if (probabilities.length > 1)
    return levelValue(model, quantileColumns(model, data, options, probabilities), data, seFit);
  const result = model.predict(data, { ...options, p: probabilities[0] }) as Predicted;
  if (Array.isArray(result)) {
    const { levels } = quantities[chosen ?? types[0]] as ByLevel;
    const codes = new Map(levels.map((level, code) => [level, code]));
    return {
      kind: "factor",
      levels,
      ordered: false,
      codes: Int32Array.from(result, (level) => codes.get(level!) ?? -1),
    };
  }
  if ("levels" in result) return levelValue(model, result, data, seFit);
  const {
    fit,
    seFit: errors,
    lower,
    upper,
  }: Partial<Prediction> & Pick<Prediction, "fit"> = result instanceof Float64Array ? { fit: result } : result;
  const rowNames = data ? shownRowNames(data) : fittedRowNames(model, fit.length);
  const estimate: Value =
    lower && upper
      ? {
          kind: "matrix",
          rowCount: fit.length,
          columns: [fit, lower, upper],
          rowNames,
          columnNames: ["fit", "lwr", "upr"],
        }
      : numberValue(fit, rowNames);
  return seFit && errors ? withErrors(model, estimate, numberValue(errors, rowNames)) : estimate;
}

function logLik(model: Model): Value {
  const { df } = model.goodness;
  const attributes = new Map([
    ["df", numberValue(df)],
    ["nobs", integerValue(model.nobs)],
  ]);
  return printed(numberValue(model.logLik), (digits) => `'log Lik.' ${formatNumber(model.logLik, digits)} (df=${df})`, {
    attributes,
  });
}

/** broom's names for what `tidy` and `glance` give. */
export function broomFrame(rows: readonly object[]): DataFrame {
  const special = new Map([
    ["logLik", "logLik"],
    ["aic", "AIC"],
    ["bic", "BIC"],
  ]);
  const keys = Object.keys(rows[0] ?? {});
  const names = keys.map((key) => special.get(key) ?? key.replace(/[A-Z]/g, (letter) => `.${letter.toLowerCase()}`));
  return new DataFrame(
    names,
    keys.map((key) =>
      toColumn(
        rows.map((row) => (row as Record<string, unknown>)[key]),
        key,
      ),
    ),
    rows.length,
  );
}

const method = (compute: (model: Model) => Value): Builtin =>
  builtin("object", (args) => compute(args.model("object")));

const coef = builtin("object", (args) => {
  const value = args.value("object");
  return value?.kind === "list"
    ? member(value, "coefficients", args.environment)
    : namedValue(args.model("object").coefficients);
});
const fitted = method((model) => rowValues(model, model.fitted()));
const residuals = builtin("object, type, seed, scaled", (args) => {
  const model = args.model("object");
  const type = args.choice("type", [...residualTypes, "partial"]);
  if (args.optional("scaled", "flag")) {
    if (!isLinearMixed(model.fit) || type === "partial" || type === "quantile")
      return args.refuse("scaled", "left out, but for lmer()");
    return rowValues(
      model,
      model.residuals({ type }).map((residual) => residual / Math.sqrt(model.fit.dispersion)),
    );
  }
  if (type !== "partial") return rowValues(model, model.residuals({ type, seed: args.optional("seed", "number") }));
  checkGlm(model.fit, 'type = "partial"');
  const { labels, columns, constants } = predictTerms(model, undefined, false, args.context);
  const working = model.residuals("working");
  const partial = columns.map((values) => values.map((value, row) => value + working[row]));
  return withConstant(termsMatrix(model, labels, partial), constants);
});

/** What a fitted model tells. */
export const methods: Builtins = {
  coef,
  coefficients: coef,
  vcov: method((model) => matrixValue(model.vcov())),
  fitted,
  "fitted.values": fitted,
  residuals,
  resid: residuals,
  predict: builtin(PREDICT, (args) => predict(args)),
  logLik: method(logLik),
  deviance: method((model) => numberValue(model.deviance)),
  "df.residual": method((model) => integerValue(model.fit.dfResidual)),
  nobs: method((model) => integerValue(model.nobs)),
  sigma: method((model) => numberValue(Math.sqrt(checkGlm(model.fit, "sigma()").deviance / model.fit.dfResidual))),
  family: method((model) => ({ kind: "family", family: model.fit.family })),
  weights: builtin("object, type", (args) => {
    const model = args.model("object");
    if (args.choice("type", ["prior", "working"]) === "working") return rowValues(model, workingWeights(model));
    return model.fit.conventions.sumsOfSquares && !inputOf(model, "weight")
      ? null
      : rowValues(model, priorWeights(model));
  }),
  glance: builtin("x", (args) => broomFrame([args.model("x").glance()])),
};
