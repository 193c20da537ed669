import { choleskyInAnyOrder, solveCholesky, type Cholesky } from "../linalg/cholesky";
import { sumOf } from "../numeric/sums";
import type { Method } from "./driver";
import { accept, dot, evaluate, type Point, type Steps, type StopReason } from "./solver";

/** An iterate, with the solve that led to it. */
export interface ScoredPoint extends Point {
  readonly solve?: Solve;
}

export interface Solve {
  /** Where the curvature was taken, and its factor. */
  readonly from: Float64Array;
  readonly curvature?: Float64Array;
  readonly factor: Cholesky;
  /** The full step is minus this. */
  readonly descent: Float64Array;
  /** The full step left the function's range. */
  readonly metEdge: boolean;
}

export interface ScoringOptions {
  /** A change in the value that is too small to go on for. */
  tolerance(value: number): number;
  /** The value before the start, if a first step was made elsewhere. */
  readonly before?: number;
  /** End on a step that promises less than the tolerance, without a further pass to see it kept. */
  readonly trusting?: boolean;
  /** Whether a step is too long to end on, little though it gains, as for a rare level among very many rows. */
  isLong?(descent: Float64Array): boolean;
  readonly minIterations?: number;
}

const MAX_HALVINGS = 60;
/** Near a maximum this many steps make any step short. On the way to infinity they never shrink. */
const MAX_EXTRA_STEPS = 4;

/** Newton's method on the expected curvature, which is IRLS, with R's rule for stopping and with step halving. */
export function scoring(options: ScoringOptions): Method<ScoredPoint> {
  return { solver: (start) => solver(start, options), order: 2, maxIterations: () => 200 };
}

function* solver(start: ScoredPoint, options: ScoringOptions): Steps<StopReason, ScoredPoint> {
  const { tolerance, before, trusting, isLong, minIterations = 0 } = options;
  if (before !== undefined && Math.abs(start.value - before) <= tolerance(start.value)) return "converged";
  for (let point = start, iteration = 1, extra = 0; ; iteration++) {
    const factor = choleskyInAnyOrder(point.hessian as Float64Array, point.at.length);
    if (factor.weak.length > 0) return "flat";
    const descent = solveCholesky(factor, point.gradient as Float64Array);
    const promise = dot(descent, point.gradient as Float64Array) / 2;
    const negligible = Math.max(tolerance(point.value), roundingOf(point));
    const solve = { from: point.at, curvature: point.hessian, factor, descent, metEdge: false };
    const goesOn = promise <= 2 * negligible && isLong?.(descent) && extra++ < MAX_EXTRA_STEPS;
    if (trusting && promise <= negligible && !goesOn) {
      yield* accept<ScoredPoint>({ at: along(solve, 1), value: Math.max(0, point.value - promise), solve });
      return "converged";
    }

    // Noise in the value can exceed the tolerance, so a step that promises far less is not judged by the value.
    const isIdle = promise <= negligible / 100;
    // The last point's curvature is never used.
    const mayEnd = !goesOn && iteration >= minIterations;
    const order = mayEnd && promise <= negligible ? 1 : 2;
    let next = yield* evaluate<ScoredPoint>(along(solve, 1), order);
    let halvings = 0;
    while (!isFinitePoint(next) || (!isIdle && next.value - point.value > negligible)) {
      solve.metEdge ||= !isFinitePoint(next);
      if (++halvings > MAX_HALVINGS) return "stalled";
      next = yield* evaluate<ScoredPoint>(along(solve, 2 ** -halvings), 2);
    }
    const ends = mayEnd && (isIdle || Math.abs(next.value - point.value) <= tolerance(next.value));
    if (!ends && !next.hessian) next = yield* evaluate<ScoredPoint>(next.at, 2);
    point = { at: next.at, value: next.value, gradient: next.gradient, hessian: next.hessian, solve };
    yield* accept(point);
    if (ends) return halvings > 10 && !isIdle ? "stalled" : "converged";
  }
}

function along({ from, descent }: Solve, length: number): Float64Array {
  const to = new Float64Array(from.length);
  for (let i = 0; i < to.length; i++) to[i] = from[i] - length * descent[i];
  return to;
}

function isFinitePoint({ value, gradient, hessian }: Point): boolean {
  return Number.isFinite(value + sumOf(gradient as Float64Array) + (hessian ? sumOf(hessian) : 0));
}

/** What the value would change by if every parameter moved in its last digits. */
function roundingOf({ at, hessian }: Point): number {
  let sum = 0;
  for (let i = 0; i < at.length; i++) sum += (at[i] * at[i] + 1e-300) * hessian![i * at.length + i];
  return 1e-28 * sum;
}
