import { cholesky } from "../linalg/cholesky";
import { sumOf, sumOfProducts } from "../numeric/sums";
import type { Task } from "../task";
import { DenseQuadratic, descend, moveTo, penaltyAt, type ElasticNet, type Point } from "./coordinate-descent";
import type { Problem } from "./problem";
import { dot, subtract } from "./solver";

/** A smooth function, as a penalised solver sees it. */
export interface Expandable {
  /** Its expansion is the function itself. */
  readonly isQuadratic: boolean;
  /**
   * Its exact value and gradient at a point, with a convex Hessian, which may be an approximation unless `isExact`. It
   * ends the use of earlier expansions.
   */
  expand(at: Float64Array, isExact: boolean): Task<Point>;
}

/** When to stop. */
export interface Tolerances {
  /** Of diagonal × step² in coordinate descent. */
  readonly sweep: number;
  /** The same in a step of Newton's method. */
  readonly step: number;
  /** The least diagonal by which such a step is measured. On the way to infinity the true one vanishes. */
  readonly diagonal: number;
  readonly iterations: number;
}

/** After so many steps for one penalty, an approximate Hessian has cost more than an exact one. */
const STEPS_ON_APPROXIMATION = 4;
const MOST_HALVINGS = 40;

/**
 * Minimises a function plus each of a sequence of penalties, starting from the last minimum. A step minimises the
 * function's quadratic expansion plus the penalty, and is halved until the sum falls (Lee, Sun and Saunders, 2014).
 */
export class ProximalNewton {
  /** At the last minimum, as `Quadratic.gradient` gives it. */
  gradient?: Float64Array;
  iterations = 0;
  /** Where the function was last expanded. */
  private origin: Pick<Point, "at" | "value">;

  constructor(
    private readonly problem: Expandable,
    public point: Point,
    private readonly tolerances: Tolerances,
  ) {
    this.origin = { at: point.at.slice(), value: point.value };
  }

  /** Whether the minimum was reached. A coordinate at zero is tried first if its derivative is beyond its `screen`. */
  *minimise(net: ElasticNet, screen = net.lasso, guess?: Float64Array): Task<boolean> {
    for (let j = 0; guess && j < guess.length; j++) if (guess[j] !== this.point.at[j]) moveTo(this.point, j, guess[j]);
    for (let steps = 1; steps <= this.tolerances.iterations; steps++) {
      this.iterations++;
      this.gradient = yield* descend(this.point, net, this.candidates(net, screen), this.tolerances.sweep);
      if (!this.gradient || !Number.isFinite(this.point.value)) return false;
      if (this.problem.isQuadratic || this.isStepNegligible()) return true;
      if (!(yield* this.takeStep(net, steps >= STEPS_ON_APPROXIMATION))) return false;
    }
    return false;
  }

  private candidates({ lower, upper }: ElasticNet, screen: Float64Array): number[] {
    const { gradient, point } = this;
    const candidates: number[] = [];
    for (let j = 0; j < screen.length; j++) {
      if (lower[j] < upper[j] && (point.at[j] !== 0 || Math.abs(gradient?.[j] ?? 0) >= screen[j])) candidates.push(j);
    }
    return candidates;
  }

  private isStepNegligible(): boolean {
    const { point, origin, tolerances } = this;
    return point.at.every((x, j) => {
      const step = x - origin.at[j];
      return step === 0 || step * step * Math.max(point.quadratic.diagonal(j), tolerances.diagonal) < tolerances.step;
    });
  }

  private *takeStep(net: ElasticNet, isExact: boolean): Task<boolean> {
    const { origin } = this;
    const before = origin.value + penaltyAt(net, origin.at);
    const rounding = 1e-11 * Math.abs(before) + this.tolerances.step;
    for (let halvings = 0, { at } = this.point; halvings < MOST_HALVINGS; halvings++) {
      const point = yield* this.problem.expand(at, isExact || halvings > 0);
      if (point.value + penaltyAt(net, at) <= before + rounding) {
        [this.point, this.origin] = [point, { at: at.slice(), value: point.value }];
        return true;
      }
      at = at.map((x, j) => (x + origin.at[j]) / 2);
    }
    return false;
  }
}

/** How a `Problem` is expanded. */
export interface ExpansionOptions {
  readonly isQuadratic: boolean;
  /** A Hessian to start from. Given one, evaluations are of the gradient alone, until an exact Hessian is asked for. */
  readonly hessian?: Float64Array;
  readonly mayBeIndefinite: boolean;
}

/** Expansions of any `Problem`, each from one evaluation. */
export function expandable(problem: Problem, options: ExpansionOptions): Expandable {
  let { hessian } = options;
  let last: { at: Float64Array; gradient: Float64Array } | undefined;
  return {
    isQuadratic: options.isQuadratic,
    *expand(at, isExact) {
      const evaluation = yield* problem.evaluate(at, isExact || !options.hessian ? 2 : 1);
      const [{ value }, gradient] = [evaluation, evaluation.gradient as Float64Array];
      const isFinite = Number.isFinite(value + sumOf(gradient) + sumOf(evaluation.hessian ?? gradient));
      if (isFinite) {
        if (evaluation.hessian)
          hessian = options.mayBeIndefinite ? madeConvex(evaluation.hessian, at.length) : evaluation.hessian;
        else if (last) updateBySecant(hessian!, subtract(at, last.at), subtract(gradient, last.gradient));
        last = { at: at.slice(), gradient: gradient.slice() };
      }
      return { at, value: isFinite ? value : NaN, quadratic: new DenseQuadratic(gradient, hessian!) };
    },
  };
}

/** The BFGS update, after which the Hessian turns `step` into `change` of the gradient. */
function updateBySecant(hessian: Float64Array, step: Float64Array, change: Float64Array): void {
  const size = step.length;
  const expected = step.map((_, j) => sumOfProducts(hessian, j * size, step, 0, size));
  const [actual, predicted] = [dot(step, change), dot(step, expected)];
  if (!(actual > 1e-3 * predicted && predicted > 0)) return;
  for (let j = 0; j < size; j++) {
    const [added, removed] = [change[j] / actual, expected[j] / predicted];
    for (let k = 0; k < size; k++) hessian[j * size + k] += added * change[k] - removed * expected[k];
  }
}

/** Adds to the diagonal until the matrix is positive definite (Marquardt, 1963). */
function madeConvex(hessian: Float64Array, size: number): Float64Array {
  const damped = hessian.slice();
  for (let damping = 1e-8; damping < 1e12 && cholesky(damped, size).weak.length > 0; damping *= 4) {
    for (let i = 0; i < damped.length; i += size + 1) damped[i] = Math.abs(hessian[i]) * (1 + damping) || 1;
  }
  return damped;
}
