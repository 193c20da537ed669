import { quiet, type Context } from "../../context";
import type { Family } from "../../families/family";
import { caseWeightOf } from "../../families/mixture-component";
import { mixtureLoss } from "../../families/mixture-terms";
import { sums, type Rows } from "../../likelihood/pass";
import { problemOf } from "../../likelihood/problem";
import type { DriverOptions, Solution } from "../../optim/driver";
import { solveEm } from "../../optim/em";
import { solve, type SolverName } from "../../optim/solve";
import type { Task } from "../../task";
import { censusOf, chanceGain, hasCollapsed, type Census } from "./census";
import { emMap } from "./em-step";
import type { Placed } from "./shape";

/** Rows to climb the likelihood on: all of them, or a sample. */
export interface Ground {
  readonly rows: Rows;
  /** The sum of their case weights. */
  readonly cases: number;
  /** The standard deviation of the response. */
  readonly spread: number;
  readonly context: Context;
}

/** Where a climb begins, and where the one before it began. */
export type Departure = Placed & { readonly origin?: Placed };

/** Where one start has got to. */
export interface Climber extends Placed, Solution {
  /** Where it set out. */
  readonly origin: Placed;
  readonly census: readonly Census[];
  readonly collapsed: boolean;
  /** What climbers are ranked by, lowest first: minus the log-likelihood, with no credit for a chance spike. */
  readonly score: number;
}

/** Whether a climb by Newton's method or its kin ended at a maximum, or on a plateau that leads to one at infinity. */
export const isAtTop = ({ reason }: Climber): boolean => reason === "converged" || reason === "flat";

/** The ground of these rows, such as a sample. */
export function* groundOf(rows: Rows, family: Family, rest: Pick<Ground, "spread" | "context">): Task<Ground> {
  const [cases] = yield* sums(rows, [caseWeightOf(family)]);
  return { ...rest, rows, cases };
}

/** Runs one solver from a place, and looks at where it ends. */
export function* climb(
  { rows, cases, spread, context }: Ground,
  from: Departure,
  method: "em" | SolverName,
  options: DriverOptions,
): Task<Climber> {
  const { shape, origin = from } = from;
  const listening = quiet(context);
  const solution = yield* method === "em"
    ? solveEm(emMap(rows, cases, shape), from.at, options, listening)
    : solve(problemOf(rows, mixtureLoss(shape.family), shape.predictors), from.at, { ...options, method }, listening);
  const placed = { shape, at: solution.at };
  const census = yield* censusOf(rows, placed);
  const collapsed = hasCollapsed(placed, census);
  const score = collapsed ? Infinity : solution.value + chanceGain(placed, census, spread);
  return { ...solution, shape, origin, census, collapsed, score };
}

/** The climbers that are still sound, best first, without those that are within `gap` of a better one's place. */
export function ranked<C extends Climber>(climbers: readonly C[], gap: number): C[] {
  const sorted = climbers.filter(({ score }) => score < Infinity).sort((a, b) => a.score - b.score);
  const priorsOf = ({ census }: Climber): number[] => census.map(({ prior }) => prior).sort((a, b) => a - b);
  const isNear = (a: Climber, b: Climber): boolean => {
    const [difference, priors] = [Math.abs(a.value - b.value), priorsOf(b)];
    if (difference < 1e-4 * gap) return true;
    return difference < gap && priorsOf(a).every((prior, j) => Math.abs(Math.log(prior / priors[j])) < 0.15);
  };
  const kept: C[] = [];
  for (const climber of sorted) if (!kept.some((better) => isNear(better, climber))) kept.push(climber);
  return kept;
}
