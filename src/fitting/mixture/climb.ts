import { quiet, type Context } from "../../context";
import type { Chunk } from "../../design/model-frame";
import { mixtureLoss, mixtureTerms } from "../../families/mixture-terms";
import { rowsOfChunk } from "../../likelihood/local-rows";
import { sums, type Rows } from "../../likelihood/pass";
import { problemOf } from "../../likelihood/problem";
import type { DriverOptions, Solution } from "../../optim/driver";
import { solveEm } from "../../optim/em";
import { solve, type SolverName } from "../../optim/solve";
import type { Task } from "../../task";
import { censusOf, chanceGain, hasCollapsed, type Census } from "./census";
import { emMap } from "./em-step";
import type { Placed, Shape } from "./shape";

/** Rows to climb the likelihood on: all of them, or a sample. */
export interface Ground {
  readonly rows: Rows;
  /** The sum of their case weights. */
  readonly cases: number;
  /** The `logWidth` of the fit of one component. */
  readonly logWidth: number;
  readonly context: Context;
}

/** Where one start has got to. */
export interface Climber extends Placed, Solution {
  /** Where it set out. */
  readonly origin: Placed;
  readonly census: readonly Census[];
  readonly collapsed: boolean;
  /** What climbers are ranked by, lowest first: minus the log-likelihood, with no credit for a chance spike. */
  readonly score: number;
}

/** The ground of some of the rows of another. */
export function* groundOfSample(whole: Ground, chunk: Chunk, { family }: Shape): Task<Ground> {
  const rows = rowsOfChunk(whole.rows.frame, chunk, whole.context);
  const [cases] = yield* sums(rows, [mixtureTerms(family).caseWeight]);
  return { ...whole, rows, cases };
}

/** Runs one solver from a place, and looks at where it ends. */
export function* climb(
  { rows, cases, logWidth, context }: Ground,
  from: Placed & { readonly origin?: Placed },
  method: "em" | SolverName,
  options: DriverOptions,
  listening = quiet(context),
): Task<Climber> {
  const { shape, origin = from } = from;
  const solution = yield* method === "em"
    ? solveEm(emMap(rows, cases, shape), from.at, options, listening)
    : solve(problemOf(rows, mixtureLoss(shape.family), shape.parts), from.at, { ...options, method }, listening);
  const placed = { shape, at: solution.at };
  const census = yield* censusOf(rows, placed);
  const collapsed = hasCollapsed(placed, census);
  const score = collapsed ? Infinity : solution.value + chanceGain(placed, census, logWidth);
  return { ...solution, shape, origin, census, collapsed, score };
}

/** The climbers that are still sound, best first, without those that are within `gap` of a better one's place. */
export function ranked(climbers: readonly Climber[], gap: number): Climber[] {
  const sorted = climbers.filter(({ score }) => score < Infinity).sort((a, b) => a.score - b.score);
  const priorsOf = ({ census }: Climber): number[] => census.map(({ prior }) => prior).sort((a, b) => a - b);
  const isNear = (a: Climber, b: Climber): boolean => {
    const [difference, priors] = [Math.abs(a.value - b.value), priorsOf(b)];
    if (difference < 1e-4 * gap) return true;
    return difference < gap && priorsOf(a).every((prior, j) => Math.abs(Math.log(prior / priors[j])) < 0.15);
  };
  const kept: Climber[] = [];
  for (const climber of sorted) if (!kept.some((better) => isNear(better, climber))) kept.push(climber);
  return kept;
}
