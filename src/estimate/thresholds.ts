import type { Family } from "../families/family";
import type { Estimate, LinearPredictor } from "../fitted/fit";
import type { Basis } from "../likelihood/basis";
import { combine, sandwich, sparse, weightedSum, widthOf, type Combination } from "../likelihood/layout";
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

/** The estimate in a design with no intercept. What centring took from the columns goes back, and into the thresholds. */
export function withoutIntercept(found: Estimate, family: Family): Estimate {
  const [{ design, names, basis: centred, separation, ...first }, ...others] = found.predictors;
  const centres = centred.inModel.map(({ indices, weights }) => -(weights[indices.indexOf(0)] ?? 0));
  const ones = { indices: [centred.layout.firstDense], weights: [1] };
  const basis: Basis = {
    layout: centred.layout,
    columns: centred.columns.map((column, k) =>
      centres[k] ? sparse(combine([column, ones], [1, centres[k]], widthOf(centred.layout))) : column,
    ),
    inModel: centred.inModel.map((column) => sparse(combine([column], [1], names.length).subarray(1))),
    kept: centred.kept.map((j) => j - 1),
  };
  const predictor = {
    ...first,
    design: { ...design, columns: design.columns.slice(1), intercept: false },
    names: names.slice(1),
    basis,
    separation: separation && { ...separation, basis, columns: separation.columns.map((j) => j - 1) },
  };

  const [thresholds, shift] = [thresholdsIn(found.predictors, family), sparse(Float64Array.from(centres))];
  const moves = Array.from(found.workingCoefficients, (_, i): Combination =>
    thresholds.has(i)
      ? { indices: [...shift.indices, i], weights: [...shift.weights, 1] }
      : { indices: [i], weights: [1] },
  );
  const workingCoefficients = Float64Array.from(moves, (move) => weightedSum(move, found.workingCoefficients));
  // The thresholds follow a centred column whose coefficient is infinite.
  const isDragged = shift.indices.some((k) => separation?.columns.includes(centred.kept[k]));
  const dragged = (other: LinearPredictor, k: number): LinearPredictor => {
    const limits = [workingCoefficients[startsOf(found.predictors)[k + 1]] * Infinity];
    return { ...other, separation: { basis: other.basis, direction: new Float64Array(1), columns: [0], limits } };
  };
  return {
    ...found,
    predictors: [predictor, ...(isDragged ? others.map(dragged) : others)],
    workingCoefficients,
    covariance: sandwich(moves, found.covariance, moves.length, moves),
  };
}
