import type { Context } from "../../context";
import type { Control } from "../../estimate/control";
import { estimateWithRandomEffects, record, type Labels } from "../../estimate/fit-family";
import { checkResponse } from "../../estimate/response";
import type { Training } from "../../estimate/training";
import type { Family } from "../../families/family";
import type { Theta } from "../../families/negative-binomial";
import { coefficientsOf, variancesOf } from "../../fitted/coefficients";
import type { Fit, LinearPredictor } from "../../fitted/fit";
import type { Task } from "../../task";
import type { TwoPart } from "./family";

/** A zero-inflated or hurdle model. As in pscl, a theta is no coefficient. */
export interface TwoPartFit extends Fit {
  readonly twoPart: TwoPart;
  readonly theta?: Theta;
  /** Of a hurdle that is a second negative binomial count. */
  readonly zeroTheta?: Theta;
  /** The largest response, if the rows were in memory. */
  readonly largestCount?: number;
}

/** A constant that keeps its working coefficient, and so its share of the covariance, but reports none. */
function unreported({ design, basis }: LinearPredictor): LinearPredictor {
  return {
    design: { ...design, columns: [] },
    basis: { ...basis, inModel: [{ indices: [], weights: [] }], kept: [] },
    names: [],
  };
}

export function* fitTwoPart(
  training: Training,
  twoPart: TwoPart,
  family: Family,
  control: Control,
  labels: Labels,
  context: Context,
): Task<TwoPartFit> {
  const { rows, prepared } = training;
  const response = yield* checkResponse(rows, family, context);
  const specification = { rows, family, designs: prepared.designs, prefixes: ["count_", "zero_"], response };
  const found = yield* estimateWithRandomEffects(training, specification, control, context);
  const { names, values } = coefficientsOf({ ...found, family });
  const variances = variancesOf({ ...found, family }, found.covariance);
  const thetaNamed = (name: string): Theta | undefined => {
    if (!family.parameters.some((parameter) => parameter.name === name)) return undefined;
    const j = names.lastIndexOf(name);
    return { estimate: values[j], stdError: Math.sqrt(variances[j]) };
  };
  const predictors = found.predictors.map((predictor) => (predictor.natural ? unreported(predictor) : predictor));
  const counts = prepared.chunk?.numbers[rows.frame.inputs.find(({ name }) => name === "y")?.slot as number];
  return {
    ...(yield* record(training, family, { ...found, predictors }, labels)),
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
