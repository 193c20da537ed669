import { quiet } from "../../context";
import { mixtureLoss } from "./losses";
import { problemOf } from "../../likelihood/problem";
import type { DriverOptions, Solution } from "../../optim/driver";
import { solveEm } from "../../optim/em";
import { solve, type SolverName } from "../../optim/solve";
import type { Task } from "../../task";
import { chanceGain, hasCollapsed, summariseComponents, type ComponentSummary } from "./component-summary";
import { emMap } from "./em-step";
import type { Observations } from "./observations";
import type { MixturePoint } from "./structure";

/** Where a solver has taken one start. */
export interface Run extends MixturePoint, Solution {
  /** The start, which it keeps when another solver goes on from here. */
  readonly origin: MixturePoint;
  readonly components: readonly ComponentSummary[];
  /** What runs are ranked by, lowest first: minus the log-likelihood, with no credit for a chance spike. */
  readonly score: number;
  /** A scale has shrunk to nothing, and the score is infinite. */
  readonly collapsed: boolean;
}

/** A new start, or a run to go on with. */
export type RunStart = MixturePoint & Partial<Pick<Run, "origin">>;

/** Whether a run of Newton's method or its kin ended at a maximum, or on a plateau that leads to one at infinity. */
export const isAtMaximum = ({ reason }: Run): boolean => reason === "converged" || reason === "flat";

/** Runs one solver, and sums up the components where it ends. */
export function* runSolver(
  { rows, cases, spread, context }: Observations,
  from: RunStart,
  method: "em" | SolverName,
  options: DriverOptions,
): Task<Run> {
  const { structure, origin = from } = from;
  const { family, predictors } = structure;
  const solution = yield* method === "em"
    ? solveEm(emMap(rows, cases, structure), from.at, options, quiet(context))
    : solve(problemOf(rows, mixtureLoss(family), predictors), from.at, { ...options, method }, quiet(context));
  const point = { structure, at: solution.at };
  const components = yield* summariseComponents(rows, point);
  const collapsed = hasCollapsed(point, components);
  const score = collapsed ? Infinity : solution.value + chanceGain(point, components, spread);
  return { ...solution, structure, origin, components, collapsed, score };
}

/** The runs that are still sound, best first, less each that has the mixing weights of a better one within `gap` of it. */
export function ranked<R extends Run>(runs: readonly R[], gap: number): R[] {
  const sorted = runs.filter(({ score }) => score < Infinity).sort((a, b) => a.score - b.score);
  const priorsOf = ({ components }: Run): number[] => components.map(({ prior }) => prior).sort((a, b) => a - b);
  const isNear = (a: Run, b: Run): boolean => {
    const [difference, priors] = [Math.abs(a.value - b.value), priorsOf(b)];
    if (difference < 1e-4 * gap) return true;
    return difference < gap && priorsOf(a).every((prior, j) => Math.abs(Math.log(prior / priors[j])) < 0.15);
  };
  const kept: R[] = [];
  for (const run of sorted) if (!kept.some((better) => isNear(better, run))) kept.push(run);
  return kept;
}
