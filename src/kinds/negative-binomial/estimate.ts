import type { Context } from "../../context";
import type { GlmFamily } from "../../families/family";
import type { Link } from "../../families/links";
import { negativeBinomial, overdispersed, type Theta } from "../../families/negative-binomial";
import { poisson } from "../../families/poisson";
import { glmTerms } from "../../families/scoring";
import type { Rows } from "../../likelihood/pass";
import { predictorsAt, problemOf } from "../../likelihood/problem";
import { curvatureOf } from "../../optim/problem";
import type { Task } from "../../task";
import { coefficientsOf } from "../../fitted/coefficients";
import type { Control } from "../../estimate/control";
import type { Estimate, Fit } from "../../fitted/fit";
import { record, type Labels } from "../../estimate/fit-family";
import { estimateGlm } from "../../estimate/glm";
import { SMALL_ROWS } from "../../estimate/driver";
import { maximiseFamily } from "../../estimate/family";
import { covarianceFrom } from "../../estimate/newton";
import { estimateOf, type Run } from "../../estimate/run";
import { checkResponse } from "../../estimate/response";
import type { Training } from "../../estimate/training";

/** A GLM of the negative binomial with theta held at its estimate, which is how R's tests and diagnostics treat it. */
export interface NegativeBinomialFit extends Fit {
  readonly theta: Theta;
}

/** Maximises over the coefficients and theta together, and then takes the GLM at that theta. */
export function* fitNegativeBinomial(
  training: Training,
  link: Link,
  control: Control,
  labels: Labels,
  context: Context,
): Task<NegativeBinomialFit> {
  const { rows, prepared } = training;
  const joint = overdispersed({ link });
  const response = yield* checkResponse(rows, joint, context);
  // The GLM tells of rank and separation itself.
  let isSound = true;
  const warn: Context["warn"] = (code, message) =>
    code === "no-convergence" ? context.warn(code, message) : void (isSound = false);
  const { designs } = prepared;
  const found = yield* maximiseFamily({ rows, family: joint, designs, response }, control, { ...context, warn });
  const estimate = coefficientsOf({ ...found, workingCoefficients: found.at, family: joint }).values.at(-1) as number;
  const isFinite = estimate > 0 && estimate < Infinity;
  const known = isFinite
    ? negativeBinomial(estimate, { link })
    : { ...poisson({ link }), name: "Negative Binomial(Inf)" };
  const family = { ...known, estimatesDispersion: false, estimatedConstants: 1 } as GlmFamily;
  if (!isFinite) {
    context.warn(
      "boundary",
      "The counts vary no more than Poisson counts, so theta is infinite and this is the Poisson fit.",
    );
  }
  const guess = found.predictors[0].separation ? undefined : predictorsAt(found.predictors, found.at)[0];
  const glm =
    isSound && rows.count > SMALL_ROWS
      ? yield* glmAt(rows, family, found, context)
      : yield* estimateGlm({ rows, family, designs, response }, { guess }, context);
  const fit = yield* record(training, family, { ...glm, response, converged: found.converged }, labels);
  // As in MASS, the error of theta is that with the means held fixed. The last curvature is of log(theta).
  const stdError = estimate / Math.sqrt(curvatureOf(found).diagonal().at(-1) as number);
  return { ...fit, theta: isFinite ? { estimate, stdError } : { estimate: Infinity, stdError: NaN } };
}

/** The GLM that is already at its maximum. One pass gives its deviance and its expected information. */
function* glmAt(rows: Rows, family: GlmFamily, joint: Run, context: Context): Task<Estimate> {
  const [predictors, at] = [joint.predictors.slice(0, 1), joint.at.slice(0, -1)];
  const { value, hessian } = yield* problemOf(rows, glmTerms(family).expected, predictors).evaluate(at, 2);
  const covariance = covarianceFrom(hessian as Float64Array, predictors, context);
  return estimateOf({ ...joint, predictors, at }, { covariance, deviance: 2 * value });
}
