import type { Data } from "../../data/convert";
import type { FormulaLike } from "../../design/formula";
import { perFamily, predictorOf, type Family } from "../../families/family";
import { meanOf } from "../../families/loss";
import type { ModelKind } from "../../models/kind";
import { choiceOption, numberOption, solverOptions } from "../../models/options";
import { diagnosticPlots } from "../../models/plots/diagnostics";
import { fitTyped, runOnSource, type DataSource, type ModelOptions } from "../../models/typed-call";
import { call, isCall, type Expr } from "../../parser/expr";
import { runSync } from "../../task";
import { fitSurvreg, sidesOfSurvreg, type SurvregSettings } from "./estimate";
import { distributionNames } from "./family";
import { SurvregModel } from "./model";
import { comparisonTable, printSurvreg, summarizeSurvreg } from "./summary";

/** The options of `survreg`. */
export interface SurvregOptions<Source = Data> extends ModelOptions<Source>, SurvregSettings {}

const predictionsOf = perFamily((family: Family): Record<string, Expr> => {
  const link = predictorOf(0);
  return { response: meanOf(family), link, lp: link, linear: link };
});

/** The survival package's `survreg`. */
export const survregKind: ModelKind<"survreg", SurvregSettings, SurvregModel> = {
  name: "survreg",
  classes: ["survreg"],
  options: {
    dist: choiceOption(distributionNames),
    scale: { ...numberOption("a number from 0", (scale) => scale >= 0 && scale < Infinity), write: String },
    df: { ...numberOption("a positive number", (df) => df > 0 && df < Infinity), rName: "parms", write: String },
    ...solverOptions,
    start: { ...solverOptions.start, rName: "init" },
    maxit: { ...solverOptions.maxit, rName: "maxiter" },
  },
  conventions: {
    noun: "a parametric survival model",
    capabilities: ["terms", "sandwich", "effects"],
    predictions: ({ family }) => predictionsOf(family),
  },
  sides: {
    split: sidesOfSurvreg,
    join: ({ response }, [location, scale]) => ({
      response,
      right: scale && isCall(scale, "strata") ? call("+", location, scale) : location,
    }),
  },
  fit: fitSurvreg,
  model: (fitted) => new SurvregModel(fitted),
  print: printSurvreg,
  summary: summarizeSurvreg,
  plots: (model) => diagnosticPlots(model),
  details: {
    save: ({ dist, df, fixedScale, strata, nullLogLik }) => ({ dist, df, fixedScale, strata, nullLogLik }),
    load: (saved, fit) => ({
      ...fit,
      dist: saved.field("dist").choice(distributionNames),
      df: saved.field("df").number(),
      fixedScale: saved.optional("fixedScale")?.number(),
      strata: saved.optional("strata")?.texts(fit.predictors[1]?.names.length ?? 0),
      nullLogLik: saved.field("nullLogLik").number(),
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
