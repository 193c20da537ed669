import { type ContextOptions, createContext } from "../context";
import { TildefitError } from "../errors";
import { checkLimit } from "../limits";
import { checkOptions } from "../suggest";
import { runSync, type Task } from "../task";
import { extrapolatedDifferences } from "./differences";
import { answer, createSetting, traceLine } from "./driver";
import { targetProblem, type Target, toRows, toVector } from "./objective";
import type { Order, Problem } from "./problem";
import { solve, type SolverName } from "./solve";
import { explainStop, type Point, type Setting, type StopReason } from "./solver";

/** Options of `minimize` and `maximize`. */
export interface MinimizeOptions extends Pick<ContextOptions, "onTrace" | "signal" | "timeoutMs" | "limits"> {
  /** The default is `"newton"` for an objective with a Hessian, and otherwise `"bfgs"`. */
  readonly method?: SolverName;
  /** One bound for all parameters, or one each. The function is never called outside the bounds. */
  readonly lower?: number | readonly number[];
  readonly upper?: number | readonly number[];
  readonly maxIterations?: number;
  /** Checked between steps, so the differences for one derivative may pass it. */
  readonly maxEvaluations?: number;
  /** Stop when the gain still to be had is below this share of the value. The default asks for every digit. */
  readonly tolerance?: number;
  /** Passes each iteration's value to `onTrace`. */
  readonly trace?: boolean;
  /** Adds the Hessian at `par` to the result. */
  readonly hessian?: boolean;
}

/** Where a solver ended. Check `converged` before trusting it. */
export interface Optimum {
  readonly par: number[];
  readonly value: number;
  readonly converged: boolean;
  readonly reason: StopReason;
  readonly iterations: number;
  /** Calls of the function, with those for differences. */
  readonly evaluations: number;
  readonly hessian?: number[][];
}

const optionNames = [
  ...["method", "lower", "upper", "maxIterations", "maxEvaluations", "tolerance", "trace", "hessian"],
  ...["onTrace", "signal", "timeoutMs", "limits"],
];

/** Finds a local minimum of a function or an `Objective`. Derivatives that it lacks are taken by differences. */
export function minimize(target: Target, start: readonly number[], options: MinimizeOptions = {}): Optimum {
  checkOptions("minimize", options, optionNames);
  return optimize(target, start, options, 1);
}

/** Finds a local maximum, as `minimize` finds a minimum. */
export function maximize(target: Target, start: readonly number[], options: MinimizeOptions = {}): Optimum {
  checkOptions("maximize", options, optionNames);
  return optimize(target, start, options, -1);
}

function optimize(target: Target, initial: readonly number[], options: MinimizeOptions, sign: 1 | -1): Optimum {
  const context = createContext(options);
  const problem = targetProblem(target, sign);
  const start = finiteVector(initial, "start");
  const size = start.length;
  checkLimit(context.limits, "modelColumns", size, "parameters");
  const [lower, upper] = [
    toBound(options.lower ?? -Infinity, "lower", size),
    toBound(options.upper ?? Infinity, "upper", size),
  ];
  checkBounds(lower, upper, (i) => `parameter ${i + 1}`);
  const trace = options.trace && ((iteration: number, value: number): string => traceLine(iteration, sign * value));

  const solution = runSync(solve(problem, start, { ...options, lower, upper, trace }, context));
  const { at, value, converged, reason, iterations, evaluations } = solution;
  if (reason === "bad-start")
    throw new TildefitError("bad-argument", `The solver cannot begin: ${explainStop(reason)}.`);
  const optimum = { par: [...at], value: sign * value, converged, reason, iterations, evaluations };
  if (!options.hessian) return optimum;
  const hessian = derivative(problem, at, 2, createSetting(size, { lower, upper }));
  return {
    ...optimum,
    hessian: toRows(
      hessian.map((x) => sign * x),
      size,
    ),
  };
}

/** The gradient of `fn` by extrapolated differences, with steps that suit each parameter's scale. */
export function numericGradient(fn: (at: number[]) => number, at: readonly number[]): number[] {
  const point = finiteVector(at, "at");
  return [...derivative(targetProblem(fn, 1), point, 1, createSetting(point.length))];
}

/** The Hessian of `fn` by extrapolated differences, as an array of rows. It takes about 2n² calls. */
export function numericHessian(fn: (at: number[]) => number, at: readonly number[]): number[][] {
  const point = finiteVector(at, "at");
  return toRows(derivative(targetProblem(fn, 1), point, 2, createSetting(point.length)), point.length);
}

function derivative(problem: Problem, at: Float64Array, order: 1 | 2, setting: Setting): Float64Array {
  function* evaluate(where: Float64Array, wanted: Order): Task<Point> {
    const found = yield* problem.evaluate(where, wanted);
    return { ...found, at: where, value: Number.isFinite(found.value) ? found.value : Infinity };
  }
  const centre = runSync(evaluate(at, problem.order));
  if (centre.value === Infinity) throw new TildefitError("bad-argument", "The function is not finite at that point.");
  return centre.hessian ?? runSync(answer(extrapolatedDifferences(centre, order, setting), evaluate));
}

function finiteVector(values: readonly number[], argument: string): Float64Array {
  const vector = toVector(values, argument);
  const bad = vector.findIndex((x) => !Number.isFinite(x));
  if (bad < 0) return vector;
  throw new TildefitError("bad-argument", `${argument} must be finite, but element ${bad + 1} is ${vector[bad]}.`);
}

function toBound(bound: number | readonly number[], argument: string, size: number): Float64Array {
  return typeof bound === "number" ? new Float64Array(size).fill(bound) : toVector(bound, argument, size);
}

/** Refuses bounds that leave a parameter no finite value. */
export function checkBounds(lower: Float64Array, upper: Float64Array, label: (index: number) => string): void {
  const bad = lower.findIndex((least, i) => !(least <= upper[i] && least < Infinity && upper[i] > -Infinity));
  if (bad < 0) return;
  const message = `No value of ${label(bad)} lies between its lower bound ${lower[bad]} and its upper bound ${upper[bad]}.`;
  throw new TildefitError("bad-argument", message);
}
