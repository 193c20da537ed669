import type { Context } from "../../context";
import { isPauseDue, pause, type Task } from "../../task";

/** A symmetric matrix that is known by its products, and may be singular. Vectors lie side by side. */
export interface Operator {
  /** The reciprocal of each diagonal entry, or 0 for an unknown that is held at 0. */
  readonly preconditioner: Float64Array;
  multiply(out: Float64Array, x: Float64Array, width: number): void;
}

/** When a solve may stop, in the units of x'Ax. */
export interface Accuracy {
  /** The sum of squares that the solution reduces by x'Ax, and the share of what it leaves that may be error. */
  readonly squares: number;
  readonly share: number;
  /** An error that rounding hides. */
  readonly rounding: number;
}

/** Σ x y over the entries of each of the vectors. */
function dots(x: Float64Array, y: Float64Array, width: number): Float64Array {
  const sums = new Float64Array(width);
  for (let i = 0; i < x.length; i += width) for (let c = 0; c < width; c++) sums[c] += x[i + c] * y[i + c];
  return sums;
}

/** out = x + amounts * y */
function addMultiples(out: Float64Array, x: Float64Array, amounts: Float64Array, y: Float64Array): void {
  const width = amounts.length;
  for (let i = 0; i < x.length; i += width)
    for (let c = 0; c < width; c++) out[i + c] = x[i + c] + amounts[c] * y[i + c];
}

/**
 * Solves A x = b for several b at once, by preconditioned conjugate gradients (Hestenes and Stiefel, 1952). `residual`
 * holds them, and is overwritten. It gives nothing if `maxIterations` are not enough.
 */
export function* conjugateGradients(
  operator: Operator,
  residual: Float64Array,
  accuracies: readonly Accuracy[],
  maxIterations: number,
  context: Context,
): Task<Float64Array | undefined> {
  const [{ preconditioner }, width] = [operator, accuracies.length];
  const [x, scaled, direction, product] = [0, 1, 2, 3].map(() => new Float64Array(residual.length));
  const left = accuracies.map(({ squares }) => squares);
  const isDone = accuracies.map(() => false);
  let previous: Float64Array = new Float64Array(width).fill(Infinity);
  for (let iteration = 0; ; iteration++) {
    for (let j = 0, i = 0; j < preconditioner.length; j++)
      for (let c = 0; c < width; c++, i++) scaled[i] = preconditioner[j] * residual[i];
    const norms = dots(residual, scaled, width);
    // The error exceeds the residual by up to the condition number, whose root the iterations grow with.
    const condition = 1 + (iteration / 10) ** 2;
    accuracies.forEach(({ share, rounding }, c) => {
      isDone[c] ||= norms[c] <= Math.max((share * left[c]) / condition, rounding);
    });
    if (isDone.every(Boolean)) return x;
    if (iteration >= maxIterations) return undefined;

    addMultiples(
      direction,
      scaled,
      norms.map((norm, c) => (isDone[c] ? 0 : norm / previous[c])),
      direction,
    );
    operator.multiply(product, direction, width);
    const steps = dots(direction, product, width).map((curvature, c) => (isDone[c] ? 0 : norms[c] / curvature));
    addMultiples(x, x, steps, direction);
    addMultiples(
      residual,
      residual,
      steps.map((step) => -step),
      product,
    );
    steps.forEach((step, c) => (left[c] -= step * norms[c]));
    previous = norms;
    context.tick();
    if (isPauseDue()) yield pause();
  }
}
