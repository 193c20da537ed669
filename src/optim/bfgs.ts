import { inspect, watchProgress } from "./convergence";
import { modelStep } from "./direction";
import type { Method } from "./driver";
import { searchLine } from "./line-search";
import {
  accept,
  dot,
  evaluate,
  isUsable,
  subtract,
  type Point,
  type Setting,
  type Steps,
  type StopReason,
} from "./solver";

/**
 * BFGS with a Wolfe line search. It learns the curvature from gradients, and uses the true Hessian only at its ends:
 * the diagonal gives the parameters their units at the start, and the whole confirms the minimum.
 */
export const bfgs: Method = {
  solver: (start, setting) => solver(start, diagonalPart(start), setting),
  order: 2,
  maxIterations: (size) => 2000 + 20 * size,
};

/** For a start near the minimum, where the whole Hessian is worth keeping if it is positive definite. */
export const bfgsFromNear: Method = {
  ...bfgs,
  solver(start, setting) {
    const isConvex = !modelStep(start, start.hessian!, setting).downhill;
    return solver(start, isConvex ? start.hessian!.slice() : diagonalPart(start), setting);
  },
};

function* solver(start: Point, curvature: Float64Array, setting: Setting): Steps<StopReason> {
  const isWorthTrying = watchProgress(2, setting);
  for (let point = start; ;) {
    point = yield* descend(point, curvature, setting);
    if (!point.hessian) point = yield* evaluate(point.at, 2);
    if (!isUsable(point, setting)) return "stalled";
    // A learnt curvature that is too high also promises nothing, so only the true one may end the search.
    const step = modelStep(point, point.hessian!, setting);
    const found = isWorthTrying(point, step) ? yield* searchLine(point, step, 1, 0.9, setting) : undefined;
    const next = found ?? (yield* inspect(point, step, setting));
    if (typeof next === "string") return next;
    curvature = step.downhill ? diagonalPart(point) : point.hessian!.slice();
    yield* accept((point = next));
  }
}

/** Takes quasi-Newton steps for as long as they help. */
function* descend(start: Point, curvature: Float64Array, setting: Setting): Steps<Point> {
  const isWorthTrying = watchProgress(5, setting);
  for (let point = start; ;) {
    const step = modelStep(point, curvature, setting);
    const next = isWorthTrying(point, step) ? yield* searchLine(point, step, 1, 0.9, setting) : undefined;
    if (!next) return point;
    update(curvature, subtract(next.at, point.at), subtract(next.gradient!, point.gradient!));
    yield* accept((point = next));
  }
}

/** B ← τ (B - Bss'B / s'Bs) + yy' / y's, for a step s that changed the gradient by y. */
function update(curvature: Float64Array, step: Float64Array, change: Float64Array): void {
  const size = step.length;
  const predicted = step.map((_, i) => dot(curvature.subarray(i * size, (i + 1) * size), step));
  const [expected, observed] = [dot(predicted, step), dot(change, step)];
  if (!(expected > 0 && observed > 0 && change.every(Number.isFinite))) return;
  // The update mends too low a curvature quickly and too high a one slowly, so τ scales that down (Al-Baali 1998).
  const shrink = observed < 0.5 * expected ? Math.max(observed / expected, 0.1) : 1;
  for (let i = 0; i < size; i++) {
    for (let j = 0; j <= i; j++) {
      const kept = curvature[i * size + j] - (predicted[i] / expected) * predicted[j];
      curvature[i * size + j] = curvature[j * size + i] = shrink * kept + (change[i] / observed) * change[j];
    }
  }
}

function diagonalPart({ at, hessian }: Point): Float64Array {
  return hessian!.map((entry, index) =>
    index % (at.length + 1) === 0 && Number.isFinite(entry) ? Math.abs(entry) : 0,
  );
}
