import type { Context } from "../context";
import { checkChoice } from "../suggest";
import type { Task } from "../task";
import { bfgs } from "./bfgs";
import { checkingDrift } from "./drift";
import { drive, type DriverOptions, type Method, type Solution } from "./driver";
import { nelderMead } from "./nelder-mead";
import { newton } from "./newton";
import type { Problem } from "./problem";

export type { Solution } from "./driver";
export { explainStop, type StopReason } from "./solver";

const methods = { newton, bfgs, "nelder-mead": nelderMead };

/** The solvers that work on any function. */
export type SolverName = keyof typeof methods;

export const solverNames = Object.keys(methods) as readonly SolverName[];

export interface SolveOptions extends DriverOptions {
  /** The default is Newton's method if the problem has a Hessian, and otherwise BFGS. */
  readonly method?: SolverName;
}

/** The solver of that name, which also checks that its minimum is not at infinity. */
export function solverNamed(name: SolverName): Method {
  return checkingDrift(methods[checkChoice("method", name, solverNames)]);
}

/** Minimises a problem. Failing to converge is not an error here: the solution says why it stopped. */
export function solve(problem: Problem, start: Float64Array, options: SolveOptions, context: Context): Task<Solution> {
  const { method = problem.order === 2 ? "newton" : "bfgs" } = options;
  return drive(solverNamed(method), problem, start, options, context);
}
