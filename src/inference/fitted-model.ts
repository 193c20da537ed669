import { quiet, type Context } from "../context";
import type { Design, ModelColumn } from "../design/model-frame";
import { TildefitError } from "../errors";
import { estimate } from "../estimate/fit-family";
import { logLikelihoodAt, type Goodness } from "../estimate/goodness";
import { SMALL_ROWS } from "../estimate/driver";
import { checkResponse, type ResponseSummary } from "../estimate/response";
import { withTraining, type Origin, type Training } from "../estimate/training";
import { isGlmFamily, type GlmFamily } from "../families/family";
import { logLikelihoodOf } from "../families/loss";
import { glmTerms } from "../families/scoring";
import { informativeRows, variablesAt } from "../fitted/at-estimate";
import { covarianceOf } from "../fitted/coefficients";
import { checkCapable, isCapable } from "../fitted/conventions";
import type { Estimate, Fit } from "../fitted/fit";
import { sums, type Rows } from "../likelihood/pass";
import { predictorsAt } from "../likelihood/problem";
import type { Expr } from "../parser/expr";
import type { Task } from "../task";
import { waldStatistic } from "./wald";

/** What inference needs of a model. */
export interface FittedModel {
  readonly fit: Fit;
  readonly origin?: Origin;
  readonly goodness: Goodness;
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
function* checkUnchanged({ fit, goodness }: FittedModel, rows: Rows): Task<void> {
  const { rowCount = fit.nobs } = fit;
  if (rows.count !== rowCount) {
    const counts = `${rows.count} rows, but the model was fitted to ${rowCount}`;
    throw new TildefitError("source-changed", `The source now has ${counts}.`);
  }
  const [loss, before] = isGlmFit(fit)
    ? [glmTerms(fit.family).deviance, fit.deviance]
    : [logLikelihoodOf(fit.family) as Expr, goodness.logLik];
  const sameLevels = rows.frame.factors.every(
    ({ levels }, slot) => `${levels}` === `${fit.frame.factors[slot].levels}`,
  );
  const [now] = sameLevels ? yield* sums(informativeRows(fit, rows), [loss], variablesAt(fit)) : [NaN];
  if (Math.abs(now - before) <= 1e-8 * (Math.abs(before) + 1)) return;
  throw new TildefitError("source-changed", "The source no longer has the rows that the model was fitted to.");
}

/** A fit that IRLS could make. */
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

/** How well a set of columns fits. */
export interface Submodel {
  readonly rank: number;
  /** For a family with no deviance of its own, minus twice the log-likelihood. */
  readonly deviance: number;
  /** Absent where the deviance was had without a fit. */
  readonly estimate?: Estimate;
}

/** The estimate of an submodel that was fitted. */
export const estimateOf = ({ estimate: found }: Submodel): Estimate => found as Estimate;

/** A fit with its rows open, ready to be compared with fits of fewer or other columns. */
export interface RefitContext extends Training {
  readonly fit: Fit;
  readonly response: ResponseSummary;
  readonly context: Context;
}

export function* refitContextOf(fit: Fit, training: Training, outer: Context): Task<RefitContext> {
  const context = quiet(outer);
  return { ...training, fit, context, response: yield* checkResponse(training.rows, fit.family, context) };
}

/** The design with only some of its columns. Their coding does not change, as in R. */
export function narrowed(design: Design, keep: (column: ModelColumn, index: number) => boolean): Design {
  const columns = design.columns.filter(keep);
  return { ...design, columns, intercept: design.intercept && columns[0] === design.columns[0] };
}

/** Fits the refits's family with another first design. On many rows it starts from `parent`. */
export function* refit(refits: RefitContext, design: Design, parent?: Estimate): Task<Submodel> {
  const { fit, rows, prepared, response, context } = refits;
  const isWarm = parent && rows.count > SMALL_ROWS && !parent.predictors[0].separation && isGlmFit(fit);
  const control = isWarm ? { guess: predictorsAt(parent.predictors, parent.workingCoefficients)[0] } : {};
  const found = yield* estimate(
    { rows, family: fit.family, designs: [design, ...prepared.designs.slice(1)], response },
    control,
    context,
  );
  return yield* submodelOf(refits, found);
}

export function* submodelOf({ fit, rows, response }: RefitContext, found: Estimate): Task<Submodel> {
  const deviance = found.deviance ?? -2 * (yield* logLikelihoodAt(found, fit.family, rows, response)).logLik;
  return { rank: found.rank, deviance, estimate: found };
}

/** The refits's model without the columns of some terms, which count from 1. The intercept is term 0. */
export function* without(refits: RefitContext, isDropped: (term: number) => boolean, mustFit = false): Task<Submodel> {
  const { fit } = refits;
  const [{ design, basis }] = fit.predictors;
  const dropped = design.columns.map(({ term }) => isDropped(term));
  const first = dropped.indexOf(true);
  if (first < 0) return yield* submodelOf(refits, fit);

  // Least squares needs no pass, unless the columns are ill-conditioned or an aliased one could come back.
  const kept = new Set(basis.kept);
  const isSettled = dropped.every((goes, j) => goes || j < first || kept.has(j));
  const isConditioned = basis.layout.derived.length === 0 && (first > 0 || !design.intercept);
  if (!mustFit && isGlmFit(fit) && glmTerms(fit.family).isLinear && isSettled && isConditioned) {
    const tested = basis.kept.filter((j) => dropped[j]);
    const rise = waldStatistic(fit.coefficients.values, covarianceOf(fit, fit.covariance), tested);
    return { rank: fit.rank - tested.length, deviance: fit.deviance + rise };
  }
  return yield* refit(
    refits,
    narrowed(design, (_, j) => !dropped[j]),
    fit,
  );
}
