import { cholesky } from "../linalg/cholesky";
import { sumOf, sumOfProducts } from "../numeric/sums";
import type { Task } from "../task";
import { DenseQuadratic, descend, penaltyAt, type ElasticNet, type Point } from "./coordinate-descent";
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
  /** Frees what it holds, once it is no longer needed. */
  release?(): void;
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
/** However well an expansion has served, a step is taken to leave this share of itself undone. */
const LEAST_CONTRACTION = 1 / 16;

/** The coordinates that are free, and either not zero or with a derivative beyond their `screen`. */
function candidatesOf(
  at: Float64Array,
  gradient: Float64Array,
  screen: Float64Array,
  { lower, upper }: ElasticNet,
): number[] {
  const candidates: number[] = [];
  for (let j = 0; j < at.length; j++) {
    if ((at[j] !== 0 || Math.abs(gradient[j]) >= screen[j]) && lower[j] < upper[j]) candidates.push(j);
  }
  return candidates;
}

/**
 * Minimises a function plus each of a sequence of penalties, starting from the last minimum. A step minimises the
 * function's quadratic expansion plus the penalty, and is halved until the sum falls (Lee, Sun and Saunders, 2014). The
 * last step needs no evaluation if the one after it would be negligible, so an expansion may serve several penalties.
 */
export class ProximalNewton {
  /** At the last minimum, as `Quadratic.gradient` gives it. */
  private gradient: Float64Array;
  iterations = 0;
  /** Where the function was last expanded. */
  private origin: Pick<Point, "at" | "value">;
  /** The length of a step over that of the one before it, as last seen, and doubled for safety. */
  private contraction = 1;

  constructor(
    private readonly problem: Expandable,
    public point: Point,
    private readonly tolerances: Tolerances,
  ) {
    this.origin = { at: point.at.slice(), value: point.value };
    this.gradient = new Float64Array(point.at.length);
  }

  /** Whether the minimum was reached. A coordinate at zero is tried first if its derivative is beyond its `screen`. */
  *minimise(net: ElasticNet, screen = net.lasso): Task<boolean> {
    for (let steps = 1, last = 0; steps <= this.tolerances.iterations; steps++) {
      this.iterations++;
      const candidates = candidatesOf(this.point.at, this.gradient, screen, net);
      const gradient = yield* descend(this.point, net, candidates, this.tolerances.sweep);
      if (!gradient || !Number.isFinite(this.point.value)) return false;
      this.gradient = gradient;
      if (this.problem.isQuadratic) return true;
      const length = this.stepLength();
      if (last > 0) this.contraction = Math.min(1, Math.max(LEAST_CONTRACTION, (2 * length) / last));
      if ((this.contraction * length) ** 2 < this.tolerances.step) return true;
      if (!(yield* this.takeStep(net, steps >= STEPS_ON_APPROXIMATION))) return false;
      last = length;
    }
    return false;
  }

  /** The largest √diagonal × step from the origin. */
  private stepLength(): number {
    const { point, origin, tolerances } = this;
    let largest = 0;
    for (let j = 0; j < point.at.length; j++) {
      const step = point.at[j] - origin.at[j];
      if (step !== 0)
        largest = Math.max(largest, step * step * Math.max(point.quadratic.diagonal(j), tolerances.diagonal));
    }
    return Math.sqrt(largest);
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
  /** A Hessian to start from. */
  readonly hessian?: Float64Array;
  /** If not, evaluations are of the gradient alone, until an exact Hessian is asked for. */
  readonly mayBeIndefinite: boolean;
}

/** Expansions of any `Problem`, each from one evaluation. */
export function expandable(problem: Problem, options: ExpansionOptions): Expandable {
  let { hessian } = options;
  let last: { at: Float64Array; gradient: Float64Array } | undefined;
  return {
    isQuadratic: options.isQuadratic,
    *expand(at, isExact) {
      const evaluation = yield* problem.evaluate(at, isExact || !hessian || options.mayBeIndefinite ? 2 : 1);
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
