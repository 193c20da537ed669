import type { Method } from "./driver";
import { accept, dot, evaluate, subtract, type Point, type Steps, type StopReason } from "./solver";

interface Secant {
  readonly step: Float64Array;
  readonly change: Float64Array;
}

/**
 * Nears a minimum on gradients alone, by BFGS updates to a good guess at the inverse curvature, such as a sample's.
 * It stops once the next point should be within `tolerance` of the minimum, or when the guess proves poor, and leaves
 * that point unevaluated for an exact method to go on from.
 */
export function approach(
  guess: (gradient: Float64Array) => Float64Array,
  tolerance: (value: number) => number,
): Method {
  function* solver(start: Point): Steps<StopReason> {
    const secants: Secant[] = [];
    for (let point = start, lastPromise = Infinity; ;) {
      const gradient = point.gradient as Float64Array;
      const descent = applyInverse(gradient, secants, guess);
      const promise = dot(descent, gradient) / 2;
      const shrinkage = secants.length > 0 ? promise / lastPromise : 0.01;
      const at = subtract(point.at, descent);
      if (shrinkage > 0.3 || promise * shrinkage <= tolerance(point.value)) {
        yield* accept({ at, value: point.value - promise });
        return "stalled";
      }
      const next = yield* evaluate(at, 1);
      if (!(next.value < point.value)) return "stalled";
      const secant = { step: subtract(at, point.at), change: subtract(next.gradient as Float64Array, gradient) };
      if (!(dot(secant.step, secant.change) > 0)) return "stalled";
      secants.push(secant);
      lastPromise = promise;
      yield* accept((point = next));
    }
  }
  return { solver, order: 1, maxIterations: () => 12 };
}

/** The two-loop recursion of Nocedal (1980). */
function applyInverse(
  gradient: Float64Array,
  secants: readonly Secant[],
  guess: (gradient: Float64Array) => Float64Array,
): Float64Array {
  if (secants.length === 0) return guess(gradient);
  const { step, change } = secants[secants.length - 1];
  const curvature = dot(step, change);
  const along = dot(step, gradient) / curvature;
  const inner = applyInverse(
    gradient.map((x, i) => x - along * change[i]),
    secants.slice(0, -1),
    guess,
  );
  const back = dot(change, inner) / curvature;
  return inner.map((x, i) => x + (along - back) * step[i]);
}
