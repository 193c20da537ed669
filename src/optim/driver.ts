import type { Context } from "../context";
import { TildefitError } from "../errors";
import { checkLimit } from "../limits";
import { mapTask, type Task } from "../task";
import { withDifferences } from "./differences";
import type { Evaluation, Order, Problem } from "./problem";
import { clamp, isUsable, type Point, type Setting, type Solver, type Steps, type StopReason } from "./solver";

/** What every solver can be told. */
export interface DriverOptions {
  readonly lower?: Float64Array;
  readonly upper?: Float64Array;
  readonly maxIterations?: number;
  readonly maxEvaluations?: number;
  /** Stop when the gain still to be had is below this share of the value. */
  readonly tolerance?: number;
  /** `true` prints each iteration's value. A function words the line itself. */
  readonly trace?: boolean | ((iteration: number, value: number) => string);
  /** Called at the start and after each iteration. */
  onIteration?(iteration: number, value: number): void;
}

/** The last iterate, with the derivatives that the solver had there, and how it got there. */
export type Solution<P extends Point = Point> = P & {
  readonly converged: boolean;
  readonly reason: StopReason;
  readonly iterations: number;
  readonly evaluations: number;
  /** What was evaluated at the start. */
  readonly initial: Evaluation;
};

/** A solver, with what the driver must know about it. */
export interface Method<P extends Point = Point> {
  readonly solver: Solver<P>;
  /** The derivatives that it needs at the start. */
  readonly order: Order;
  /** The default limit, for this many parameters. */
  maxIterations(size: number): number;
}

/** Whether the search has run to the end of what floating point can hold. */
function hasRunAway({ at, value }: Point): boolean {
  for (let i = 0; i < at.length; i++)
    if (Math.abs(at[i]) > 1e150 || (at[i] !== 0 && Math.abs(at[i]) < 1e-300)) return true;
  return value < -1e150;
}

function* pointAt(at: Float64Array, evaluation: Task<Evaluation>): Task<Point> {
  const { value, gradient, hessian, curvature, next } = yield* evaluation;
  return { at, value: Number.isFinite(value) ? value : Infinity, gradient, hessian, curvature, next };
}

/** Runs a solver on a problem: counts, limits, traces, and supplies the derivatives that the problem lacks. */
export function* drive<P extends Point = Point>(
  method: Method<P>,
  problem: Problem,
  start: Float64Array,
  options: DriverOptions,
  context: Context,
): Task<Solution<P>> {
  checkDriverOptions(options, context);
  const { trace, maxEvaluations = Infinity } = options;
  const { maxIterations = Math.min(method.maxIterations(start.length), context.limits.iterations) } = options;
  const setting = createSetting(start.length, options);
  let iterations = 0;
  let evaluations = 0;

  function evaluateDirectly(at: Float64Array, order: Order): Task<P> {
    evaluations++;
    context.tick();
    return pointAt(at, problem.evaluate(at, Math.min(order, problem.order) as Order)) as Task<P>;
  }
  const complete = (point: P, order: Order): Task<P> =>
    mapTask(answer(withDifferences(point, order, setting), evaluateDirectly), (more) => ({ ...point, ...more }));

  let current = yield* evaluateDirectly(clamp(start, setting), method.order);
  const initial: Evaluation = { value: current.value, hessian: current.hessian, curvature: current.curvature };
  const stop = (reason: StopReason): Solution<P> => {
    return Object.assign(current, { converged: reason === "converged", reason, iterations, evaluations, initial });
  };
  const report = (): void => {
    options.onIteration?.(iterations, current.value);
    if (trace) context.trace((trace === true ? traceLine : trace)(iterations, current.value));
  };
  if (current.value === Infinity) return stop("bad-start");
  setting.floor = 1e-3 * Math.min(1, Math.abs(current.value) || 1);
  if (method.order > problem.order) current = yield* complete(current, method.order);
  if (!isUsable(current, setting)) return stop("bad-start");
  report();

  const steps = method.solver(current, setting);
  let step = steps.next();
  while (!step.done) {
    const request = step.value;
    if (iterations >= maxIterations) return stop("iteration-limit");
    if (request.kind === "accept") {
      current = request.point;
      iterations++;
      report();
      if (hasRunAway(current)) return stop("unbounded");
      step = steps.next();
    } else {
      if (evaluations >= maxEvaluations) return stop("evaluation-limit");
      const point = yield* evaluateDirectly(request.at, request.order);
      const wanted = request.order > problem.order && point.value <= request.ceiling && point.value < Infinity;
      step = steps.next(wanted ? yield* complete(point, request.order) : point);
    }
  }
  return stop(step.value);
}

/** The line that `trace` prints. */
export function traceLine(iteration: number, value: number, label = "value"): string {
  return `iteration ${String(iteration).padStart(4)}  ${label} ${Number(value.toPrecision(10))}`;
}

/** Bounds for `size` parameters, infinite where none is given. */
export function createSetting(size: number, { lower, upper, tolerance }: DriverOptions = {}): Setting {
  return {
    lower: lower ?? new Float64Array(size).fill(-Infinity),
    upper: upper ?? new Float64Array(size).fill(Infinity),
    tolerance,
    floor: 0,
    scales: new Float64Array(size),
  };
}

/** Runs steps that only ask for evaluations. */
export function* answer<T>(steps: Steps<T>, evaluate: (at: Float64Array, order: Order) => Task<Point>): Task<T> {
  let step = steps.next();
  while (!step.done) {
    const request = step.value;
    step = request.kind === "evaluate" ? steps.next(yield* evaluate(request.at, request.order)) : steps.next();
  }
  return step.value;
}

function checkCount(what: string, limit?: number): void {
  if (limit === undefined || (Number.isInteger(limit) && limit >= 0)) return;
  throw new TildefitError("bad-argument", `The limit of ${what} must be a whole number from 0, not ${limit}.`);
}

function checkDriverOptions({ maxIterations, maxEvaluations, tolerance }: DriverOptions, context: Context): void {
  checkCount("iterations", maxIterations);
  checkCount("evaluations", maxEvaluations);
  checkLimit(context.limits, "iterations", maxIterations ?? 0, "iterations");
  if (tolerance !== undefined && !(typeof tolerance === "number" && tolerance >= 0 && tolerance < 1)) {
    throw new TildefitError("bad-argument", `The tolerance must be at least 0 and below 1, not ${tolerance}.`);
  }
}
