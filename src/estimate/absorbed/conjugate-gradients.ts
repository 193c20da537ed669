import type { Context } from "../../context";
import { isPauseDue, pause, type Task } from "../../task";

/** A symmetric matrix that is known by its products, and may be singular. */
export interface Operator {
  /** The reciprocal of each diagonal entry, or 0 for an unknown that is held at 0. */
  readonly preconditioner: Float64Array;
  /** It multiplies this many vectors at once, which lie side by side: entry 0 of each, then entry 1… */
  readonly width: number;
  multiply(x: Float64Array): Float64Array;
}

/** When a solve may stop, in the units of x'Ax. */
export interface Accuracy {
  /** The sum of squares that the solution reduces by x'Ax, and the share of what it leaves that may be error. */
  readonly squares: number;
  readonly share: number;
  /** An error that rounding hides. */
  readonly rounding: number;
}

/** Σ x y over the entries of one of the vectors. */
export function dotOf(x: Float64Array, y: Float64Array, vector: number, width: number): number {
  let sum = 0;
  for (let i = vector; i < x.length; i += width) sum += x[i] * y[i];
  return sum;
}

/** out = x + amount * y, in one of the vectors */
function addMultiple(
  out: Float64Array,
  x: Float64Array,
  amount: number,
  y: Float64Array,
  vector: number,
  width: number,
): void {
  for (let i = vector; i < x.length; i += width) out[i] = x[i] + amount * y[i];
}

function precondition(out: Float64Array, x: Float64Array, { preconditioner, width }: Operator): void {
  for (let i = 0; i < x.length; i++) out[i] = preconditioner[(i / width) | 0] * x[i];
}

/**
 * Solves A x = b by preconditioned conjugate gradients (Hestenes and Stiefel, 1952). `residual` holds a b for each of
 * the `accuracies`, and is overwritten. It gives nothing if `maxIterations` are not enough.
 */
export function* conjugateGradients(
  operator: Operator,
  residual: Float64Array,
  accuracies: readonly Accuracy[],
  maxIterations: number,
  context: Context,
): Task<Float64Array | undefined> {
  const { width } = operator;
  const [x, scaled, direction] = [0, 1, 2].map(() => new Float64Array(residual.length));
  let unsolved = accuracies.map((accuracy, vector) => ({ ...accuracy, vector, norm: Infinity }));
  for (let iteration = 0; iteration <= maxIterations; iteration++) {
    precondition(scaled, residual, operator);
    for (const system of unsolved) {
      const norm = dotOf(residual, scaled, system.vector, width);
      addMultiple(direction, scaled, norm / system.norm, direction, system.vector, width);
      system.norm = norm;
    }
    // The error exceeds the residual by up to the condition number, whose root the iterations grow with.
    const condition = 1 + (iteration / 10) ** 2;
    unsolved = unsolved.filter(
      ({ norm, share, squares, rounding }) => norm > Math.max((share * squares) / condition, rounding),
    );
    if (unsolved.length === 0) return x;

    const product = operator.multiply(direction);
    for (const system of unsolved) {
      const step = system.norm / dotOf(direction, product, system.vector, width);
      addMultiple(x, x, step, direction, system.vector, width);
      addMultiple(residual, residual, -step, product, system.vector, width);
      system.squares -= step * system.norm;
    }
    context.tick();
    if (isPauseDue()) yield pause();
  }
  return undefined;
}
