import { DataFrame } from "../../data/frame";
import { denseColumns } from "../../design/design";
import { evaluateNewRows } from "../../design/new-rows";
import { asFactor } from "../../expr/functions/factors";
import { covarianceOf } from "../../fitted/coefficients";
import { checkLevel } from "../../inference/confidence";
import { labelledCovariance } from "../../inference/wald";
import type { Arguments } from "../../language/arguments";
import { builtin, modelBuiltin } from "../../language/builtin";
import { newRows, optionsOf, predict } from "../../language/builtins/methods";
import { fittedRowNames, rowValues, shownRowNames } from "../../language/fields";
import { controlFunction, fitCall, parametersOf, type Fields, type ScriptKind } from "../../language/model-function";
import {
  integerValue,
  listValue,
  logicalValue,
  matrixValue,
  namedValue,
  numberValue,
  printed,
  textValue,
  type Value,
} from "../../language/value";
import { inputOf } from "../../models/inputs";
import type { Model } from "../../models/model";
import { predictTerms } from "../../models/term-predictions";
import { rounded } from "../../report/model-summary";
import { printNamed } from "../../report/vectors";
import type { LabelledMatrix } from "../../results";
import type { Task } from "../../task";
import { confTypes } from "../survfit/curve";
import { SurvivalCurves } from "../survfit/curves";
import { curveFunctions, curvesValue, joinedField, strataFactor, withoutErrors } from "../survfit/script";
import { coxphKind } from ".";
import type { Concordance } from "./concordance";
import { baselineCurves, predictedCurves } from "./curves";
import { residualMatrixTypes, type CoxModel, type GlobalTest } from "./model";
import { coxZphMethod } from "./proportionality-script";
import { coxCoefficientTable, hazardRatioTable, summarizeCox } from "./summary";

/** The solver asks for every digit, so only the first matters. */
const CONTROL = "iter.max, eps, toler.chol, toler.inf, outer.max";

const definition = {
  kind: coxphKind,
  signature:
    "formula, data, weights, subset, na.action, init, control, ties, robust, model, x, y, method, id, cluster, eps",
  control: CONTROL,
};

function fitCoxCall(args: Arguments): Task<Model> {
  const isOlderName = args.has("method") && !args.has("ties");
  return fitCall(definition, isOlderName ? args.with("ties", args.value("method")) : args);
}

const coxOf = (args: Arguments, name = "object"): CoxModel => args.model(name) as CoxModel;

function predictCox(args: Arguments): Value {
  const type = args.choice("type", ["lp", "risk", "expected", "survival", "terms"]);
  if (type === "terms") return predict(args);
  const [model, data, seFit] = [coxOf(args), newRows(args), args.optional("se.fit", "flag")];
  const reference = args.choice("reference", ["strata", "sample", "zero"]);
  const result = model.predict(data, { ...optionsOf(args.context), type, seFit, reference });
  const named = (values: Float64Array): Value =>
    data ? numberValue(values, shownRowNames(data)) : rowValues(model, values);
  return result instanceof Float64Array
    ? named(result)
    : listValue({ fit: named(result.fit), "se.fit": named(result.seFit) });
}

function residualTable(args: Arguments): LabelledMatrix {
  const [model, weighted] = [coxOf(args), args.optional("weighted", "flag")];
  const type = args.choice("type", ["martingale", "deviance", "partial", ...residualMatrixTypes]) ?? "martingale";
  if (type !== "martingale" && type !== "deviance" && type !== "partial")
    return model.residualMatrix({ type, weighted });
  const values = model.residuals({ type: type === "deviance" ? type : "martingale", weighted });
  if (type !== "partial") return { columns: [""], values: Array.from(values, (value) => [value]) };
  const { labels, columns } = predictTerms(model, undefined, false, args.context);
  return { columns: labels, values: Array.from(values, (value, row) => columns.map((term) => value + term[row])) };
}

