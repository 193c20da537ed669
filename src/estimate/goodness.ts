import { quiet, type Context } from "../context";
import { namesIn, substitute, template } from "../expr/substitute";
import { isGlmFamily, perFamily, predictorOf, type Family, type GlmFamily } from "../families/family";
import { logLikelihoodOf, readsWeight } from "../families/loss";
import { glmTerms } from "../families/scoring";
import { informativeRows, variablesAt } from "../fitted/at-estimate";
import type { Estimate, Fit } from "../fitted/fit";
import { constantDesign } from "../likelihood/basis";
import { sums, type PredictorVariable, type Rows } from "../likelihood/pass";
import { predictorsAt } from "../likelihood/problem";
import { name, type Expr } from "../parser/expr";
import type { Task } from "../task";
import { devianceAboutMean, estimateGlm } from "./glm-estimate";
import { checkResponse, type ResponseSummary } from "./response";

/** How well a model fits. The estimates do not need it, so for rows in memory it is computed when first asked for. */
export interface Goodness {
  /** NaN for a quasi-likelihood. */
  readonly logLik: number;
  /** The parameters that AIC counts. */
  readonly df: number;
  /** Of the model with only the intercept, if it has one, and the offset. NaN for a family with no deviance. */
  readonly nullDeviance: number;
  readonly dfNull: number;
}

export function* goodnessOf(fit: Fit, rows: Rows, context: Context): Task<Goodness> {
  const { family, predictors, nobs } = fit;
  if (!isGlmFamily(family) && fit.deviance !== undefined)
    return { logLik: -(fit.deviance as number) / 2, df: fit.rank, nullDeviance: NaN, dfNull: NaN };
  const response = yield* checkResponse(rows, family, quiet(context));
  const nullDeviance = isGlmFamily(family) ? yield* nullDevianceOf(fit, family, rows, response, context) : NaN;
  const { logLik, df } = yield* logLikelihoodAt(fit, family, rows, response);
  return { logLik, df, nullDeviance, dfNull: nobs - Number(predictors[0].design.intercept) };
}

/** As in R, a density that reads the dispersion takes it as the deviance over the number of rows. */
export function* logLikelihoodAt(
  estimate: Estimate,
  family: Family,
  rows: Rows,
  { weight }: ResponseSummary,
): Task<Pick<Goodness, "logLik" | "df">> {
  const logLikelihood = logLikelihoodOf(family);
  if (!logLikelihood) return { logLik: NaN, df: estimate.rank + Number(family.estimatesDispersion) };
  const isScaled = namesIn(logLikelihood).has("dispersion");
  const df = estimate.rank + Number(isScaled) + (family.estimatedConstants ?? 0);
  const dispersion = isScaled ? (estimate.deviance as number) / (readsWeight(family) ? rows.count : weight) : 1;
  if (dispersion <= 0) return { logLik: Infinity, df };
  const variables = variablesAt(estimate, { scalars: new Map([["dispersion", dispersion]]) });
  const [logLik] = yield* sums(informativeRows(estimate, rows), [logLikelihood], variables);
  return { logLik, df };
}

function* nullDevianceOf(
  fit: Fit,
  family: GlmFamily,
  rows: Rows,
  response: ResponseSummary,
  context: Context,
): Task<number> {
  const [part] = fit.predictors;
  const { intercept, offset } = part.design;
  if (intercept && offset !== undefined) {
    return (yield* estimateGlm(rows, { ...constantDesign, offset }, family, response, {}, quiet(context)))
      .deviance as number;
  }
  const predictors = [{ ...part, name: predictorOf(0).name, coefficients: [] }];
  const deviance = intercept
    ? yield* devianceAboutMean(rows, family, response.mean)
    : (yield* sums(rows, [glmTerms(family).deviance], { predictors }))[0];
  return Number.isNaN(deviance) ? Infinity : deviance;
}

const PREVIOUS = name(".previous");

/** IRLS's last weights, which are those of the iterate before the estimate. */
export const lastWeightOf = perFamily((family: GlmFamily): Expr => {
  return substitute(glmTerms(family).information, new Map([[predictorOf(0).name, PREVIOUS]]));
});

/** The predictor that `lastWeightOf` reads. */
export function previousOf({
  predictors,
  workingCoefficients,
  curvatureAt = workingCoefficients,
}: Estimate): PredictorVariable {
  return { ...predictorsAt(predictors, curvatureAt)[0], name: PREVIOUS.name };
}

const pearsonOf = perFamily((family: GlmFamily): Expr => {
  return template("weigh(last, residual^2)", {
    last: lastWeightOf(family),
    residual: glmTerms(family).residuals.working,
  });
});

/** Pearson's estimate, with the weights that R uses, or 1 where the family fixes it. */
export function* dispersionOf(estimate: Estimate, family: Family, rows: Rows): Task<number> {
  if (!family.estimatesDispersion || !isGlmFamily(family)) return 1;
  const df = rows.count - estimate.rank;
  if (df <= 0) return NaN;
  if (glmTerms(family).isLinear) return (estimate.deviance as number) / df;
  const variables = variablesAt(estimate, { predictors: [previousOf(estimate)] });
  const [pearson] = yield* sums(informativeRows(estimate, rows), [pearsonOf(family)], variables);
  return pearson / df;
}
