import { symmetricEigen } from "../linalg/eigen";
import { cholesky, solveCholesky } from "../linalg/cholesky";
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

/** Newton's step from a point that has its second derivatives. A structured curvature is positive definite. */
export function newtonStep(point: Point, setting: Setting): ModelStep {
  const { gradient, hessian, curvature } = point as Required<Point>;
  if (!curvature) return modelStep(point, hessian, setting);
  const direction = curvature.solve(gradient).map((x) => -x);
  return { direction, gain: -dot(gradient, direction) / 2 };
}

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
  const units = naturalUnits(point, curvature, free, setting);
  const count = free.length;
  const scaled = new Float64Array(count * count);
  free.forEach((i, a) =>
    free.forEach((j, b) => (scaled[a * count + b] = curvature[i * size + j] / (units[a] * units[b]))),
  );
  const descent = free.map((i, a) => -gradient[i] / units[a]);
  const unscale = (vector: ArrayLike<number>, length = 1): Float64Array => {
    const full = new Float64Array(size);
    free.forEach((i, a) => (full[i] = (length * vector[a]) / units[a]));
    return full;
  };
  const toStep = (solution: ArrayLike<number>): ModelStep => {
    const direction = unscale(solution);
    return { direction, gain: -dot(gradient, direction) / 2 };
  };
  if (!scaled.every(Number.isFinite)) return toStep(descent);

  const factor = cholesky(scaled, count);
  if (factor.pivots.every((pivot) => pivot > LEAST_EIGENVALUE)) return toStep(solveCholesky(factor, descent));

  // With each eigenvalue replaced by its size, the step goes downhill and away from saddles (Greenstadt 1967).
  const { values, vectors } = symmetricEigen(scaled, count);
  const solution = new Float64Array(count);
  vectors.forEach((vector, k) => {
    const amount =
      vector.reduce((sum, entry, i) => sum + entry * descent[i], 0) / Math.max(Math.abs(values[k]), LEAST_EIGENVALUE);
    for (let i = 0; i < count; i++) solution[i] += amount * vector[i];
  });
  const step = toStep(solution);
  if (values[0] > -100 * LEAST_EIGENVALUE) return step;
  return { ...step, downhill: unscale(vectors[0], Math.sqrt(-2 / values[0])) };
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
    units[a] ||= 1;
    for (const b of order.slice(0, rank)) {
      const excess = Math.max(Math.abs(curvature[free[a] * size + free[b]]) / (units[a] * units[b]), 1);
      const share = slopes[b] > 0 ? 1 : Math.sqrt(excess);
      units[a] *= excess / share;
      units[b] *= share;
    }
  });
  return units;
}
