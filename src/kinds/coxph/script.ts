import { DataFrame } from "../../data/frame";
import { covarianceOf } from "../../fitted/coefficients";
import { checkLevel } from "../../inference/confidence";
import { labelledCovariance } from "../../inference/wald";
import type { Arguments } from "../../language/arguments";
import { builtin, modelBuiltin } from "../../language/builtin";
import { newRows, optionsOf, predict } from "../../language/builtins/methods";
import { drawing, startPlot } from "../../language/builtins/plotting-canvas";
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
import { rounded } from "../../report/model-summary";
import { printNamed } from "../../report/vectors";
import type { Task } from "../../task";
import { confTypes } from "../survfit/curve";
import { SurvivalCurves } from "../survfit/curves";
import { curveFunctions, curvesValue, joinedField, strataFactor } from "../survfit/script";
import { coxphKind } from ".";
import type { Concordance } from "./concordance";
import { baselineCurves, predictedCurves } from "./curves";
import { residualMatrixTypes, type CoxModel, type GlobalTest } from "./model";
import { coxZph, proportionalityPlots, timeTransforms } from "./proportionality";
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

const residuals = builtin("object, type, weighted", (args) => {
  const [model, type] = [coxOf(args), args.choice("type", ["martingale", "deviance", ...residualMatrixTypes])];
  const weighted = args.optional("weighted", "flag");
  if (!type || type === "martingale" || type === "deviance") {
    const [values, weights] = [model.residuals({ type }), weighted ? inputOf(model, "weight") : undefined];
    return rowValues(model, weights ? values.map((value, row) => value * weights[row]) : values);
  }
  const table = model.residualMatrix({ type, weighted });
  const rows = table.rows ?? fittedRowNames(model, table.values.length);
  return table.columns.length === 1 ? numberValue(table.values.flat(), rows) : matrixValue({ ...table, rows });
});

const COUNTS = ["concordant", "discordant", "tied.x", "tied.y", "tied.xy"];
const countsOf = ({ concordant, discordant, tiedX, tiedY, tiedXY }: Concordance): number[] => [
  concordant,
  discordant,
  tiedX,
  tiedY,
  tiedXY,
];

function concordanceValue({ concordance: found, fit }: CoxModel): Value {
  const [{ concordance, stdError }, count] = [found, { names: COUNTS, values: countsOf(found) }];
  const fields = {
    concordance: numberValue(concordance),
    count: namedValue(count),
    n: integerValue(fit.rowCount!),
    var: numberValue(stdError ** 2),
  };
  return printed(
    listValue(fields),
    () =>
      `n = ${fit.rowCount}\nConcordance = ${rounded(concordance)} (se = ${rounded(stdError)})\n${printNamed(count)}`,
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

function proportionalityValue(args: Arguments): Value {
  const [terms, global] = ["terms", "global"].map((name) => args.optional(name, "flag"));
  const test = coxZph(coxOf(args, "fit"), {
    ...optionsOf(args.context),
    transform: args.choice("transform", timeTransforms),
    terms,
    global,
  });
  const { table, x, time, y, transform } = test;
  const labels = table.rows!.slice(0, y.length);
  const plot = drawing("x, var", (drawn) => {
    const [figures, chosen] = [(drawn.value("x"), proportionalityPlots(test)), drawn.optional("var", "vector")];
    const places = !chosen
      ? labels.keys()
      : chosen.kind === "text"
        ? drawn.texts("var").map((label) => labels.indexOf(label))
        : drawn.numbers("var").map((place) => place - 1);
    for (const place of places) startPlot(drawn, figures[place] ?? drawn.refuse("var", "one of the terms"));
  });
  const fields = listValue({
    table: matrixValue(table),
    x: numberValue(x),
    time: numberValue(time),
    y: { kind: "matrix", rowCount: x.length, columns: y, columnNames: labels },
    transform: textValue(transform),
  });
  return printed(fields, () => String(test), { methods: { plot } });
}

const figuresOf = ({ fit, nullLogLik, logLik }: CoxModel): Fields => ({
  n: integerValue(fit.rowCount!),
  nevent: numberValue(fit.nobs),
  loglik: numberValue(fit.coefficients.names.length > 0 ? [nullLogLik, logLik] : logLik),
});

function fields(model: CoxModel): Fields {
  const { fit } = model;
  const { means, naiveCovariance, scoreTest, ties } = fit.cox;
  const square = (covariance: Float64Array) => (): Value => ({
    ...matrixValue(labelledCovariance(fit, covarianceOf(fit, covariance))),
    rowNames: undefined,
    columnNames: undefined,
  });
  return {
    ...figuresOf(model),
    var: square(fit.covariance),
    "naive.var": naiveCovariance && square(naiveCovariance),
    score: numberValue(scoreTest),
    rscore: naiveCovariance && (() => numberValue(model.tests.robustScore!.statistic)),
    "wald.test": () => numberValue(model.tests.wald.statistic),
    means: numberValue(means, fit.coefficients.names),
    method: textValue(ties),
    residuals: () => rowValues(model, model.residuals()),
    "linear.predictors": () => numberValue(model.fitted()),
    "fitted.values": undefined,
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
    survfit: builtin("formula, newdata, conf.int, conf.type", (args) => {
      const intervals = { confInt: args.optional("conf.int", "number"), confType: args.choice("conf.type", confTypes) };
      const { curves } = coxOf(args, "formula").survfit(newRows(args), { ...optionsOf(args.context), ...intervals });
      return curvesValue(new SurvivalCurves(curves, args.matchedText(), intervals));
    }),
    basehaz: builtin("fit, newdata, centered", baselineHazard),
    concordance: builtin("object", (args) => concordanceValue(coxOf(args))),
    "cox.zph": builtin("fit, transform, terms, global", proportionalityValue),
  },
  generics: ["summary", "quantile", "median", "tidy", "plot", "lines"],
  fields,
};
