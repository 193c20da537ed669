import { sumOf } from "../numeric/sums";
import type { Evaluation, Order } from "./problem";

/** Why a solver stopped. Only `"converged"` claims an optimum; `explainStop` puts each in words. */
export type StopReason = keyof typeof explanations;

const explanations = {
  converged: "no step can improve the value",
  "iteration-limit": "it reached its limit of iterations",
  "evaluation-limit": "it reached its limit of evaluations",
  stalled: "no step improved the value, though the slope is not zero",
  flat: "the value levels off without turning back, so a parameter is infinite or has no effect",
  unbounded: "the value improves without limit",
  "bad-start": "the value or its derivatives are not finite at the start",
};

/** The words that follow "The solver stopped because". */
export function explainStop(reason: StopReason): string {
  return explanations[reason];
}

/** Parameters, and what is known there. A value that is not finite has become `Infinity`. */
export interface Point extends Evaluation {
  readonly at: Float64Array;
}

/** What a solver asks of the driver. */
export type Request<P> =
  | { readonly kind: "evaluate"; readonly at: Float64Array; readonly order: Order; readonly ceiling: number }
  | { readonly kind: "accept"; readonly point: P };

/** Part of a solver. It computes nothing of the function itself, so it runs alike over any source of rows. */
export type Steps<T, P extends Point = Point> = Generator<Request<P>, T, P>;

/** A solver gets the evaluated start, accepts each iterate in turn, and returns why it stopped. */
export type Solver<P extends Point = Point> = (start: P, setting: Setting) => Steps<StopReason, P>;

/** What the parts of one run share. */
export interface Setting {
  readonly lower: Float64Array;
  readonly upper: Float64Array;
  /** The gain still to be had at which to stop, relative to `magnitude`. Each solver has its own default. */
  readonly tolerance?: number;
  /** The least `magnitude`, so that a minimum of zero is reached in finite time. */
  floor: number;
  /** The scale that differences last found for each parameter: its own size is no guide once it comes near zero. */
  readonly scales: Float64Array;
}

/** Asks for an evaluation. Derivatives may be left out if the value is above `ceiling`. */
export function* evaluate<P extends Point = Point>(at: Float64Array, order: Order, ceiling = Infinity): Steps<P, P> {
  return yield { kind: "evaluate", at, order, ceiling };
}

/** Ends an iteration at `point`. */
export function* accept<P extends Point>(point: P): Steps<void, P> {
  yield { kind: "accept", point };
}

/** What changes in `value` are measured against. */
export function magnitude(value: number, { floor }: Setting): number {
  return Math.abs(value) + floor;
}

/** The nearest parameters within the bounds. */
export function clamp(at: Float64Array, { lower, upper }: Setting): Float64Array {
  const within = new Float64Array(at.length);
  for (let i = 0; i < at.length; i++) within[i] = Math.min(Math.max(at[i], lower[i]), upper[i]);
  return within;
}

/** `from + length * direction`, brought within the bounds. */
export function move(from: Float64Array, direction: Float64Array, length: number, setting: Setting): Float64Array {
  const to = from.map((x, i) => x + length * direction[i]);
  return clamp(to, setting);
}

/** Whether a move with the sign of `change` would take a parameter from its bound to beyond it. */
export function isBlocked(at: Float64Array, index: number, change: number, { lower, upper }: Setting): boolean {
  const [atLower, atUpper] = [at[index] <= lower[index], at[index] >= upper[index]];
  return (atLower && change < 0) || (atUpper && change > 0) || (atLower && atUpper);
}

/** The parameters that descent is free to move: those that no bound holds back. */
export function freeParameters({ at, gradient }: Point, setting: Setting): number[] {
  return [...at.keys()].filter((i) => !isBlocked(at, i, -gradient![i], setting));
}

/** Whether all that a solver will use of a point is finite. */
export function isUsable(point: Point, setting: Setting): boolean {
  const { at, value, gradient, hessian } = point;
  if (value === Infinity || !gradient) return value < Infinity;
  if (Number.isFinite(sumOf(gradient) + (hessian ? sumOf(hessian) : 0))) return true;
  const free = freeParameters(point, setting);
  const isFiniteRow = (i: number): boolean => free.every((j) => Number.isFinite(hessian![i * at.length + j]));
  return free.every((i) => Number.isFinite(gradient[i]) && (!hessian || isFiniteRow(i)));
}

/** Σ aᵢbᵢ, where a zero in `b` cancels even an infinite slope in `a`. */
export function dot(a: Float64Array, b: Float64Array): number {
  let sum = 0;
  for (let i = 0; i < b.length; i++) if (b[i] !== 0) sum += a[i] * b[i];
  return sum;
}

export function subtract(a: Float64Array, b: Float64Array): Float64Array {
  return a.map((x, i) => x - b[i]);
}
