import type { Data } from "../../data/convert";
import type { FormulaLike } from "../../design/formula";
import { fold } from "../../expr/substitute";
import { perFamily, predictorOf, type Family } from "../../families/family";
import { meanOf } from "../../families/loss";
import type { ModelKind } from "../../models/kind";
import { choiceOption, nAGQ, numberOption, solverOptions } from "../../models/options";
import { loadNumbers } from "../../models/saved/parts";
import { fitTyped, runOnSource, type DataSource, type ModelOptions } from "../../models/typed-call";
import { call, isCall, type Expr } from "../../parser/expr";
import { runSync } from "../../task";
import { robustOptions, type RobustSettings } from "../survfit/request";
import { fitSurvreg, sidesOfSurvreg, type SurvregSettings } from "./estimate";
import { distributionNames } from "./family";
import { SurvregModel } from "./model";
import { comparisonTable, printSurvreg, summarizeSurvreg } from "./summary";

/** The options of `survreg`. */
export interface SurvregOptions<Source = Data> extends ModelOptions<Source>, SurvregSettings {
  /** An expression in the columns, such as `"clinic"`. The standard errors then allow for dependence within each. */
  readonly cluster?: string;
  /** Standard errors from the sandwich. The default is true with a cluster. */
  readonly robust?: boolean;
}

const predictionsOf = perFamily((family: Family): Record<string, Expr> => {
  const link = predictorOf(0);
  return { response: meanOf(family), link, lp: link, linear: link };
});

/** The survival package's `survreg`. */
export const survregKind: ModelKind<"survreg", SurvregSettings & Omit<RobustSettings, "id">, SurvregModel> = {
  name: "survreg",
  classes: ["survreg"],
  options: {
    dist: choiceOption(distributionNames),
    scale: { ...numberOption("a number from 0", (scale) => scale >= 0 && scale < Infinity), write: String },
    df: { ...numberOption("a positive number", (df) => df > 0 && df < Infinity), rName: "parms", write: String },
    cluster: robustOptions.cluster,
    robust: robustOptions.robust,
    ...solverOptions,
    start: { ...solverOptions.start, rName: "init" },
    maxit: { ...solverOptions.maxit, rName: "maxiter" },
    nAGQ,
  },
  conventions: {
    noun: "a parametric survival model",
    capabilities: ["terms", "sandwich", "effects"],
    predictions: ({ family }) => predictionsOf(family),
    meansDf: ({ random, dfResidual }) => (random ? Infinity : dfResidual),
  },
  sides: {
    split: sidesOfSurvreg,
    join({ response, right }, [location, scale]) {
      const kept = scale && isCall(scale, "strata") ? [scale] : [];
      fold(right, (expr) => void (isCall(expr, "cluster") && kept.push(expr)));
      return { response, right: kept.reduce((sum, term) => call("+", sum, term), location) };
    },
  },
  fit: fitSurvreg,
  model: (fitted) => new SurvregModel(fitted),
  print: printSurvreg,
  summary: summarizeSurvreg,
  plotsResiduals: true,
  details: {
    save: ({ dist, df, fixedScale, strata, nullLogLik, naiveCovariance }) => ({
      dist,
      df,
      fixedScale,
      strata,
      nullLogLik,
      naiveCovariance,
    }),
    load: (saved, fit) => ({
      ...fit,
      dist: saved.field("dist").choice(distributionNames),
      df: saved.field("df").number(),
      fixedScale: saved.optional("fixedScale")?.number(),
      strata: saved.optional("strata")?.texts(fit.predictors[1]?.names.length ?? 0),
      nullLogLik: saved.field("nullLogLik").number(),
      naiveCovariance:
        saved.optional("naiveCovariance") &&
        Float64Array.from(loadNumbers(saved.field("naiveCovariance"), fit.covariance.length)),
    }),
  },
  compare: comparisonTable,
};

/** Fits a parametric model to censored responses: `survreg("Surv(time, status) ~ age", { data, dist: "weibull" })`. */
export function survreg(formula: FormulaLike, options: SurvregOptions): SurvregModel {
  return runSync(fitTyped(survregKind, formula, options));
}

/** `survreg`, for streams and databases too. */
export function survregAsync(formula: FormulaLike, options: SurvregOptions<DataSource>): Promise<SurvregModel> {
  return runOnSource(fitTyped(survregKind, formula, options));
}
