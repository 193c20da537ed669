import type { FormulaLike } from "../../design/formula";
import { fitFamily } from "../../estimate/fit-family";
import { gaussian } from "../../families/gaussian";
import { linkAndResponse } from "../../fitted/predict";
import type { ModelKind } from "../../models/kind";
import { Model } from "../../models/model";
import { fitRequest, specOf } from "../../models/request";
import { fitTyped, runOnSource, type DataSource, type ModelOptions } from "../../models/typed-call";
import { runSync } from "../../task";
import { printLinearFit, summarizeLinearFit } from "./summary";

/** A linear model, by least squares. */
export const lmKind: ModelKind<"lm"> = {
  name: "lm",
  classes: ["lm"],
  options: {},
  conventions: {
    noun: "a linear model",
    capabilities: ["glm", "terms", "profile", "sandwich", "effects"],
    predictions: linkAndResponse,
    sumsOfSquares: true,
    waldTestIsF: true,
    coeftestIsT: true,
  },
  fit: (request, context) =>
    fitRequest(request, specOf(request, "real"), context, (training, labels, told) =>
      fitFamily(training, gaussian(), {}, labels, told),
    ),
  model: (fitted) => new Model(fitted),
  print: ({ fit }) => printLinearFit(fit),
  summary: (model) => summarizeLinearFit(model.fit, model.goodness, model.residualSummary()),
  // With fewer, R lists each row's.
  showsResiduals: ({ dfResidual }) => dfResidual > 5,
  plotsResiduals: true,
};

/** Fits a linear model by least squares: `lm("y ~ x", { data })`. */
export function lm(formula: FormulaLike, options: ModelOptions): Model {
  return runSync(fitTyped(lmKind, formula, options));
}

/** `lm`, for streams and databases too. */
export function lmAsync(formula: FormulaLike, options: ModelOptions<DataSource>): Promise<Model> {
  return runOnSource(fitTyped(lmKind, formula, options));
}
