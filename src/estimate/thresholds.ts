import type { Design, ModelFrame } from "../design/model-frame";
import type { Family } from "../families/family";
import type { Estimate, LinearPredictor } from "../fitted/fit";
import { driftOf, limitAlongDrift } from "../fitted/separation";
import { basisOf } from "../likelihood/basis";
import { combine, sandwich, sparse, transpose, weightedSum, type Combination } from "../likelihood/layout";
import { startsOf } from "../likelihood/problem";
import type { Start } from "./run";

// The thresholds of an ordinal family stand in for the intercept of its first parameter. That design keeps its intercept
// while it is fitted, so that columns are centred and the rank is found as for any other model.

export const hasThresholds = ({ parameters }: Family): boolean => parameters.some(({ isThreshold }) => isThreshold);

/** The places of the thresholds among the working coefficients. */
function thresholdsIn(predictors: readonly LinearPredictor[], { parameters }: Family): Set<number> {
  return new Set(startsOf(predictors).filter((_, k) => parameters[k]?.isThreshold));
}

/** The same start, with the intercept moved into the thresholds. */
export function withInterceptAbsorbed(start: Start, family: Family): Start {
  const [first] = start.predictors;
  const { layout, columns, inModel, kept } = first.basis;
  const basis = { layout, columns: columns.slice(1), inModel: inModel.slice(1), kept: kept.slice(1) };
  const thresholds = thresholdsIn(start.predictors, family);
  const at = start.at.map((x, i) => (thresholds.has(i) ? x - start.at[0] : x)).slice(1);
  return { ...start, predictors: start.predictors.with(0, { ...first, basis }), at };
}

/** The plain columns of a design, and what marks the rows that they cannot predict, given that in the `fitted` layout. */
function plainColumns(
  design: Design,
  frame: ModelFrame,
  { basis: fitted, undetermined }: LinearPredictor,
): Pick<LinearPredictor, "basis" | "undetermined"> {
  const { layout, columns, inModel } = basisOf(design, frame);
  const kept = fitted.kept.map((j) => j - 1);
  const basis = { layout, kept, columns: kept.map((j) => columns[j]), inModel: kept.map((j) => inModel[j]) };
  if (!undetermined) return { basis };
  // A column may be aliased with the constant, so the ones stay in the layout, last.
  const { dense, firstDense } = fitted.layout;
  const amounts = [...combine([undetermined], [1], firstDense + dense.length)];
  const constant = dense.reduce((sum, { centre }, d) => sum - centre * amounts[firstDense + d], amounts[firstDense]);
  return {
    basis: { ...basis, layout: { ...layout, dense: [...layout.dense, dense[0]] } },
    undetermined: sparse(Float64Array.of(...amounts.toSpliced(firstDense, 1), constant)),
  };
}

/** The estimate in the model's own columns, with no intercept. What centring took from them goes into the thresholds. */
export function withoutIntercept(found: Estimate, family: Family, frame: ModelFrame): Estimate {
  const [first, ...others] = found.predictors;
  const { basis: centred, names, offset, separation } = first;
  const design = { ...first.design, columns: first.design.columns.slice(1), intercept: false };
  const plain = plainColumns(design, frame, first);

  // Each new coefficient in terms of the working ones.
  const [intercept, ...slopes] = transpose(centred.inModel, names.length);
  const thresholds = thresholdsIn(found.predictors, family);
  const moves = Array.from(found.workingCoefficients, (_, i): Combination => {
    if (i < centred.kept.length) return slopes[centred.kept[i] - 1];
    if (!thresholds.has(i)) return { indices: [i], weights: [1] };
    return { indices: [...intercept.indices, i], weights: [...intercept.weights.map((weight) => -weight), 1] };
  });
  const workingCoefficients = Float64Array.from(moves, (move) => weightedSum(move, found.workingCoefficients));
  const centredDrift = Float64Array.from(driftOf(found));
  const drift = Float64Array.from(moves, (move) => weightedSum(move, centredDrift));
  const predictor = {
    ...plain,
    design,
    offset,
    names: names.slice(1),
    separation: separation && {
      ...separation,
      ...plain,
      columns: separation.columns.map((j) => j - 1),
      drift: drift.slice(0, centred.kept.length),
    },
  };
  // A threshold is infinite if it still drifts once centring is undone.
  const starts = startsOf(found.predictors);
  const uncentred = (other: LinearPredictor, k: number): LinearPredictor => {
    const at = starts[k + 1];
    if (!separation || !thresholds.has(at) || other.separation?.limits.some(Number.isNaN)) return other;
    const limit = limitAlongDrift(workingCoefficients[at], drift[at]);
    const own = { basis: other.basis, direction: new Float64Array(1), drift: drift.slice(at, at + 1) };
    return { ...other, separation: Number.isFinite(limit) ? undefined : { ...own, columns: [0], limits: [limit] } };
  };
  const size = moves.length;
  const covariance = sandwich(moves, found.covariance, size, moves);
  return {
    ...found,
    predictors: [predictor, ...others.map(uncentred)],
    workingCoefficients,
    // Rounding leaves the two triangles a hair apart.
    covariance: covariance.map((entry, i) => (entry + covariance[(i % size) * size + Math.floor(i / size)]) / 2),
  };
}
