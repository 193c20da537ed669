import { countSteps } from "../deadline";
import { createRandom, shuffled } from "../numeric/random";
import { isPauseDue, pause, type Task } from "../task";
import { dot } from "./solver";

/** A convex quadratic, seen from a point that moves one coordinate at a time. */
export interface Quadratic {
  /** The first derivative in one coordinate. */
  derivative(j: number): number;
  /** The Hessian's diagonal. */
  diagonal(j: number): number;
  move(j: number, step: number): void;
  /** The Hessian's block for these coordinates, times a vector. */
  times(coordinates: readonly number[], vector: Float64Array): Float64Array;
  /** Every first derivative. One that is surely within ± its threshold may be a rough value that is within it too. */
  gradient(thresholds: Float64Array): Float64Array;
}

/** Σ lasso[j] |x[j]| + ridge[j] x[j]² / 2, between bounds, which include 0 where there is a penalty. */
export interface ElasticNet {
  readonly lasso: Float64Array;
  readonly ridge: Float64Array;
  readonly lower: Float64Array;
  readonly upper: Float64Array;
}

/** A point on a quadratic, with the quadratic's value there. */
export interface Point {
  readonly quadratic: Quadratic;
  readonly at: Float64Array;
  value: number;
}

export function penaltyAt({ lasso, ridge }: ElasticNet, at: Float64Array): number {
  let sum = 0;
  for (let j = 0; j < at.length; j++) sum += lasso[j] * Math.abs(at[j]) + (ridge[j] * at[j] * at[j]) / 2;
  return sum;
}

export function moveTo(point: Point, j: number, to: number, derivative = point.quadratic.derivative(j)): void {
  const step = to - point.at[j];
  point.quadratic.move(j, step);
  point.value += step * (derivative + (step * point.quadratic.diagonal(j)) / 2);
  point.at[j] = to;
}

/** A derivative within rounding of its threshold leaves a coefficient at zero, as at the first λ of a path. */
const ROUNDING = 1 + 1e-10;

/** Minimises over each coordinate in turn, by soft thresholding. Returns the largest diagonal × step². */
function sweep(point: Point, { lasso, ridge, lower, upper }: ElasticNet, coordinates: readonly number[]): number {
  const { quadratic, at } = point;
  let largest = 0;
  for (const j of coordinates) {
    const derivative = quadratic.derivative(j);
    if (at[j] === 0 && Math.abs(derivative) <= lasso[j]) continue;
    const diagonal = quadratic.diagonal(j);
    if (!(diagonal + ridge[j] > 0)) continue;
    const target = diagonal * at[j] - derivative;
    const shrunk = Math.abs(target) <= ROUNDING * lasso[j] ? 0 : target - Math.sign(target) * lasso[j];
    const to = Math.min(upper[j], Math.max(lower[j], shrunk / (diagonal + ridge[j])));
    if (to === at[j]) continue;
    largest = Math.max(largest, (diagonal + ridge[j]) * (to - at[j]) * (to - at[j]));
    moveTo(point, j, to, derivative);
  }
  return largest;
}

/**
 * Sweeps crawl among correlated columns. While no sign changes the objective is a quadratic, which conjugate gradients
 * minimise. A coordinate that reaches zero or a bound stays there, and the others start again.
 */
function* conjugateGradients(point: Point, net: ElasticNet, active: readonly number[], tolerance: number): Task<void> {
  const { quadratic, at } = point;
  const free = active.filter((j) => at[j] !== 0 && at[j] > net.lower[j] && at[j] < net.upper[j]);
  const each = (value: (j: number) => number): Float64Array => Float64Array.from(free, value);
  const x = each((j) => at[j]);
  const lower = each((j) => (net.lasso[j] > 0 && at[j] > 0 ? 0 : net.lower[j]));
  const upper = each((j) => (net.lasso[j] > 0 && at[j] < 0 ? 0 : net.upper[j]));
  const residual = each((j) => -quadratic.derivative(j) - net.ridge[j] * at[j] - Math.sign(at[j]) * net.lasso[j]);
  const preconditioner = each((j) => 1 / (quadratic.diagonal(j) + net.ridge[j]));
  const direction = new Float64Array(free.length);
  for (let iteration = 0, previous = Infinity; iteration < 5 * free.length + 20; iteration++) {
    if (isPauseDue()) yield pause();
    const scaled = residual.map((entry, k) => entry * preconditioner[k]);
    if (scaled.every((entry, k) => entry * residual[k] < tolerance / 4)) break;
    const norm = dot(residual, scaled);
    scaled.forEach((entry, k) => (direction[k] = entry + (norm / previous) * direction[k]));
    const product = quadratic.times(free, direction).map((entry, k) => entry + net.ridge[free[k]] * direction[k]);
    let length = norm / Math.max(0, dot(direction, product));
    let blocking = -1;
    direction.forEach((entry, k) => {
      const room = ((entry > 0 ? upper[k] : lower[k]) - x[k]) / entry;
      if (entry !== 0 && room < length) [length, blocking] = [room, k];
    });
    if (!Number.isFinite(length)) break;
    direction.forEach((entry, k) => {
      x[k] += length * entry;
      residual[k] -= length * product[k];
    });
    previous = blocking < 0 ? norm : Infinity;
    if (blocking < 0) continue;
    x[blocking] = direction[blocking] > 0 ? upper[blocking] : lower[blocking];
    preconditioner[blocking] = 0;
  }
  free.forEach((j, k) => moveTo(point, j, x[k]));
}

