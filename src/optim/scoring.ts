import type { Curvature } from "../linalg/curvature";
import { sumOf } from "../numeric/sums";
import type { Method } from "./driver";
import { curvatureOf } from "./problem";
import { accept, dot, evaluate, type Point, type Steps, type StopReason } from "./solver";

/** A step of Newton's method. */
export interface Step {
  /** Where the gradient and the curvature were taken. */
  readonly from: Float64Array;
  readonly curvature: Curvature;
  readonly direction: Float64Array;
  /** The fall in value that it promises. */
  readonly gain: number;
  /**
   * The information on every coefficient is about what it was a step before. The value levels off both at a minimum and
   * on the way to infinity, but there some information goes on shrinking by about 1/e a step. Being a ratio, the test
   * does not depend on a column's units, nor on how few rows it is seen in.
   */
  readonly isSteady: boolean;
  /** The full step left the function's range, and was halved. */
  leftRange: boolean;
}

/** An iterate, with the step that led to it. */
export interface ScoringPoint extends Point {
  readonly step?: Step;
}

export interface ScoringOptions {
  /** A change in the value that is too small to go on for. */
  tolerance(value: number): number;
  /** The value before the start, if a first step was made elsewhere. */
  readonly valueBefore?: number;
  /** Take a last step that promises less than the tolerance without evaluating where it leads. */
  readonly skipsLastEvaluation?: boolean;
  /** Go on for a few steps past the tolerance, until the information is steady. */
  readonly waitsForSteady?: boolean;
  /** What a sample leads one to expect of the first curvature's pivots. */
  readonly expectedPivots?: readonly number[];
  readonly minIterations?: number;
}

const MAX_HALVINGS = 60;
/** Near a minimum this many steps steady the information. On the way to infinity none do. */
const MAX_EXTRA_STEPS = 4;
/** Each step about squares the relative change of the last, so after this much the next is about 0.002. */
const STEADY = 0.07;
/** A sample's information is as near as this only on coefficients that many of its rows bear on. */
const SAMPLING_ERROR = 0.25;

/**
 * Newton's method with step halving and R's rule for stopping. Given the expected information it is Fisher scoring,
 * which for a GLM is IRLS.
 */
export function scoring(options: ScoringOptions): Method<ScoringPoint> {
  return { solver: (start) => solver(start, options), order: 2, maxIterations: () => 200 };
}

function* solver(start: ScoringPoint, options: ScoringOptions): Steps<StopReason, ScoringPoint> {
  const { tolerance, valueBefore = NaN, skipsLastEvaluation, waitsForSteady, minIterations = 0 } = options;
  if (Math.abs(start.value - valueBefore) <= tolerance(start.value)) return "converged";
  let extraSteps = waitsForSteady ? MAX_EXTRA_STEPS : 0;
  for (let point = start, iteration = 1; ; iteration++) {
    const step = point.step
      ? stepFrom(point, point.step.curvature.pivots)
      : stepFrom(point, options.expectedPivots, SAMPLING_ERROR);
    if (step.curvature.singular.length > 0) return "flat";

    const negligible = Math.max(tolerance(point.value), roundingOf(step));
    const mayEnd = iteration >= minIterations && (step.isSteady || step.gain > 2 * negligible || extraSteps-- <= 0);
    const isLast = mayEnd && step.gain <= negligible;
    if (isLast && skipsLastEvaluation) {
      yield* accept<ScoringPoint>({ at: along(step, 1), value: point.value - step.gain, hessian: point.hessian, step });
      return "converged";
    }

    // Noise in the value can exceed the tolerance, so a step that promises far less is not judged by the value.
    const isIdle = step.gain <= negligible / 100;
    let next = yield* evaluate(along(step, 1), isLast ? 1 : 2);
    let halvings = 0;
    while (!isFinitePoint(next) || (!isIdle && next.value - point.value > negligible)) {
      step.leftRange ||= !isFinitePoint(next);
      if (++halvings > MAX_HALVINGS) return "stalled";
      next = yield* evaluate(along(step, 2 ** -halvings), 2);
    }

    const hasConverged = mayEnd && (isIdle || Math.abs(next.value - point.value) <= tolerance(next.value));
    if (!hasConverged && !next.hessian && !next.curvature) next = yield* evaluate(next.at, 2);
    const { at, value, gradient, hessian, curvature } = next;
    yield* accept<ScoringPoint>((point = { at, value, gradient, hessian, curvature, step }));
    if (hasConverged) return halvings > 10 && !isIdle ? "stalled" : "converged";
  }
}

/** Newton's step from a point with its second derivatives. It is steady if their pivots are near `earlier` ones. */
export function stepFrom(point: Point, earlier?: readonly number[], nearness = STEADY): Step {
  const gradient = point.gradient as Float64Array;
  const curvature = curvatureOf(point);
  const direction = curvature.solve(gradient);
  for (let i = 0; i < direction.length; i++) direction[i] = -direction[i];
  const isSteady = earlier !== undefined && areNear(curvature.pivots, earlier, nearness);
  return { from: point.at, curvature, direction, gain: -dot(direction, gradient) / 2, isSteady, leftRange: false };
}

function areNear(pivots: readonly number[], earlier: readonly number[], nearness: number): boolean {
  for (let i = 0; i < earlier.length; i++) if (!(Math.abs(Math.log(pivots[i] / earlier[i])) < nearness)) return false;
  return true;
}

function along({ from, direction }: Step, length: number): Float64Array {
  const to = new Float64Array(from.length);
  for (let i = 0; i < to.length; i++) to[i] = from[i] + length * direction[i];
  return to;
}

function isFinitePoint({ value, gradient, hessian }: Point): boolean {
  return Number.isFinite(value + sumOf(gradient as Float64Array) + (hessian ? sumOf(hessian) : 0));
}

/** What the value would change by if every parameter moved in its last digits. */
function roundingOf({ from, curvature }: Step): number {
  const diagonal = curvature.diagonal();
  let sum = 0;
  for (let i = 0; i < from.length; i++) sum += (from[i] * from[i] + 1e-300) * diagonal[i];
  return 1e-28 * sum;
}
