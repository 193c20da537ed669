import type { Control } from "../../estimate/control";
import { createRandom } from "../../numeric/random";
import type { SolverName } from "../../optim/solve";
import type { Task } from "../../task";
import { orderOf } from "./component-summary";
import type { MixtureStart } from "./given-start";
import type { Observations, Sample } from "./observations";
import { startOnOutliers } from "./outliers";
import { isAtMaximum, ranked, runSolver, type Run, type RunStart } from "./run";
import { isRare, type Stratum } from "./strata";
import { searchStratum } from "./stratum-search";
import { reordered, type MixturePoint } from "./structure";

/** How to fit a mixture. */
export interface MixtureControl extends Pick<Control, "epsilon" | "maxIterations" | "trace"> {
  readonly method: "em" | SolverName;
  readonly start?: MixtureStart;
  readonly seed: number;
}

/** A run on all the rows, with minus the log-likelihood at its start and after each iteration. */
export type FinalRun = Run & { readonly history: readonly number[] };

/** The maxima of one number of components. */
export interface Maxima {
  readonly best: FinalRun;
  readonly others: readonly Run[];
}

/** What it takes to bring the maxima of a search to all the rows. */
export interface Refinement {
  readonly whole: Observations;
  readonly strata: readonly Stratum[];
  readonly control: MixtureControl;
}

/** Runs the chosen method on all the rows. Newton's method ends EM, and is all that a start needs if it `isNear`. */
export function* runToEnd(
  whole: Observations,
  from: RunStart,
  control: MixtureControl,
  isNear: boolean,
): Task<FinalRun> {
  const { method, epsilon, maxIterations } = control;
  const history: number[] = [];
  function* stage(start: RunStart, solver: typeof method, tolerance?: number, limit?: number): Task<FinalRun> {
    const done = Math.max(0, history.length - 1);
    const trace = (iteration: number, value: number): string => String((history[done + iteration] = value));
    const left = maxIterations === undefined ? limit : Math.min(maxIterations - done, limit ?? Infinity);
    const end = yield* runSolver(whole, start, solver, { tolerance, maxIterations: left, trace });
    return { ...end, iterations: done + end.iterations, history };
  }
  if (method !== "em") return yield* stage(from, method, epsilon);
  // Many rows make the value large and each pass dear. This still leaves well under a hundredth of a standard error.
  if (isNear) return yield* stage(from, "newton", epsilon ?? 1e-14);
  const rough = yield* stage(from, "em", Math.max(epsilon ?? 0, 1e-7), 500);
  return rough.score === Infinity ? rough : yield* stage(rough, "newton", epsilon);
}

export const isCutShort = ({ reason }: Run, { maxIterations }: MixtureControl): boolean =>
  reason === "iteration-limit" && maxIterations !== undefined;

const moved = <P extends MixturePoint>(point: P, step: Float64Array): P => ({
  ...point,
  at: point.at.map((x, i) => x + step[i]),
});

/** Gives each stratum in turn the best coefficients that its own rows suggest. */
function* withStrataFitted<P extends MixturePoint>({ strata, control }: Refinement, start: P): Task<P> {
  const random = createRandom(control.seed);
  let point = start;
  for (const stratum of strata) {
    const [best] = yield* searchStratum(stratum, point, random);
    if (best) point = moved(point, best.step);
  }
  return point;
}

/** A sample puts the higher of two maxima this far below the other less than once in exp(5) times (Royall 2000). */
const MISLEADING = 5;
/** Maxima that differ by less than this in log-likelihood are taken for the same. */
const SAME = 1e-3;

