import { frameToJson } from "../../design/save";
import { saveNumber, type SavedNumber } from "../../design/saved-part";
import type { Warning } from "../../errors";
import type { Theta } from "../../families/negative-binomial";
import type { NegativeBinomialFit } from "../../kinds/negative-binomial/estimate";
import type { TwoPartFit } from "../../kinds/two-part/estimate";
import type { Fit } from "../../fitted/fit";
import type { MixtureFit } from "../../kinds/mixture/mixture-fit";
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

const saveTheta = (theta?: Theta): object | undefined =>
  theta && { estimate: saveNumber(theta.estimate), stdError: saveNumber(theta.stdError) };

function mixtureDetails({ maxima, selection }: MixtureFit["mixture"]): object {
  return {
    maxima: maxima.map(({ logLik, prior, means, spurious }) => ({
      logLik: saveNumber(logLik),
      prior: saveNumbers(prior),
      means: saveNumbers(means),
      spurious,
    })),
    selection: selection.map(({ k, df, logLik, aic, bic }) => ({
      k,
      df,
      logLik: saveNumber(logLik),
      aic: saveNumber(aic),
      bic: saveNumber(bic),
    })),
  };
}

function detailsOf(fit: Fit): object {
  if (fit.kind === "mixture") return mixtureDetails((fit as MixtureFit).mixture);
  if (fit.kind === "glm.nb") return { theta: saveTheta((fit as NegativeBinomialFit).theta) };
  if (fit.kind !== "zeroinfl" && fit.kind !== "hurdle") return {};
  const { twoPart, theta, zeroTheta, largestCount } = fit as TwoPartFit;
  const { dist, zeroDist, link } = twoPart;
  return { dist, zeroDist, link, theta: saveTheta(theta), zeroTheta: saveTheta(zeroTheta), largestCount };
}

/** The quartiles of the residuals, for the kinds of model whose summary prints them. A list of each row's is not saved. */
function residualsOf(model: Model): object | undefined {
  const { kind, dfResidual } = model.fit;
  const isShown = kind === "lm" ? dfResidual > 5 : kind === "zeroinfl" || kind === "hurdle";
  const residuals = isShown ? model.residualSummary() : undefined;
  return (
    residuals && {
      quartiles: saveNumbers(fiveNumbers(residuals.values.filter(Number.isFinite))),
      weighted: residuals.weighted,
    }
  );
}

/** What `JSON.stringify` writes for a model. */
export function saveModel(model: Model): SavedModel {
  const { fit, goodness } = model;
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
    details: { ...detailsOf(fit), residuals: residualsOf(model) },
    family: saveFamily(fit.family),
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
