import { cholesky, solveCholesky } from "../linalg/cholesky";
import { modelStep } from "./direction";
import type { Method } from "./driver";
import { searchLine } from "./line-search";
import { accept, dot, evaluate, subtract, type Point, type Setting, type Steps, type StopReason } from "./solver";

/**
 * Newton's method from near a maximum of a likelihood, in as few evaluations as may be. Only quadratic convergence makes
 * the promised gain collapse, and it proves a true maximum. The collapse is also about how much the curvature changes
 * over the last step, which therefore needs no evaluation. At any other sign this stalls, for a warier method to go on.
 */
export const finish: Method = { solver, order: 2, maxIterations: () => 40 };

function* solver(start: Point): Steps<StopReason> {
  for (let point = start, lastPromise = NaN; ;) {
    const factor = cholesky(point.hessian as Float64Array, point.at.length);
    if (factor.weak.length > 0) break;
    const step = solveCholesky(factor, point.gradient as Float64Array);
    const promise = dot(step, point.gradient as Float64Array) / 2;
    const at = subtract(point.at, step);
    if (promise < 1e-3 && promise < 2e-5 * lastPromise) {
      yield* accept<Point>({ at, value: point.value - promise, hessian: point.hessian });
      return "converged";
    }
    if (promise < 1e-6) break;
    const next = yield* evaluate(at, 2);
    if (!(next.value < point.value)) break;
    lastPromise = promise;
    yield* accept((point = next));
  }
  return "stalled";
}

/**
 * Newton's method with a line search, until the gain that it promises `isNegligible`. It does not ask what kind of
 * place it has come to, which would take further evaluations.
 */
export function descent(isNegligible: (gain: number, value: number) => boolean): Method {
  function* solver(start: Point, setting: Setting): Steps<StopReason> {
    for (let point = start; ;) {
      const step = modelStep(point, point.hessian as Float64Array, setting);
      if (isNegligible(step.gain, Math.abs(point.value))) return "converged";
      const next = yield* searchLine(point, step, 2, Infinity, setting);
      if (!next) return "stalled";
      yield* accept((point = next));
    }
  }
  return { solver, order: 2, maxIterations: () => 200 };
}