/** Tries, on all the rows, each other maximum within a stratum that may be higher, until none is. */
function* verifyStrata({ whole, strata, control }: Refinement, start: FinalRun): Task<FinalRun> {
  const random = createRandom(control.seed);
  let best = start;
  for (let before: FinalRun | undefined; best !== before && !isCutShort(best, control);) {
    before = best;
    for (const stratum of strata) {
      const { count, sample } = stratum;
      // With all of a stratum in hand, what is left to gain comes from the other parameters, as far as it can move them.
      const slack =
        sample.chunk.length < count ? MISLEADING : Math.min(MISLEADING, (sample.cases * count) / whole.rows.count);
      const moves = yield* searchStratum(stratum, best, random);
      const from = best;
      for (const { step } of moves.filter(({ gain }) => Math.abs(gain) > SAME && gain > -slack).slice(0, 2)) {
        const end = yield* runToEnd(whole, moved(from, step), control, true);
        if (end.score < best.score - SAME && isAtMaximum(end)) best = end;
      }
    }
  }
  return best;
}

function* maximaAround(refinement: Refinement, leader: FinalRun, rest: readonly Run[]): Task<Maxima> {
  const best = yield* verifyStrata(refinement, leader);
  const isOther = (other: Run): boolean => isAtMaximum(other) && Math.abs(other.value - best.value) > SAME;
  return { best, others: [leader, ...rest].filter(isOther) };
}

/** Ends a search that saw all the rows. The chosen method runs from the winning start, and so has a path to show. */
export function* refineWhole(refinement: Refinement, maxima: readonly Run[]): Task<Maxima | undefined> {
  const { whole, control } = refinement;
  for (const [rank, found] of maxima.entries()) {
    let best = yield* runToEnd(whole, found.origin, control, false);
    const hasStrayed = !isCutShort(best, control) && !(isAtMaximum(best) && best.score < found.score + 1e-4);
    if (best.collapsed || hasStrayed) best = yield* runToEnd(whole, found, control, true);
    if (!best.collapsed) return yield* maximaAround(refinement, best, maxima.slice(rank + 1));
  }
  return undefined;
}

/** Each larger sample has this many times the rows of the last. */
const GROWTH = 8;
const LARGEST_SAMPLE = 200_000;

/** Ends a search on a sample of `size`. Its maxima go through larger and larger samples, which drop those that fall behind. */
export function* refineSampled(
  refinement: Refinement,
  maxima: readonly Run[],
  sampleOfSize: (size: number) => Task<Sample>,
  size: number,
): Task<Maxima | undefined> {
  const { whole, control } = refinement;
  const contenders = (all: readonly Run[], most: number): Run[] =>
    all.filter(({ score, at }) => score <= all[0].score + MISLEADING + at.length).slice(0, most);
  let leaders = contenders(maxima, 5);
  const largest = Math.min(whole.rows.count / 3, LARGEST_SAMPLE);
  for (let larger = GROWTH * size; leaders.length > 0 && larger <= largest; larger *= GROWTH) {
    const sample = yield* sampleOfSize(larger);
    const next: Run[] = [];
    for (const from of leaders) {
      const near = yield* runSolver(sample, from, "em", { maxIterations: 2 });
      next.push(yield* runSolver(sample, near, "newton", { maxIterations: 25, tolerance: 1e-7 }));
    }
    leaders = contenders(ranked(next, 0.1), 3);
  }
  if (leaders.length === 0) return undefined;

  const rare = { ...refinement, strata: refinement.strata.filter(({ share }) => isRare(share, size)) };
  const starts = yield* startOnOutliers(whole, yield* withStrataFitted(rare, maxima[0]), yield* sampleOfSize(size));
  const ends: FinalRun[] = [];
  for (const leader of [...leaders, ...starts]) {
    const near = yield* withStrataFitted(refinement, leader);
    // In order already, the last pass's Hessian serves for the standard errors.
    const order = orderOf(near.components);
    ends.push(
      yield* runToEnd(whole, { ...reordered(near, order), origin: reordered(near.origin, order) }, control, true),
    );
  }
  const [best, ...others] = ranked(ends, SAME);
  return best && (yield* maximaAround(refinement, best, others));
}
