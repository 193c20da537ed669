import type { Context } from "../context";
import type { GlmFamily } from "../families/family";
import type { Link } from "../families/links";
import { negativeBinomial, overdispersed } from "../families/negative-binomial";
import { poisson } from "../families/poisson";
import { glmTerms } from "../families/scoring";
import { twoPartFamily, type TwoPart } from "../families/two-part";
import type { Rows } from "../likelihood/pass";
import { predictorsAt, problemOf, startsOf } from "../likelihood/problem";
import type { Task } from "../task";
import { coefficientsOf } from "./coefficients";
import type { Control } from "./control";
import type { Estimate, Fit, Part } from "./fit";
import { record, type Labels } from "./fit-family";
import { estimateGlm } from "./glm-estimate";
import { SMALL_ROWS } from "./irls";
import { covarianceFrom, estimateFamily, findMaximum, type Maximum } from "./maximum";
import { checkResponse } from "./response";
import type { Training } from "./training";

/** The shape of a negative binomial. It is infinite, with no error, for counts that vary no more than Poisson counts. */
export interface Theta {
  readonly estimate: number;
  readonly stdError: number;
}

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
  const found = yield* findMaximum(rows, prepared.designs, joint, response, control, { ...context, warn });
  const estimate = coefficientsOf({ ...found, family: joint }).values.at(-1) as number;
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
  const guess = found.parts[0].separation ? undefined : predictorsAt(found.parts, found.at)[0];
  const glm =
    isSound && rows.count > SMALL_ROWS
      ? yield* glmAt(rows, family, found, context)
      : yield* estimateGlm(rows, prepared.designs[0], family, response, { guess }, context);
  const fit = yield* record(training, family, { ...glm, converged: found.converged }, labels);
  // As in MASS, the error of theta is that with the means held fixed. The last curvature is of log(theta).
  const stdError = estimate / Math.sqrt(found.hessian.at(-1) as number);
  return { ...fit, theta: isFinite ? { estimate, stdError } : { estimate: Infinity, stdError: NaN } };
}

/** The GLM that is already at its maximum. One pass gives its deviance and its expected information. */
function* glmAt(rows: Rows, family: GlmFamily, found: Maximum, context: Context): Task<Estimate> {
  const { method, iterations, converged, history } = found;
  const [parts, at] = [found.parts.slice(0, 1), found.at.slice(0, -1)];
  const { value, hessian } = yield* problemOf(rows, glmTerms(family).expected, parts).evaluate(at, 2);
  const covariance = covarianceFrom(hessian as Float64Array, parts, context);
  return { parts, at, covariance, rank: at.length, deviance: 2 * value, method, iterations, converged, history };
}

/** A zero-inflated or hurdle model. As in pscl, a theta is no coefficient. */
export interface TwoPartFit extends Fit {
  readonly twoPart: TwoPart;
  readonly theta?: Theta;
  /** Of a hurdle that is a second negative binomial count. */
  readonly zeroTheta?: Theta;
  /** The largest response, if the rows were in memory. */
  readonly largestCount?: number;
}

/** A part that keeps its working coefficient, and so its share of the covariance, but reports none. */
function unreported({ design, basis }: Part): Part {
  return {
    design: { ...design, columns: [] },
    basis: { ...basis, inModel: [{ at: [], weights: [] }], kept: [] },
    names: [],
  };
}

export function* fitTwoPart(
  training: Training,
  twoPart: TwoPart,
  control: Control,
  labels: Labels,
  context: Context,
): Task<TwoPartFit> {
  const { rows, prepared } = training;
  const family = twoPartFamily(twoPart);
  const response = yield* checkResponse(rows, family, context);
  const found = yield* estimateFamily(rows, prepared.designs, family, response, control, context);
  const thetaNamed = (name: string): Theta | undefined => {
    const k = family.parameters.findIndex((parameter) => parameter.name === name);
    if (k < 0) return undefined;
    const [limit] = found.parts[k].separation?.limits ?? [];
    if (limit !== undefined) return { estimate: limit, stdError: NaN };
    const at = startsOf(found.parts)[k];
    const estimate = Math.exp(found.at[at]);
    return { estimate, stdError: estimate * Math.sqrt(found.covariance[at * (found.at.length + 1)]) };
  };
  const parts = found.parts.map((part) => (part.natural ? unreported(part) : part));
  const counts = prepared.chunk?.numbers[rows.frame.inputs.find(({ name }) => name === "y")?.slot as number];
  return {
    ...(yield* record(training, family, { ...found, parts }, labels)),
    twoPart,
    theta: thetaNamed("theta"),
    zeroTheta: thetaNamed("zero_theta"),
    largestCount: counts && largestOf(counts),
  };
}

function largestOf(counts: Float64Array): number {
  let largest = 0;
  for (let row = 0; row < counts.length; row++) if (counts[row] > largest) largest = counts[row];
  return largest;
}
