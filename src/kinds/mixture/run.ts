import { quiet } from "../../context";
import type { DriverOptions, Solution } from "../../optim/driver";
import { solveEm } from "../../optim/em";
import { solve } from "../../optim/solve";
import type { Task } from "../../task";
import { chanceGain, hasCollapsed, summariseComponents, type ComponentSummary } from "./component-summary";
import { emMap } from "./em-step";
import { mixtureProblem } from "./groups";
import type { Observations } from "./observations";
import type { MixturePoint } from "./structure";

type End = Pick<Solution, "at" | "value" | "reason">;

/** Where a solver has taken one start. */
export interface MixtureRun extends MixturePoint, End {
  /** The start, which it keeps when another solver goes on from here. */
  readonly origin: MixturePoint;
  readonly components: readonly ComponentSummary[];
  /** What runs are ranked by, lowest first: minus the log-likelihood, with no credit for a chance spike. */
  readonly score: number;
  /** A scale has shrunk to nothing, and the score is infinite. */
  readonly collapsed: boolean;
}

/** A new start, or a run to go on with. */
export type RunStart = MixturePoint & Partial<Pick<MixtureRun, "origin">>;

/** Whether a run of Newton's method or its kin ended at a maximum, or on a plateau that leads to one at infinity. */
export const isAtMaximum = ({ reason }: MixtureRun): boolean => reason === "converged" || reason === "flat";

/** Runs one solver on some observations, without the checks that only a final run needs. */
export function* runFrom(
  data: Observations,
  from: RunStart,
  method: "em" | "newton",
  options: DriverOptions,
): Task<MixtureRun> {
  const { rows, context } = data;
  const solution = yield* method === "em"
    ? solveEm(emMap(data, from.structure), from.at, options, quiet(context))
    : solve(mixtureProblem(rows, from.structure), from.at, { ...options, method }, quiet(context));
  return yield* scored(data, from, solution);
}

/** Sums up the components where a solver has ended. */
export function* scored({ rows, spread }: Observations, from: RunStart, end: End): Task<MixtureRun> {
  const { structure, origin = from } = from;
  const { at, value, reason } = end;
  const point = { structure, at };
  const components = yield* summariseComponents(rows, point);
  const collapsed = hasCollapsed(point, components);
  const score = collapsed ? Infinity : value + chanceGain(point, components, spread);
  return { structure, at, value, reason, origin, components, collapsed, score };
}

/** The runs that are still sound, best first, less each that has the mixing weights of a better one within `gap` of it. */
export function ranked<R extends MixtureRun>(runs: readonly R[], gap: number): R[] {
  const sorted = runs.filter(({ score }) => score < Infinity).sort((a, b) => a.score - b.score);
  const priorsOf = ({ components }: MixtureRun): number[] => components.map(({ prior }) => prior).sort((a, b) => a - b);
  const isNear = (a: MixtureRun, b: MixtureRun): boolean => {
    const [difference, priors] = [Math.abs(a.value - b.value), priorsOf(b)];
    if (difference < 1e-4 * gap) return true;
    return difference < gap && priorsOf(a).every((prior, j) => Math.abs(Math.log(prior / priors[j])) < 0.15);
  };
  const kept: R[] = [];
  for (const run of sorted) if (!kept.some((better) => isNear(better, run))) kept.push(run);
  return kept;
}