/** The sums of a table's rows for each value of `collapse`, which is usually the subject. */
function collapsed({ rows, columns, values }: LabelledMatrix, args: Arguments): LabelledMatrix {
  const { codes, levels } = asFactor(args.vector("collapse"));
  if (rows || args.choice("type", ["deviance", "martingale", "partial", ...residualMatrixTypes]) === "deviance")
    args.refuse("type", "residuals that add up over rows, since collapse is given");
  if (codes.length !== values.length || codes.includes(-1))
    args.refuse("collapse", `a value for each of the ${values.length} rows`);
  const sums = levels.map(() => columns.map(() => 0));
  values.forEach((row, i) => row.forEach((value, j) => (sums[codes[i]][j] += value)));
  return { rows: levels, columns, values: sums };
}

const residuals = builtin("object, type, collapse, weighted", (args) => {
  const table = args.has("collapse") ? collapsed(residualTable(args), args) : residualTable(args);
  const rows = table.rows ?? fittedRowNames(coxOf(args), table.values.length);
  return table.columns.length === 1 ? numberValue(table.values.flat(), rows) : matrixValue({ ...table, rows });
});

/** It has no columns for an intercept or for the strata. */
function modelMatrix(args: Arguments): Value {
  const [model, data] = [coxOf(args), args.optional("data", "frame")];
  const { frame, predictors: [{ design, names }] } = model.fit; // prettier-ignore
  const chunk = data ? evaluateNewRows(frame, [design], data, args.context) : model.training("model.matrix()").chunk;
  const [columns, rowCount] = [denseColumns(design, frame, chunk, args.context), chunk.length];
  const rowNames = data ? shownRowNames(data) : fittedRowNames(model, rowCount);
  return { kind: "matrix", rowCount, columns, columnNames: names, rowNames };
}

const COUNTS = ["concordant", "discordant", "tied.x", "tied.y", "tied.xy"];
const countsOf = ({ concordant, discordant, tiedX, tiedY, tiedXY }: Concordance): number[] => [
  concordant,
  discordant,
  tiedX,
  tiedY,
  tiedXY,
];

function concordanceValue(args: Arguments): Value {
  const [model, data] = [coxOf(args), newRows(args)];
  const found = data
    ? model.concordanceIn(data, optionsOf(args.context))
    : { ...model.concordance, n: model.fit.rowCount! };
  const [{ concordance, stdError }, count] = [found, { names: COUNTS, values: countsOf(found) }];
  const fields = {
    concordance: numberValue(concordance),
    count: namedValue(count),
    n: integerValue(found.n),
    var: numberValue(stdError ** 2),
  };
  return printed(
    listValue(fields),
    () => `n = ${found.n}\nConcordance = ${rounded(concordance)} (se = ${rounded(stdError)})\n${printNamed(count)}`,
  );
}

function baselineHazard(args: Arguments): Value {
  const [{ fit }, data] = [coxOf(args, "fit"), newRows(args)];
  if (data && data.rowCount !== 1) args.refuse("newdata", "one row");
  const curves = data
    ? predictedCurves(fit, data, {}, args.context)
    : baselineCurves(fit, args.optional("centered", "flag") ?? true, args.context);
  const [columns, strata] = [[joinedField(curves, "cumhaz"), joinedField(curves, "time")], strataFactor(curves)];
  const all = [...columns.map((values) => numberValue(values)), ...(strata ? [strata] : [])];
  return new DataFrame(["hazard", "time", "strata"].slice(0, all.length), all, columns[0].length);
}

const figuresOf = (model: CoxModel, { fit, logLik } = model): Fields => ({
  n: integerValue(fit.rowCount!),
  nevent: numberValue(fit.nobs),
  loglik: () => numberValue(fit.coefficients.names.length > 0 ? [model.nullLogLik, logLik] : logLik),
});

