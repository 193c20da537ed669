import { quiet, type Context } from "../../context";
import { positiveSemidefinite } from "../../inference/absorbed/covariance";
import type { Control } from "../../estimate/control";
import { checkResponse } from "../../estimate/response";
import { linkOf } from "../../estimate/starts";
import { predictorOf, type GlmFamily } from "../../families/family";
import { glmTerms } from "../../families/scoring";
import { constantBasis } from "../../likelihood/basis";
import { sums, type Rows } from "../../likelihood/pass";
import type { Task } from "../../task";
import type { ModelColumns } from "./columns";
import type { Grouping } from "./formula";
import type { Settings } from "./options";

// What the two ways of fitting share: with factors absorbed, and as a plain GLM.

/** What a request asks for, once its rows are open. */
export interface Plan extends ModelColumns {
  readonly settings: Settings;
  /** Nothing for least squares. */
  readonly family?: GlmFamily;
  readonly absorbed: readonly Grouping[];
  readonly ways: readonly Grouping[];
  /** The factor slots of those absorbed, and of each clustering. */
  readonly slots: readonly number[];
  readonly clusterSlots: readonly number[];
}

export const controlIn = ({ glmTol, glmIter, trace }: Settings): Control => ({
  epsilon: glmTol,
  maxIterations: glmIter,
  trace,
});

export const NO_DETAILS = {
  absorbed: [],
  dropped: { singletons: 0, perfect: 0 },
  vcov: "iid",
  clusters: [],
  withinSquares: NaN,
  lastStageSquares: NaN,
  tests: [],
  firstStages: [],
};

export function* constantDeviance(
  { family, design }: Plan,
  rows: Rows,
  context: Context,
): Task<{ constantDeviance?: number }> {
  if (!family || design.offset === undefined) return {};
  const { mean } = yield* checkResponse(rows, family, quiet(context));
  const eta = {
    name: predictorOf(0).name,
    basis: constantBasis,
    coefficients: [linkOf(family.parameters[0].link, mean)],
  };
  return { constantDeviance: (yield* sums(rows, [glmTerms(family).deviance], { predictors: [eta] }))[0] };
}

export const mended = (covariance: Float64Array, { ways, settings }: Plan, context: Context): Float64Array =>
  ways.length > 1 && !settings.keepsIndefinite ? positiveSemidefinite(covariance, context) : covariance;

/** A fit holds its covariance at a dispersion of 1, and symmetric to the last bit. */
export function unscaled(covariance: Float64Array, dispersion: number): Float64Array {
  const size = Math.sqrt(covariance.length);
  const mirrored = (at: number): number => covariance[(at % size) * size + Math.floor(at / size)];
  return covariance.map((entry, at) => (dispersion === 0 ? 0 : (entry + mirrored(at)) / 2 / dispersion));
}
