import type { Context } from "../../context";
import { regressionCovariance } from "../../inference/absorbed/covariance";
import { fitFamily, type Labels } from "../../estimate/fit-family";
import type { Training } from "../../estimate/training";
import { ONE } from "../../expr/algebra";
import type { GlmFamily } from "../../families/family";
import { glmTerms } from "../../families/scoring";
import { informativeRows, variablesAt } from "../../fitted/at-estimate";
import type { Task } from "../../task";
import { covarianceRule } from "./clusters";
import type { AbsorbedFit } from "./fit";
import { constantDeviance, controlIn, mended, NO_DETAILS, unscaled, type Plan } from "./plan";

/** With nothing to absorb it is `glm`'s fit, with fixest's covariance. */
export function* fitPlainGlm(
  training: Training,
  plan: Plan,
  family: GlmFamily,
  labels: Labels,
  context: Context,
): Task<AbsorbedFit> {
  const fit = yield* fitFamily(
    training,
    family,
    { ...controlIn(plan.settings), epsilon: plan.settings.glmTol ?? 1e-12 },
    labels,
    context,
  );
  const clustering = { ways: plan.ways, slots: plan.clusterSlots, fitted: training.prepared };
  const { rows, rule, clusters } = yield* covarianceRule(training, clustering, plan.settings, context);
  const residual = { expr: glmTerms(family).score, predictors: variablesAt(fit).predictors ?? [] };
  const scored = { basis: fit.predictors[0].basis, bread: fit.covariance, residual };
  const { matrix, dfTests } = yield* regressionCovariance(
    { rows: informativeRows(fit, rows), weight: ONE },
    scored,
    fit.dispersion,
    rule,
    context,
  );
  const covariance = mended(matrix, plan, context);
  return {
    ...fit,
    covariance: unscaled(covariance, fit.dispersion),
    dfTests,
    details: { ...NO_DETAILS, ...(yield* constantDeviance(plan, training.rows, context)), vcov: rule.type, clusters },
  };
}
