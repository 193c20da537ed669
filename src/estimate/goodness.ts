import { quiet, type Context } from "../context";
import type { Design } from "../design/model-frame";
import { namesIn, substitute, template } from "../expr/substitute";
import { isGlmFamily, perFamily, predictorOf, type Family, type GlmFamily } from "../families/family";
import { logLikelihoodOf, readsWeight } from "../families/loss";
import { glmTerms } from "../families/scoring";
import { informativeRows, variablesAt } from "../fitted/at-estimate";
import { coefficientsOf } from "../fitted/coefficients";
import { absorbsFactors, type Estimate, type Fit, type ResponseSummary } from "../fitted/fit";
import { pearsonOf, previousOf } from "../fitted/last-weights";
import { directionOf, isSeparated } from "../fitted/separation";
import { constantBasis, constantDesign } from "../likelihood/basis";
import { sums, type Rows, type RowVariables } from "../likelihood/pass";
import { name, number, type Expr } from "../parser/expr";
import type { Task } from "../task";
import { estimateGlm } from "./glm";
import { checkResponse } from "./response";
import { linkOf, type Guess } from "./starts";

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

/** The log-likelihood and the null deviance share a pass, unless the null model needs a fit of its own. */
export function* goodnessOf(fit: Fit, rows: Rows, context: Context): Task<Goodness> {
  const { family, predictors, nobs, random } = fit;
  if (random) return { logLik: random.logLik, df: random.df, nullDeviance: NaN, dfNull: NaN };
  if (!isGlmFamily(family) && fit.deviance !== undefined)
    return { logLik: -fit.deviance / 2, df: fit.rank, nullDeviance: NaN, dfNull: NaN };
  const response = fit.response ?? (yield* checkResponse(rows, family, quiet(context)));
  const [{ design: own, separation }] = predictors;
  const design = absorbsFactors(fit) ? { ...own, intercept: true } : own;
  const dfNull = nobs - Number(design.intercept);
  if (!isGlmFamily(family))
    return { ...(yield* logLikelihoodAt(fit, family, rows, response)), nullDeviance: NaN, dfNull };

  const nullModel = yield* nullPredictorOf(design, family, rows, response, context);
  const { total, df, variables } = logLikelihoodTerms(fit, family, rows, response);
  const logLikelihood = separation ? template("weigh(!separated, total)", { separated: isSeparated(), total }) : total;
  const more = [
    ...(variables.predictors ?? []),
    { ...nullModel, name: NULL.name },
    ...(separation ? [directionOf(separation)] : []),
  ];
  const [logLik, nullDeviance] = yield* sums(rows, [logLikelihood, nullDevianceOf(family)], {
    ...variables,
    predictors: more,
  });
  return { logLik, df, nullDeviance: Number.isNaN(nullDeviance) ? Infinity : nullDeviance, dfNull };
}

export function* logLikelihoodAt(
  estimate: Estimate,
  family: Family,
  rows: Rows,
  response: ResponseSummary,
): Task<Pick<Goodness, "logLik" | "df">> {
  const { total, df, variables } = logLikelihoodTerms(estimate, family, rows, response);
  if (total.kind === "number") return { logLik: total.value, df };
  const [logLik] = yield* sums(informativeRows(estimate, rows), [total], variables);
  return { logLik, df };
}

/** As in R, a density that reads the dispersion takes it as the deviance over the number of rows. */
function logLikelihoodTerms(
  estimate: Estimate,
  family: Family,
  rows: Rows,
  { weight }: ResponseSummary,
): { total: Expr; df: number; variables: RowVariables } {
  const total = logLikelihoodOf(family);
  if (!total) return { total: number(NaN), df: estimate.rank + Number(family.estimatesDispersion), variables: {} };
  const isScaled = namesIn(total).has("dispersion");
  const df = estimate.rank + Number(isScaled) + (family.estimatedConstants ?? 0);
  const dispersion = isScaled ? (estimate.deviance as number) / (readsWeight(family) ? rows.count : weight) : 1;
  const variables = variablesAt(estimate, { scalars: new Map([["dispersion", dispersion]]) });
  return { total: dispersion <= 0 ? number(Infinity) : total, df, variables };
}

const NULL = name(".null");

const nullDevianceOf = perFamily((family: GlmFamily) =>
  substitute(glmTerms(family).deviance, new Map([[predictorOf(0).name, NULL]])),
);

/** The linear predictor of the model with only a design's intercept, if it has one, and its offset. */
function* nullPredictorOf(
  { intercept, offset }: Design,
  family: GlmFamily,
  rows: Rows,
  response: ResponseSummary,
  context: Context,
): Task<Guess> {
  if (!intercept) return { basis: constantBasis, offset, coefficients: [] };
  if (offset === undefined)
    return { basis: constantBasis, coefficients: [linkOf(family.parameters[0].link, response.mean)] };
  const designs = [{ ...constantDesign, offset }];
  const { predictors, workingCoefficients } = yield* estimateGlm(
    { rows, family, designs, response },
    {},
    quiet(context),
  );
  return {
    basis: constantBasis,
    offset,
    coefficients: coefficientsOf({ predictors, workingCoefficients, family }).values,
  };
}

/** Pearson's estimate, with the weights that R uses, or 1 where the family fixes it. */
export function* dispersionOf(estimate: Estimate, family: Family, rows: Rows): Task<number> {
  if (!family.estimatesDispersion || !isGlmFamily(family)) return 1;
  const df = rows.count - estimate.rank;
  if (df <= 0) return NaN;
  if (glmTerms(family).isLinear) return (estimate.deviance as number) / df;
  if (estimate.pearson !== undefined) return estimate.pearson / df;
  const variables = variablesAt(estimate, { predictors: [previousOf(estimate)] });
  const [pearson] = yield* sums(informativeRows(estimate, rows), [pearsonOf(family)], variables);
  return pearson / df;
}
