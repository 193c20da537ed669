import { substitute, template } from "../expr/substitute";
import { perFamily, predictorOf, type GlmFamily } from "../families/family";
import { glmTerms } from "../families/scoring";
import type { PredictorVariable } from "../likelihood/pass";
import { predictorsAt } from "../likelihood/problem";
import { name, type Expr } from "../parser/expr";
import type { Estimate } from "./fit";

/** The linear predictor at which IRLS took its last weights. */
export const PREVIOUS = name(".previous");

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

/** A row's part of Pearson's χ², as R takes it. */
export const pearsonOf = perFamily((family: GlmFamily): Expr => {
  return template("weigh(last, residual^2)", {
    last: lastWeightOf(family),
    residual: glmTerms(family).residuals.working,
  });
});
