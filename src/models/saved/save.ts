import { frameToJson } from "../../design/save";
import { saveNumber } from "../../design/saved-part";
import { fiveNumbers } from "../../report/describe";
import { copyOfData } from "../../results";
import type { Model } from "../model";
import { checksumOf } from "./checksum";
import { saveFamily } from "./family";
import { FORMAT_VERSION, SAVED_FIELDS, type SavedModel } from "./format";
import { saveNumbers } from "./parts";
import { predictionsOf, savePredictions } from "./predictions";
import { savePredictor } from "./predictors";

/** Plain data, with each number in the form that survives JSON. */
function savedData(value: unknown): unknown {
  if (typeof value === "number") return saveNumber(value);
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value) || ArrayBuffer.isView(value)) return Array.from(value as ArrayLike<unknown>, savedData);
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, savedData(item)]));
}

/** The quartiles of the residuals, for the kinds of model whose summary prints them. A list of each row's is not saved. */
function residualsOf(model: Model): object | undefined {
  const residuals = model.modelKind.showsResiduals?.(model.fit) ? model.residualSummary() : undefined;
  return (
    residuals && {
      quartiles: saveNumbers(fiveNumbers(residuals.values.filter(Number.isFinite))),
      weighted: residuals.weighted,
    }
  );
}

/** What `JSON.stringify` writes for a model. */
export function saveModel(model: Model): SavedModel {
  const { fit, goodness, modelKind: kind } = model;
  const size = fit.workingCoefficients.length;
  const statistics = {
    nobs: fit.nobs,
    ...(fit.rowCount !== undefined && { rowCount: fit.rowCount }),
    missing: fit.missing,
    rank: fit.rank,
    dfResidual: fit.dfResidual,
    ...(fit.dfTests !== undefined && { dfTests: fit.dfTests }),
    dispersion: fit.dispersion,
    ...(fit.deviance !== undefined && { deviance: fit.deviance }),
    logLik: goodness.logLik,
    df: goodness.df,
    nullDeviance: goodness.nullDeviance,
    dfNull: goodness.dfNull,
  };
  const saved: Omit<SavedModel, "checksum"> = {
    formatVersion: FORMAT_VERSION,
    kind: fit.kind,
    call: fit.call,
    formula: fit.formula,
    coefficients: { names: fit.coefficients.names, values: saveNumbers(fit.coefficients.values) },
    statistics: Object.fromEntries(Object.entries(statistics).map(([key, value]) => [key, saveNumber(value)])),
    warnings: fit.warnings.map(({ code, message }) => ({ code, message })),
    solver: {
      method: fit.method,
      iterations: fit.iterations,
      converged: fit.converged,
      history: saveNumbers(fit.history),
    },
    details: {
      ...(savedData(kind.details?.save(fit)) as object | undefined),
      residuals: residualsOf(model),
      random: savedData(fit.random),
    },
    family: { ...saveFamily(fit.family), parts: kind.family?.save(fit.family) },
    frame: frameToJson({ frame: fit.frame, designs: fit.predictors.map(({ design }) => design) }),
    predictors: fit.predictors.map((predictor) => savePredictor(predictor, fit.frame)),
    predictions: savePredictions(predictionsOf(fit), fit.family),
    working: {
      coefficients: saveNumbers(fit.workingCoefficients),
      covariance: Array.from({ length: fit.covariance.length > 0 ? size : 0 }, (_, row) =>
        saveNumbers(fit.covariance.subarray(row * size, row * size + row + 1)),
      ),
    },
  };
  // A copy, so that changing it changes nothing in the model.
  return { ...copyOfData(saved), checksum: checksumOf(SAVED_FIELDS.map((field) => saved[field])) };
}
