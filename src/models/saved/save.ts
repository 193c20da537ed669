import { frameToJson } from "../../design/save";
import { saveNumber, type SavedNumber } from "../../design/saved-part";
import type { Warning } from "../../errors";
import { fiveNumbers } from "../../report/describe";
import type { Model } from "../model";
import { checksumOf } from "./checksum";
import { saveFamily } from "./family";
import { saveNumbers, savePart } from "./parts";

export const FORMAT_VERSION = 1;

/** A model as JSON, without its rows. See docs/saved-models.md. A number that JSON lacks is a string such as `"NaN"`. */
export interface SavedModel {
  readonly formatVersion: number;
  /** The function that made it, such as `"glm"`. */
  readonly kind: string;
  readonly call: string;
  readonly formula: string;
  readonly coefficients: { readonly names: readonly string[]; readonly values: readonly SavedNumber[] };
  readonly statistics: Readonly<Record<string, SavedNumber | undefined>>;
  readonly warnings: readonly Warning[];
  readonly solver: object;
  /** What only its kind of model has. */
  readonly details: object;
  readonly family: object;
  readonly frame: object;
  readonly predictors: readonly object[];
  readonly working: object;
  /** Of the fields above. */
  readonly checksum: string;
}

/** The fields that the checksum covers. Any others in a file are the user's own. */
export const SAVED_FIELDS = [
  "formatVersion",
  "kind",
  "call",
  "formula",
  "coefficients",
  "statistics",
  "warnings",
  "solver",
  "details",
  "family",
  "frame",
  "predictors",
  "working",
] as const satisfies readonly (keyof SavedModel)[];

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
    missing: fit.missing,
    rank: fit.rank,
    dfResidual: fit.dfResidual,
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
    details: { ...(savedData(kind.details?.save(fit)) as object | undefined), residuals: residualsOf(model) },
    family: (kind.family?.save ?? saveFamily)(fit.family),
    frame: frameToJson({ frame: fit.frame, designs: fit.predictors.map((part) => part.design), terms: [] }),
    predictors: fit.predictors.map(savePart),
    working: {
      coefficients: saveNumbers(fit.workingCoefficients),
      covariance: Array.from(fit.workingCoefficients, (_, row) =>
        saveNumbers(fit.covariance.subarray(row * size, row * size + row + 1)),
      ),
    },
  };
  // A copy, so that changing it changes nothing in the model.
  return { ...structuredClone(saved), checksum: checksumOf(SAVED_FIELDS.map((field) => saved[field])) };
}