function fields(model: CoxModel): Fields {
  const { fit } = model;
  const { means, naiveCovariance, ties } = fit.cox;
  const square = (covariance: Float64Array) => (): Value => ({
    ...matrixValue(labelledCovariance(fit, covarianceOf(fit, covariance))),
    rowNames: undefined,
    columnNames: undefined,
  });
  return {
    ...figuresOf(model),
    var: square(fit.covariance),
    "naive.var": naiveCovariance && square(naiveCovariance),
    score: () => numberValue(model.tests.score.statistic),
    rscore: naiveCovariance && (() => numberValue(model.tests.robustScore!.statistic)),
    "wald.test": () => numberValue(model.tests.wald.statistic),
    means: numberValue(means, fit.coefficients.names),
    method: textValue(ties),
    residuals: () => rowValues(model, model.residuals()),
    "linear.predictors": () => numberValue(model.fitted()),
    "fitted.values": undefined,
    y() {
      const inputs = fit.frame.censoring === "counting" ? { start: ".entry", stop: "y" } : { time: "y" };
      const columns = [...Object.values(inputs), ".status"].map((input) => inputOf(model, input)!);
      return { kind: "matrix", rowCount: columns[0].length, columns, columnNames: [...Object.keys(inputs), "status"] };
    },
    concordance() {
      const found = model.concordance;
      return numberValue([...countsOf(found), found.concordance, found.stdError], [...COUNTS, "concordance", "std"]);
    },
  };
}

function summary(args: Arguments): Value {
  const [model, level] = [coxOf(args), checkLevel(args.optional("conf.int", "number"))];
  const { fit, tests, concordance, nullLogLik } = model;
  const test = (one?: GlobalTest): Value | undefined =>
    one && numberValue([one.statistic, one.df, one.pValue], ["test", "df", "pvalue"]);
  const figures = listValue({
    ...figuresOf(model),
    coefficients: matrixValue(coxCoefficientTable(fit)),
    "conf.int": matrixValue(hazardRatioTable(fit, level)),
    logtest: test(tests.likelihoodRatio),
    sctest: test(tests.score),
    waldtest: test(tests.wald),
    robscore: test(tests.robustScore),
    rsq: numberValue(
      [-tests.likelihoodRatio.statistic, 2 * nullLogLik].map((x) => -Math.expm1(x / fit.rowCount!)),
      ["rsq", "maxrsq"],
    ),
    "used.robust": logicalValue(tests.robustScore !== undefined),
    concordance: numberValue([concordance.concordance, concordance.stdError], ["C", "se(C)"]),
  });
  return printed(figures, () => summarizeCox(model, level));
}

export const coxphScript: ScriptKind<"coxph", CoxModel> = {
  ...definition,
  topic: "Cox models and survival curves",
  functions: {
    coxph: modelBuiltin(parametersOf(definition), fitCoxCall),
    "coxph.control": controlFunction(CONTROL),
    ...curveFunctions,
  },
  methods: {
    summary: builtin("object, conf.int", summary),
    predict: builtin("object, newdata, type, se.fit, reference", predictCox),
    residuals,
    resid: residuals,
    survfit: builtin("formula, newdata, se.fit, conf.int, conf.type", (args) => {
      const intervals = {
        confInt: args.optional("conf.int", "number"),
        confType: args.choice("conf.type", confTypes),
        ...withoutErrors(args),
      };
      const { curves } = coxOf(args, "formula").survfit(newRows(args), { ...optionsOf(args.context), ...intervals });
      return curvesValue(new SurvivalCurves(curves, args.matchedText(), intervals));
    }),
    basehaz: builtin("fit, newdata, centered", baselineHazard),
    concordance: builtin("object, newdata", concordanceValue),
    "model.matrix": builtin("object, data", modelMatrix),
    "cox.zph": coxZphMethod,
  },
  generics: ["summary", "quantile", "median", "tidy", "plot", "lines", "print", "["],
  fields,
};