const SWEEPS_BEFORE_GRADIENTS = 20;
const MOST_SWEEPS = 10_000;

/** The derivative beyond which each coordinate must join the working set. */
function thresholdsOf({ lasso, lower, upper }: ElasticNet, working: readonly number[]): Float64Array {
  const thresholds = new Float64Array(lasso);
  for (let j = 0; j < lasso.length; j++) if (lower[j] === upper[j]) thresholds[j] = Infinity;
  for (const j of working) thresholds[j] = Infinity;
  return thresholds;
}

function violations(gradient: Float64Array, thresholds: Float64Array): number[] {
  const found: number[] = [];
  for (let j = 0; j < gradient.length; j++) if (Math.abs(gradient[j]) > thresholds[j]) found.push(j);
  return found;
}

/**
 * Minimises a quadratic plus an elastic net (Friedman, Hastie and Tibshirani, 2010), until no coordinate's diagonal ×
 * step² reaches `tolerance`. It sweeps those of the `candidates` that are not zero, and adds any other that then breaks
 * its optimality condition. Returns the gradient at the minimum, or nothing if that was not reached.
 */
export function* descend(
  point: Point,
  net: ElasticNet,
  candidates: readonly number[],
  tolerance: number,
): Task<Float64Array | undefined> {
  const { quadratic, at } = point;
  // Among columns with a common factor, a fixed order is far slower than a random one (Lee and Wright, 2019).
  const random = createRandom(1);
  const isMoved = (coordinates: readonly number[]): boolean =>
    sweep(point, net, shuffled(coordinates, random)) >= tolerance;
  let [working, joining] = [[] as readonly number[], candidates];
  let gradient: Float64Array | undefined;
  for (let sweeps = 0; sweeps < MOST_SWEEPS; sweeps++) {
    let isMoving = isMoved(joining);
    if (gradient && !isMoving) return gradient;
    working = working.concat(joining).filter((j) => at[j] !== 0);
    while (isMoving) {
      if (++sweeps >= MOST_SWEEPS) return undefined;
      if (isPauseDue()) yield pause();
      if (sweeps % SWEEPS_BEFORE_GRADIENTS === 0) yield* conjugateGradients(point, net, working, tolerance);
      isMoving = isMoved(working);
    }
    if (isPauseDue()) yield pause();
    const thresholds = thresholdsOf(net, working);
    gradient = quadratic.gradient(thresholds);
    joining = violations(gradient, thresholds);
  }
  return undefined;
}

/** A quadratic whose Hessian is held whole, row by row. A move costs one row of it. */
export class DenseQuadratic implements Quadratic {
  private readonly size: number;

  constructor(
    private readonly derivatives: Float64Array,
    private readonly hessian: Float64Array,
  ) {
    this.size = derivatives.length;
  }

  derivative(j: number): number {
    return this.derivatives[j];
  }

  diagonal(j: number): number {
    return this.hessian[j * this.size + j];
  }

  move(j: number, step: number): void {
    const { derivatives, hessian, size } = this;
    countSteps(size);
    for (let k = 0, row = j * size; k < size; k++) derivatives[k] += step * hessian[row + k];
  }

  times(coordinates: readonly number[], vector: Float64Array): Float64Array {
    countSteps(vector.length ** 2);
    return vector.map((_, i) => {
      let sum = 0;
      const row = coordinates[i] * this.size;
      for (let k = 0; k < vector.length; k++) sum += this.hessian[row + coordinates[k]] * vector[k];
      return sum;
    });
  }

  gradient(): Float64Array {
    return this.derivatives;
  }
}
