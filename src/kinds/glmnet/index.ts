import type { FormulaLike } from "../../design/formula";
import type { ModelKind } from "../../models/kind";
import { fitTyped, runOnSource, type DataSource } from "../../models/typed-call";
import { runSync } from "../../task";
import { familyPredictions } from "../glm/predictions";
import { fitPenalised } from "./estimate";
import { GlmnetModel } from "./model";
import {
  cvOptions,
  pathOptions,
  type CvGlmnetOptions,
  type CvSettings,
  type GlmnetOptions,
  type PathSettings,
} from "./options";
import { loadPath, savePath } from "./path-fit";
import { crossValidationPlot, pathPlot } from "./plots";
import { printPath, summarizePath } from "./summary";

/** R's `glmnet`. */
export const glmnetKind: ModelKind<"glmnet", PathSettings, GlmnetModel> = {
  name: "glmnet",
  classes: ["glmnet"],
  options: pathOptions,
  conventions: {
    noun: "a penalised fit",
    capabilities: [],
    predictions: ({ family }) => familyPredictions(family),
    interpolates: true,
    withoutErrors:
      "The penalty biases its coefficients, and the same rows chose its columns, so the usual tests and intervals would mislead.",
  },
  fit: fitPenalised,
  model: (fitted) => new GlmnetModel(fitted),
  print: printPath,
  summary: summarizePath,
  plots: (model) => [model.fit.crossValidation ? crossValidationPlot(model) : pathPlot(model)],
  plotsWithoutRows: true,
  details: { save: savePath, load: loadPath },
};

/** R's `cv.glmnet`. */
export const cvGlmnetKind: ModelKind<"cv.glmnet", CvSettings, GlmnetModel> = {
  ...glmnetKind,
  name: "cv.glmnet",
  classes: ["cv.glmnet"],
  options: cvOptions,
};

/** Fits the lasso, ridge regression or the elastic net along a path of penalties: `glmnet("y ~ .", { data })`. */
export function glmnet(formula: FormulaLike, options: GlmnetOptions): GlmnetModel {
  return runSync(fitTyped(glmnetKind, formula, options));
}

/** `glmnet`, for streams and databases too. */
export function glmnetAsync(formula: FormulaLike, options: GlmnetOptions<DataSource>): Promise<GlmnetModel> {
  return runOnSource(fitTyped(glmnetKind, formula, options));
}

/** `glmnet`, with the penalty chosen by cross-validation. */
export function cvGlmnet(formula: FormulaLike, options: CvGlmnetOptions): GlmnetModel {
  return runSync(fitTyped(cvGlmnetKind, formula, options));
}

/** `cvGlmnet`, with pauses for the event loop. Its rows must be in memory. */
export function cvGlmnetAsync(formula: FormulaLike, options: CvGlmnetOptions): Promise<GlmnetModel> {
  return runOnSource(fitTyped(cvGlmnetKind, formula, options));
}
