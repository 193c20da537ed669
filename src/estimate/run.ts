import type { Context } from "../context";
import type { Estimate, LinearPredictor } from "../fitted/fit";
import type { Rank } from "../likelihood/rank";
import type { Curvature } from "../linalg/curvature";
import { drive, traceLine, type DriverOptions, type Method, type Solution } from "../optim/driver";
import type { Problem } from "../optim/problem";
import type { ScoringPoint } from "../optim/scoring";
import type { Task } from "../task";

/** Where a solver starts. */
export interface Start {
  /** One for each of the family's parameters, with a basis of full rank. */
  readonly predictors: readonly LinearPredictor[];
  /** What was found of the rank of their designs. */
  readonly ranks: readonly Rank[];
  /** The working coefficients of each in turn. */
  readonly at: Float64Array;
  /** The starting values that led here, unless these are they. */
  readonly origin?: Start;
  /** Given if this is a pilot fit: its share of the rows, and its curvature. */
  readonly pilot?: { readonly share: number; readonly curvature?: Curvature };
  /** Given if this is IRLS's first step from the starting means: half the deviance of those. */
  readonly valueBefore?: number;
}

/** Where a solver ended, and how it got there. */
export interface Run extends Start, Solution<ScoringPoint> {
  readonly origin: Start;
  readonly method: string;
  /** At the start and after each iteration: the deviance of a GLM, and otherwise minus the log-likelihood. */
  readonly history: readonly number[];
  /** The maximum is on the boundary of the family's range. */
  readonly isOnBoundary?: boolean;
  /** Given if verification found the information singular: it holds the coefficients that have no finite estimate. */
  readonly limiting?: Curvature;
  /** Pearson's χ², if verification totalled it. */
  readonly pearson?: number;
}

export interface RunOptions extends Omit<DriverOptions, "trace" | "onIteration"> {
  readonly method: string;
  /** What the history holds. The value is half of a deviance. */
  readonly measure: "deviance" | "-logLik";
  readonly trace?: boolean;
  /** Iterations made before this run, which count among its own. */
  readonly done?: number;
}

/** Runs a solver from a start, and keeps its history. */
export function* runSolver(
  solver: Method<ScoringPoint>,
  problem: Problem,
  start: Start,
  options: RunOptions,
  context: Context,
): Task<Run> {
  const { method, measure, done = 0, lower, upper, maxIterations, maxEvaluations, tolerance } = options;
  const history: number[] = [];
  const onIteration = (iteration: number, value: number): void => {
    history.push(measure === "deviance" ? 2 * value : value);
    if (options.trace) context.trace(traceLine(done + iteration, history[iteration], measure));
  };
  const settings = { lower, upper, maxIterations, maxEvaluations, tolerance, onIteration };
  const end = yield* drive(solver, problem, start.at, settings, context);
  const { predictors, ranks, origin = start } = start;
  return Object.assign(end, { predictors, ranks, origin, method, history, iterations: done + end.iterations });
}

/** A run that went on from where another ended, as one with it. */
export function continued(first: Run, next: Run): Run {
  const history = [...first.history, ...next.history.slice(first.history.length > 0 ? 1 : 0)];
  return { ...next, history, initial: first.initial };
}

/** The estimate at which a run ended. */
export function estimateOf(run: Run, more: Pick<Estimate, "covariance"> & Partial<Estimate>): Estimate {
  const { predictors, at, method, iterations, converged, history } = run;
  return Object.assign(
    { predictors, workingCoefficients: at, rank: at.length, method, iterations, converged, history },
    more,
  );
}
