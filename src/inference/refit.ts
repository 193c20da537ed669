import { quiet, type Context } from "../context";
import type { Design, ModelColumn } from "../design/model-frame";
import { SMALL_ROWS } from "../estimate/driver";
import { isExactFit } from "../estimate/exact";
import { estimate, estimateWithRandomEffects } from "../estimate/fit-family";
import { logLikelihoodAt } from "../estimate/goodness";
import { estimateLinearMixed } from "../estimate/mixed/linear";
import { checkResponse } from "../estimate/response";
import type { Training } from "../estimate/training";
import { glmTerms } from "../families/scoring";
import { covarianceOf } from "../fitted/coefficients";
import { checkCapable, type Capability } from "../fitted/conventions";
import type { Estimate, Fit, ResponseSummary } from "../fitted/fit";
import { isLinearMixed } from "../fitted/random-effects";
import { predictorsAt } from "../likelihood/problem";
import type { Task } from "../task";
import { checkMaximum, isGlmFit, warnIfExact, withRows, type FittedModel, type GlmFit } from "./fitted-model";
import { coefficientsIn, formulaPredictors, prefixOf, sharersOf, type TermPlace } from "./model-terms";
import { waldStatistic } from "./wald";

/** How well a set of columns fits. */
export interface Submodel {
  readonly rank: number;
  /** For a family with no deviance of its own, minus twice the log-likelihood. */
  readonly deviance: number;
  /** Absent where the deviance was had without a fit. */
  readonly estimate?: Estimate;
}

/** The estimate of a submodel that was fitted. */
export const estimateOf = ({ estimate: found }: Submodel): Estimate => found as Estimate;

/** A fit with its rows open, ready to be compared with fits of fewer or other columns. */
export interface RefitContext extends Training {
  readonly fit: Fit;
  readonly response: ResponseSummary;
  readonly context: Context;
}

export function* refitContextOf(fit: Fit, training: Training, outer: Context): Task<RefitContext> {
  const context = quiet(outer);
  // A mixed model's deviances are minus twice its log-likelihoods, which need no scaling.
  const unscaled = fit.random ? { ...fit, dispersion: 1 } : fit;
  return { ...training, fit: unscaled, context, response: yield* checkResponse(training.rows, fit.family, context) };
}

/** Only Wald's tests read a robust covariance. */
export function warnIfRobust(fits: readonly Fit[], context: Context): void {
  if (!fits.some(({ naiveCovariance }) => naiveCovariance)) return;
  const remedy = "For tests with the robust errors, use waldtest() or linearHypothesis().";
  context.warn("inference", `Likelihood ratios and AIC take the rows as independent. ${remedy}`);
}

/** Opens a model's rows for refits, whose likelihoods are to be compared with its own. */
export function withRefits<T>(
  model: FittedModel,
  capability: Capability,
  purpose: string,
  context: Context,
  work: (refits: RefitContext) => Task<T>,
): Task<T> {
  checkCapable(model.fit, capability, purpose);
  checkMaximum(model.fit, purpose);
  warnIfExact([model.fit], context);
  warnIfRobust([model.fit], context);
  return withRows(model, purpose, context, function* (training) {
    return yield* work(yield* refitContextOf(model.fit, training, context));
  });
}

/** The design with only some of its columns. Their coding does not change, as in R. */
export function narrowed(design: Design, keep: (column: ModelColumn, index: number) => boolean): Design {
  const columns = design.columns.filter(keep);
  return { ...design, columns, intercept: design.intercept && columns[0] === design.columns[0] };
}

/** Fits the family with only some of the columns that the rows were opened with. On many rows it starts from `parent`. */
export function* refit(
  refits: RefitContext,
  keep: (place: TermPlace, column: ModelColumn, predictor: number) => boolean,
  parent?: Estimate,
): Task<Submodel> {
  const { fit, rows, prepared, response, context } = refits;
  const designs: Design[] = [];
  formulaPredictors(fit, prepared.designs.length).forEach((predictor, side) => {
    for (const k of sharersOf(fit, predictor))
      designs[k] = narrowed(prepared.designs[side], (column) => keep({ predictor, position: column.term }, column, k));
  });
  if (fit.conventions.refit)
    return yield* submodelOf(refits, yield* fit.conventions.refit(fit, refits, designs, context));
  const isWarm = parent && rows.count > SMALL_ROWS && !parent.predictors.some(({ separation }) => separation);
  const control = isWarm && isGlmFit(fit) ? { guess: predictorsAt(parent.predictors, parent.workingCoefficients) } : {};
  const prefixes = fit.predictors.map((_, k) => prefixOf(fit, k));
  const specification = { rows, family: fit.family, designs, prefixes, response };
  if (fit.random) {
    const mixed = isLinearMixed(fit)
      ? estimateLinearMixed({ rows, prepared: { ...prepared, designs } }, false, {}, context)
      : estimateWithRandomEffects(refits, specification, { nodes: fit.random.nodes }, context);
    return yield* submodelOf(refits, yield* mixed);
  }
  const found = yield* estimate(specification, control, context);
  return yield* submodelOf(refits, (yield* isExactFit(found, fit.family, rows)) ? { ...found, deviance: 0 } : found);
}

export function* submodelOf({ fit, rows, response }: RefitContext, found: Estimate): Task<Submodel> {
  if (found.random) return { rank: found.random.df, deviance: -2 * found.random.logLik, estimate: found };
  const deviance = found.deviance ?? -2 * (yield* logLikelihoodAt(found, fit.family, rows, response)).logLik;
  return { rank: found.rank, deviance, estimate: found };
}

export const isAmong = (terms: readonly TermPlace[], { predictor, position }: TermPlace): boolean =>
  terms.some((term) => term.predictor === predictor && term.position === position);

/** The model without the columns of some terms. With `mustFit` the result has an estimate. */
export function* without(refits: RefitContext, terms: readonly TermPlace[], mustFit = false): Task<Submodel> {
  const { fit } = refits;
  const dropped = new Set(terms.flatMap((term) => coefficientsIn(fit, term)));
  if (dropped.size === 0) return yield* submodelOf(refits, fit);
  const known = !mustFit && isGlmFit(fit) ? leastSquaresWithout(fit, dropped) : undefined;
  return known ?? (yield* refit(refits, (place) => !isAmong(terms, place), fit));
}

/** Least squares needs no pass, unless the columns are ill-conditioned or an aliased one could come back. */
function leastSquaresWithout(fit: GlmFit, dropped: ReadonlySet<number>): Submodel | undefined {
  const [{ design, basis }] = fit.predictors;
  const [kept, first] = [new Set(basis.kept), design.columns.findIndex((_, j) => dropped.has(j))];
  const isSettled = design.columns.every((_, j) => dropped.has(j) || j < first || kept.has(j));
  const isConditioned = basis.layout.derived.length === 0 && (first > 0 || !design.intercept);
  if (!glmTerms(fit.family).isLinear || !isSettled || !isConditioned) return undefined;
  const tested = basis.kept.filter((j) => dropped.has(j));
  const rise = waldStatistic(fit.coefficients.values, covarianceOf(fit, fit.covariance), tested);
  return { rank: fit.rank - tested.length, deviance: fit.deviance + rise };
}
