import { countSteps } from "../../deadline";
import { asTexts, type PlainColumn } from "../../expr/functions/coerce";
import type { Scale } from "../../fitted/means-modes";
import { limitAlongDrift } from "../../fitted/separation";
import type { Combination } from "../../likelihood/layout";
import { sumOfProducts } from "../../numeric/sums";
import { checkChoice } from "../../suggest";
import type { Adjustment, Side } from "./multiplicity";
import { backTransform } from "./scale";

/** A function of the coefficients. Every field is linear in it, so a contrast takes the same weighted sum of each. */
export interface Estimand {
  readonly value: number;
  /** Its gradient g in the working coefficients, and Vg. Its covariance with another is their product. */
  readonly gradient: Float64Array;
  readonly covariances: Float64Array;
  /** Beyond ±1 if the design cannot estimate it. */
  readonly aliasing: number;
  /** Its slope along the drift of coefficients that are on their way to infinity. */
  readonly drift: number;
  /** How much it has of the mean of absorbed effects, whose error is unknown. */
  readonly absorbed: number;
}

/** How means or contrasts are reported. */
export interface MeansInference {
  /** `"response"` undoes the link and any transformation of the response. The default is `"link"`. */
  readonly type?: "link" | "response";
  /** Whether there are intervals, and whether there are tests. Means have the first, and contrasts the second. */
  readonly infer?: boolean | readonly [intervals: boolean, tests: boolean];
  /** The default is 0.95. */
  readonly level?: number;
  /** The adjustment for multiplicity, within each group of `by`. */
  readonly adjust?: Adjustment;
  /** The columns whose values part the rows into groups. */
  readonly by?: string | readonly string[];
  /** What is tested against, on the scale of the link. The default is 0. */
  readonly null?: number;
  /** The alternative. The default is `"two-sided"`. */
  readonly side?: Side;
  /** Degrees of freedom, in place of the model's own. */
  readonly df?: number;
}

/** Marginal means, or contrasts of them. */
export interface Means {
  readonly estimands: readonly Estimand[];
  /** The columns that tell them apart. */
  readonly labels: ReadonlyMap<string, PlainColumn>;
  /** R's name for the column of their values. */
  readonly heading: string;
  readonly scale?: Scale;
  /** For all the differences of some means: the columns within whose groups they were taken. */
  readonly pairedWithin?: readonly string[];
  readonly averagedOver: readonly string[];
  readonly inference: MeansInference;
  degreesOfFreedom(gradient: Float64Array): number;
}

/** Σ weight × estimand. */
export function weightedSum(estimands: readonly Estimand[], { indices, weights }: Combination): Estimand {
  const size = estimands[0].gradient.length;
  const [gradient, covariances] = [new Float64Array(size), new Float64Array(size)];
  let [value, aliasing, drift, absorbed] = [0, 0, 0, 0];
  for (let i = 0; i < indices.length; i++) {
    countSteps(size);
    const [term, weight] = [estimands[indices[i]], weights[i]];
    value += weight * term.value;
    aliasing += weight * term.aliasing;
    drift += weight * term.drift;
    absorbed += weight * term.absorbed;
    for (let j = 0; j < size; j++) {
      gradient[j] += weight * term.gradient[j];
      covariances[j] += weight * term.covariances[j];
    }
  }
  return { value, gradient, covariances, aliasing, drift, absorbed };
}

export const estimateOf = ({ value, aliasing, drift }: Estimand): number =>
  Math.abs(aliasing) > 1 ? NaN : limitAlongDrift(value, drift);

export const covarianceBetween = (a: Estimand, b: Estimand): number =>
  sumOfProducts(a.gradient, 0, b.covariances, 0, a.gradient.length);

export function standardErrorOf(estimand: Estimand): number {
  const isKnown = Number.isFinite(estimateOf(estimand)) && Math.abs(estimand.absorbed) < 1e-8;
  return isKnown ? Math.sqrt(Math.max(0, covarianceBetween(estimand, estimand))) : NaN;
}

export function byColumnsOf({ labels, inference }: Means): string[] {
  return [inference.by ?? []].flat().map((column) => checkChoice("by", column, [...labels.keys()]));
}

/** The rows at each combination of `by`, in the order that they come. */
export function groupsOf({ labels, estimands }: Means, by: readonly string[]): number[][] {
  const values = by.map((column) => asTexts(labels.get(column)!));
  const groups = new Map<string, number[]>();
  estimands.forEach((_, row) => {
    const key = JSON.stringify(values.map((texts) => texts[row]));
    (groups.get(key) ?? groups.set(key, []).get(key)!).push(row);
  });
  return [...groups.values()];
}

/** The same with other settings. One that is undefined stays as it was. */
export function withInference(means: Means, settings: MeansInference): Means {
  const given = inferenceOptions.flatMap((key) => (settings[key] === undefined ? [] : [[key, settings[key]]]));
  return { ...means, inference: { ...means.inference, ...Object.fromEntries(given) } };
}

export const inferenceOptions = ["type", "infer", "level", "adjust", "by", "null", "side", "df"] as const;

/** Moves means to the scale of the response by the delta method, so that their contrasts are differences there. */
export function onResponseScale(means: Means): Means {
  const { scale, estimands } = means;
  if (!scale?.inverse) return means;
  const { values, slopes } = backTransform(scale.inverse, estimands.map(estimateOf));
  const moved = estimands.map((_, i) => ({
    ...weightedSum(estimands, { indices: [i], weights: [slopes[i]] }),
    value: values[i],
    aliasing: 0,
    // Absorbed effects no longer cancel in a difference.
    absorbed: estimands[i].absorbed && NaN,
  }));
  return { ...means, estimands: moved, heading: scale.heading, scale: undefined };
}
