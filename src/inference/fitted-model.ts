import { quiet, type Context } from "../context";
import { TildefitError } from "../errors";
import { EXACT_FIT } from "../estimate/exact";
import type { Goodness } from "../estimate/goodness";
import { withTraining, type Origin, type Training } from "../estimate/training";
import { isGlmFamily, type GlmFamily } from "../families/family";
import { logLikelihoodOf } from "../families/loss";
import { glmTerms } from "../families/scoring";
import { informativeRows, variablesAt } from "../fitted/at-estimate";
import { checkCapable, isCapable } from "../fitted/conventions";
import { absorbsFactors, type Fit } from "../fitted/fit";
import { sums, type Rows } from "../likelihood/pass";
import type { Expr } from "../parser/expr";
import type { Task } from "../task";

/** What inference needs of a model. */
export interface FittedModel {
  readonly fit: Fit;
  readonly origin?: Origin;
  readonly goodness: Goodness;
  /** Where `fit` leaves out some random effects: the fit with them all. */
  readonly whole?: Fit;
}

/** Where a model's rows are, for `purpose`, which cannot do without them. */
export function originOf({ origin }: FittedModel, purpose: string): Origin {
  if (origin) return origin;
  throw new TildefitError(
    "no-rows",
    `${purpose} needs the rows that were fitted, but a saved model does not keep them.`,
  );
}

/** Opens a model's rows for some work, and makes sure that they are still those of the fit. */
export function withRows<T>(
  model: FittedModel,
  purpose: string,
  context: Context,
  work: (training: Training) => Task<T>,
): Task<T> {
  const origin = originOf(model, purpose);
  return withTraining(origin, quiet(context), function* (training) {
    if (!origin.prepared) yield* checkUnchanged(model, training.rows);
    return yield* work(training);
  });
}

/** Rows that were read again must give the estimate the same deviance or log-likelihood as before. */
export function* checkUnchanged(model: FittedModel, rows: Rows): Task<void> {
  const { goodness, whole: fit = model.fit } = model;
  const { rowCount = fit.nobs } = fit;
  if (rows.count > rowCount && absorbsFactors(fit)) {
    const message = `The stream has ${rows.count} rows, and the fit kept ${rowCount} beside its absorbed factors. Give newdata, or fit rows in memory.`;
    throw new TildefitError("unsupported", message);
  }
  if (rows.count !== rowCount) {
    const counts = `${rows.count} rows, but the model was fitted to ${rowCount}`;
    throw new TildefitError("source-changed", `The source now has ${counts}.`);
  }
  const [loss, before] = fit.random
    ? [glmTerms(fit.family as GlmFamily).deviance, fit.random.squares!]
    : isGlmFamily(fit.family) && fit.deviance !== undefined
      ? [glmTerms(fit.family).deviance, fit.deviance]
      : [logLikelihoodOf(fit.family) as Expr, fit.deviance === undefined ? goodness.logLik : -fit.deviance / 2];
  const sameLevels = fit.frame.factors.every(
    ({ levels }, slot) => `${levels}` === `${rows.frame.factors[slot].levels}`,
  );
  // A likelihood that is interpolated, or is no sum over the rows, cannot be checked by one.
  if (sameLevels && (fit.conventions.refit || fit.conventions.interpolates)) return;
  function* summed(): Task<number> {
    return (yield* sums(informativeRows(fit, rows), [loss], variablesAt(fit)))[0];
  }
  const now = sameLevels ? yield* fit.conventions.logLikIn?.(fit, rows) ?? summed() : NaN;
  if (Math.abs(now - before) <= 1e-8 * (Math.abs(before) + 1)) return;
  // An exact fit records a deviance of 0, and not that of its rounding.
  if (fit.dispersion === 0 && now <= 1e-8 * goodness.nullDeviance) return;
  throw new TildefitError("source-changed", "The source no longer has the rows that the model was fitted to.");
}

/** A fit that IRLS could make. It has one linear predictor. */
export type GlmFit = Fit & { readonly family: GlmFamily; readonly deviance: number };

export const isGlmFit = (fit: Fit): fit is GlmFit => isCapable(fit, "glm") && isGlmFamily(fit.family);

export function checkGlm(fit: Fit, purpose: string): GlmFit {
  checkCapable(fit, "glm", purpose);
  if (isGlmFit(fit)) return fit;
  throw new TildefitError("unsupported", `${purpose} needs a linear model or a GLM, whose family has a deviance.`);
}

/** Likelihood ratios hold only between maxima of the likelihood. */
export function checkMaximum({ method }: Fit, purpose: string): void {
  if (method !== "firth") return;
  const message = `${purpose} compares maxima of the likelihood, and a Firth fit is not one. Use Wald tests and intervals.`;
  throw new TildefitError("unsupported", message);
}

/** What scales a fit's tests. An exact fit has none. */
export const testDispersion = ({ dispersion }: Fit): number => dispersion || NaN;

/** Says why the tests of an exact fit are blank. */
export function warnIfExact(fits: readonly Pick<Fit, "dispersion">[], context: Context): void {
  if (fits.some(({ dispersion }) => dispersion === 0)) context.warn("perfect-fit", EXACT_FIT);
}
