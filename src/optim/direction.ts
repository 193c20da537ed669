import { CholeskyDecomposition, EigenvalueDecomposition, Matrix } from "ml-matrix";
import { dot, freeParameters, isBlocked, magnitude, type Point, type Setting } from "./solver";

/** The step to the minimum of a quadratic model. */
export interface ModelStep {
  readonly direction: Float64Array;
  /** The fall in value that the model predicts: half of Newton's decrement, which no change of units alters. */
  readonly gain: number;
  /** Where the model is not convex, the direction in which it curves down most, scaled to a fall of one. */
  readonly downhill?: Float64Array;
}

/** Eigenvalues below this, in a matrix with a unit diagonal, are rounding error. */
const LEAST_EIGENVALUE = 1e-14;

/** Newton's step under `curvature`, for the parameters that it does not push against their bounds. */
export function modelStep(point: Point, curvature: Float64Array, setting: Setting): ModelStep {
  let free = freeParameters(point, setting);
  for (;;) {
    const step = freeStep(point, curvature, free, setting);
    const unblocked = free.filter((i) => !isBlocked(point.at, i, step.direction[i], setting));
    if (unblocked.length === free.length) return step;
    free = unblocked;
  }
}

function freeStep(point: Point, curvature: Float64Array, free: readonly number[], setting: Setting): ModelStep {
  const size = point.at.length;
  const gradient = point.gradient!;
  if (free.length === 0) return { direction: new Float64Array(size), gain: 0 };
  const units = naturalUnits(point, curvature, free, setting);
  const scaled = new Matrix(free.map((i, a) => free.map((j, b) => curvature[i * size + j] / (units[a] * units[b]))));
  const descent = Matrix.columnVector(free.map((i, a) => -gradient[i] / units[a]));
  const unscale = (vector: readonly number[], length = 1): Float64Array => {
    const full = new Float64Array(size);
    free.forEach((i, a) => (full[i] = (length * vector[a]) / units[a]));
    return full;
  };
  const toStep = (solution: Matrix): ModelStep => {
    const direction = unscale(solution.getColumn(0));
    return { direction, gain: -dot(gradient, direction) / 2 };
  };
  if (!Number.isFinite(scaled.sum())) return toStep(descent);

  const factor = new CholeskyDecomposition(scaled);
  if (factor.isPositiveDefinite() && Math.min(...factor.lowerTriangularMatrix.diag()) > 1e-7)
    return toStep(factor.solve(descent));

  // With each eigenvalue replaced by its size, the step goes downhill and away from saddles (Greenstadt 1967).
  const { realEigenvalues: values, eigenvectorMatrix: vectors } = new EigenvalueDecomposition(scaled, {
    assumeSymmetric: true,
  });
  const sizes = values.map((value) => Math.max(Math.abs(value), LEAST_EIGENVALUE));
  const step = toStep(vectors.mmul(vectors.transpose().mmul(descent).divColumnVector(sizes)));
  if (values[0] > -100 * LEAST_EIGENVALUE) return step;
  return { ...step, downhill: unscale(vectors.getColumn(0), Math.sqrt(-2 / values[0])) };
}

/**
 * A scale for each free parameter that brings the matrix's entries to at most one. For a convex model it is the root of
 * the diagonal. At an inflection that vanishes, so the slope and the ties to steeper parameters supply one.
 */
function naturalUnits(point: Point, curvature: Float64Array, free: readonly number[], setting: Setting): number[] {
  const size = point.at.length;
  const slopes = free.map((i) => Math.abs(point.gradient![i]) / Math.sqrt(100 * magnitude(point.value, setting)));
  const units = free.map((i, a) => Math.max(Math.sqrt(Math.abs(curvature[i * size + i])), slopes[a]));
  const steepness = (a: number): number => slopes[a] / units[a] || 0;
  const order = [...free.keys()].sort((a, b) => steepness(b) - steepness(a));
  order.forEach((a, rank) => {
    const ties = order.slice(0, rank).map((b) => Math.abs(curvature[free[a] * size + free[b]]) / units[b]);
    units[a] = Math.max(units[a], ...ties) || 1;
  });
  return units;
}
