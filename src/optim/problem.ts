import { DenseCurvature, type Curvature } from "../linalg/curvature";
import { mapTask, type Task } from "../task";

/** How many derivatives an evaluation includes. */
export type Order = 0 | 1 | 2;

export interface Evaluation {
  /** Not finite where the parameters are out of range. */
  readonly value: number;
  readonly gradient?: Float64Array;
  /** Symmetric, row by row. */
  readonly hessian?: Float64Array;
  /** In place of `hessian`, from a problem whose second derivatives have a structure. */
  readonly curvature?: Curvature;
  /** For EM: where one of its steps leads from here. */
  readonly next?: Float64Array;
}

/** The second derivatives of an evaluation of order 2, ready to solve with. */
export function curvatureOf({ curvature, hessian }: Evaluation): Curvature {
  return curvature ?? DenseCurvature.of(hessian as Float64Array);
}

/** A function to minimise, as solvers see it. One evaluation is one pass over the rows. */
export interface Problem {
  /** The highest order that `evaluate` computes. The driver takes higher ones by differences. */
  readonly order: Order;
  evaluate(at: Float64Array, order: Order): Task<Evaluation>;
}

/** A quadratic function whose second derivatives are known, and so are never evaluated. */
export function withConstantHessian(problem: Problem, hessian: Float64Array, curvature: Curvature): Problem {
  const complete = ({ value, gradient }: Evaluation): Evaluation => ({ value, gradient, hessian, curvature });
  return { order: 2, evaluate: (at, order) => mapTask(problem.evaluate(at, Math.min(order, 1) as Order), complete) };
}
