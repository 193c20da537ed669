import { isCutShort } from "../../estimate/control";
import { createRandom } from "../../numeric/random";
import type { Task } from "../../task";
import { orderOf } from "./component-summary";
import { runOnFrom, runToEnd, type FinalRun, type Fitting } from "./final-run";
import type { Sample } from "./observations";
import { startOnOutliers } from "./outliers";
import { isAtMaximum, ranked, runFrom, type MixtureRun } from "./run";
import { isRare, type Stratum } from "./strata";
import { searchStratum } from "./stratum-search";
import { reordered, type MixturePoint } from "./structure";

/** The maxima of one number of components. */
export interface Maxima {
  readonly best: FinalRun;
  readonly others: readonly MixtureRun[];
}

/** What it takes to bring the maxima of a search to all the rows. */
export interface Refinement extends Fitting {
  readonly strata: readonly Stratum[];
}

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
function* verifyStrata(refinement: Refinement, start: FinalRun): Task<FinalRun> {
  const { whole, strata, control } = refinement;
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
        const end = yield* runOnFrom(refinement, moved(from, step));
        if (end && end.score < best.score - SAME && isAtMaximum(end)) best = end;
      }
    }
  }
  return best;
}

function* maximaAround(refinement: Refinement, leader: FinalRun, rest: readonly MixtureRun[]): Task<Maxima> {
  const best = yield* verifyStrata(refinement, leader);
  const isOther = (other: MixtureRun): boolean => isAtMaximum(other) && Math.abs(other.value - best.value) > SAME;
  return { best, others: [leader, ...rest].filter(isOther) };
}

/** Ends a search that saw all the rows. The chosen method runs from the winning start, and so has a path to show. */
export function* refineWhole(refinement: Refinement, maxima: readonly MixtureRun[]): Task<Maxima | undefined> {
  for (const [rank, found] of maxima.entries()) {
    const path = yield* runToEnd(refinement, found.origin);
    const hasArrived =
      path && (isCutShort(path, refinement.control) || (isAtMaximum(path) && path.score < found.score + 1e-4));
    const best = hasArrived ? path : yield* runOnFrom(refinement, found);
    if (best) return yield* maximaAround(refinement, best, maxima.slice(rank + 1));
  }
  return undefined;
}

/** Each larger sample has this many times the rows of the last. */
const GROWTH = 8;
const LARGEST_SAMPLE = 200_000;

/** Ends a search on a sample of `size`. Its maxima go through larger and larger samples, which drop those that fall behind. */
export function* refineSampled(
  refinement: Refinement,
  maxima: readonly MixtureRun[],
  sampleOfSize: (size: number) => Task<Sample>,
  size: number,
): Task<Maxima | undefined> {
  const { whole } = refinement;
  const contenders = (all: readonly MixtureRun[], most: number): MixtureRun[] =>
    all.filter(({ score, at }) => score <= all[0].score + MISLEADING + at.length).slice(0, most);
  let leaders = contenders(maxima, 5);
  const largest = Math.min(whole.rows.count / 3, LARGEST_SAMPLE);
  for (let larger = GROWTH * size; leaders.length > 0 && larger <= largest; larger *= GROWTH) {
    const sample = yield* sampleOfSize(larger);
    const next: MixtureRun[] = [];
    for (const from of leaders) {
      const near = yield* runFrom(sample, from, "em", { maxIterations: 2 });
      next.push(yield* runFrom(sample, near, "newton", { maxIterations: 25, tolerance: 1e-7 }));
    }
    leaders = contenders(ranked(next, 0.1), 3);
  }
  if (leaders.length === 0) return undefined;

  const rare = { ...refinement, strata: refinement.strata.filter(({ share }) => isRare(share, size)) };
  const starts = yield* startOnOutliers(whole, yield* withStrataFitted(rare, maxima[0]), yield* sampleOfSize(size));
  const ends: FinalRun[] = [];
  for (const leader of [...leaders, ...starts]) {
    const near = yield* withStrataFitted(refinement, leader);
    // Put in order now, the components need no second run.
    const end = yield* runOnFrom(refinement, reordered(near, orderOf(near.components)));
    if (end) ends.push(end);
  }
  const [best, ...others] = ranked(ends, SAME);
  return best && (yield* maximaAround(refinement, best, others));
}
