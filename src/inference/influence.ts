import type { Chunk } from "../design/model-frame";
import { template } from "../expr/substitute";
import { perFamily, predictorOf, type GlmFamily } from "../families/family";
import { glmTerms } from "../families/scoring";
import { evaluateAt } from "../fitted/at-estimate";
import { jacobianOf, variancesOf } from "../fitted/coefficients";
import { lastWeightOf, previousOf } from "../fitted/last-weights";
import type { RowVariables } from "../likelihood/pass";
import { name, type Expr } from "../parser/expr";
import { testDispersion, type GlmFit } from "./fitted-model";

/** `value`, or 0 in a row that separation fits exactly, and that so tells nothing of what is finite. */
export const unlessSeparated = (value: Expr): Expr =>
  template("ifelse(abs(eta) == Inf, 0, value)", { eta: predictorOf(0), value });

/** A row's leverage, w x'(X'WX)⁻¹x. One within rounding of 1 is 1. */
export const leverageOf = perFamily((family: GlmFamily): Expr => {
  const hat = template("last * .form", { last: lastWeightOf(family) });
  return template("ifelse(hat > 1 - 1e-10, 1, hat)", { hat });
});

/** What `leverageOf` and the measures of influence read. */
export function influenceVariables(fit: GlmFit): RowVariables {
  const { deviance, dfResidual, rank } = fit;
  const dispersion = testDispersion(fit);
  return {
    predictors: [previousOf(fit)],
    forms: [{ name: ".form", basis: fit.predictors[0].basis, matrix: fit.covariance }],
    scalars: new Map(Object.entries({ ".scale": dispersion, ".deviance": deviance, ".df": dfResidual, ".rank": rank })),
  };
}

/** The one-step measures of Belsley, Kuh and Welsch (1980), and for GLMs of Williams (1987). */
const measuresOf = perFamily((family: GlmFamily) => {
  const { deviance, pearson } = glmTerms(family).residuals;
  const hat = unlessSeparated(leverageOf(family));
  const rest = template("ifelse(hat < 1, 1 - hat, NaN)", { hat });
  const parts = { deviance, pearson, hat, rest, last: lastWeightOf(family) };
  // The residual standard deviation without the row.
  const sigma = template("sqrt((.deviance - ifelse(hat < 1, deviance^2 / rest, 0)) / (.df - 1))", parts);
  const measure = (text: string): Expr => template(text, { ...parts, sigma });
  const likelihood = "sign(deviance) * sqrt(deviance^2 + hat * pearson^2 / rest)";
  const hasUnitScale = family.name === "binomial" || family.name === "poisson";
  return {
    hat,
    sigma,
    deviance: measure("deviance / sqrt(.scale * rest)"),
    pearson: measure("pearson / sqrt(.scale * rest)"),
    studentized: measure(hasUnitScale ? likelihood : `${likelihood} / sigma`),
    cook: measure("(pearson / rest)^2 * hat / (.scale * .rank)"),
    dffits: measure("deviance * sqrt(hat) / (sigma * rest)"),
    pull: unlessSeparated(measure("ifelse(hat < 1, sqrt(last) * deviance / rest, 0)")),
  };
});

export type Measure = keyof ReturnType<typeof measuresOf>;

/** One measure for each row of a chunk, in memory that grows with the rows alone. */
export function influence(fit: GlmFit, measure: Measure, chunk: Chunk): Float64Array {
  return evaluateAt(fit, [measuresOf(fit.family)[measure]], chunk, influenceVariables(fit))[0];
}

const CHANGE = name(".change");

/** For each of the coefficients `chosen`, how much each row moves it; if `scaled`, in standard errors without that row. */
export function coefficientChanges(
  fit: GlmFit,
  chosen: readonly number[],
  scaled: boolean,
  chunk: Chunk,
): Float64Array[] {
  const { pull, sigma } = measuresOf(fit.family);
  const [pulls, sigmas] = evaluateAt(fit, [pull, sigma], chunk, influenceVariables(fit));
  const [jacobian, variances, size] = [
    jacobianOf(fit),
    variancesOf(fit, fit.covariance),
    fit.workingCoefficients.length,
  ];
  return chosen.map((j) => {
    const { indices, weights } = jacobian[j] ?? { indices: [0], weights: [NaN] };
    // Row j of (X'WX)⁻¹, as the coefficients of a linear predictor.
    const coefficients = fit.workingCoefficients.map((_, k) =>
      indices.reduce((sum, row, i) => sum + weights[i] * fit.covariance[row * size + k], 0),
    );
    const predictors = [{ name: CHANGE.name, basis: fit.predictors[0].basis, coefficients }];
    const [changes] = evaluateAt(fit, [CHANGE], chunk, { predictors });
    const error = Math.sqrt(variances[j]);
    for (let row = 0; row < changes.length; row++)
      changes[row] *= scaled ? pulls[row] / (sigmas[row] * error) : pulls[row];
    return changes;
  });
}
