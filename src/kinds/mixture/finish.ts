import type { Chunk } from "../../design/model-frame";
import { rowsOfChunk } from "../../likelihood/local-rows";
import type { SolverName } from "../../optim/solve";
import type { Task } from "../../task";
import type { Control } from "../../estimate/control";
import { orderOf } from "./census";
import { climb, groundOf, isAtTop, ranked, type Climber, type Departure, type Ground } from "./climb";
import type { MixtureStart } from "./given-start";
import { startOnOutliers } from "./outliers";
import { reordered } from "./shape";

/** How to fit a mixture. */
export interface MixtureControl extends Pick<Control, "epsilon" | "maxIterations" | "trace"> {
  readonly method: "em" | SolverName;
  readonly start?: MixtureStart;
  readonly seed: number;
}

/** A run on all the rows, with minus the log-likelihood at its start and after each iteration. */
export type Finished = Climber & { readonly history: readonly number[] };

/** The maxima of one shape: the best, taken to its end, and the others. */
export interface Outcome {
  readonly best: Finished;
  readonly others: readonly Climber[];
}

/** Runs the chosen method on all the rows. Newton's method finishes EM, and is all that a start needs if it `isNear`. */
export function* finish(whole: Ground, from: Departure, control: MixtureControl, isNear: boolean): Task<Finished> {
  const { method, epsilon, maxIterations } = control;
  const history: number[] = [];
  function* stage(start: Departure, solver: typeof method, tolerance?: number, limit?: number): Task<Finished> {
    const done = Math.max(0, history.length - 1);
    const trace = (iteration: number, value: number): string => String((history[done + iteration] = value));
    const left = maxIterations === undefined ? limit : Math.min(maxIterations - done, limit ?? Infinity);
    const end = yield* climb(whole, start, solver, { tolerance, maxIterations: left, trace });
    return { ...end, iterations: done + end.iterations, history };
  }
  if (method !== "em") return yield* stage(from, method, epsilon);
  // Many rows make the value large and each pass dear. This still leaves well under a hundredth of a standard error.
  if (isNear) return yield* stage(from, "newton", epsilon ?? 1e-14);
  const rough = yield* stage(from, "em", Math.max(epsilon ?? 0, 1e-7), 500);
  return rough.score === Infinity ? rough : yield* stage(rough, "newton", epsilon);
}

export const isCutShort = ({ reason }: Climber, { maxIterations }: MixtureControl): boolean =>
  reason === "iteration-limit" && maxIterations !== undefined;

/** Ends a search that saw all the rows. The chosen method runs from the winning start, and so has a path to show. */
export function* concludeWhole(
  whole: Ground,
  maxima: readonly Climber[],
  control: MixtureControl,
): Task<Outcome | undefined> {
  for (const [rank, found] of maxima.entries()) {
    let best = yield* finish(whole, found.origin, control, false);
    const hasStrayed = !isCutShort(best, control) && !(isAtTop(best) && best.score < found.score + 1e-4);
    if (best.collapsed || hasStrayed) best = yield* finish(whole, found, control, true);
    if (best.collapsed) continue;
    const isOther = (other: Climber): boolean => isAtTop(other) && Math.abs(other.value - best.value) > 1e-3;
    return { best, others: maxima.slice(rank + 1).filter(isOther) };
  }
  return undefined;
}

/** Each larger sample has this many times the rows of the last. */
const GROWTH = 8;
const LARGEST_SAMPLE = 200_000;

/** Ends a search on a sample. Its maxima go through larger and larger samples, which drop those that fall behind. */
export function* concludeSampled(
  whole: Ground,
  maxima: readonly Climber[],
  searched: Chunk,
  control: MixtureControl,
): Task<Outcome | undefined> {
  const { rows, context } = whole;
  const contenders = (all: readonly Climber[], most: number): Climber[] =>
    all.filter(({ score, at }) => score <= all[0].score + 5 + at.length).slice(0, most);
  let field = contenders(maxima, 5);
  for (
    let size = GROWTH * searched.length;
    field.length > 0 && size <= Math.min(rows.count / 3, LARGEST_SAMPLE);
    size *= GROWTH
  ) {
    const larger = yield* rows.sample(size);
    const ground = yield* groundOf(rowsOfChunk(rows.frame, larger, context), field[0].shape.family, whole);
    const next: Climber[] = [];
    for (const from of field) {
      const near = yield* climb(ground, from, "em", { maxIterations: 2 });
      next.push(yield* climb(ground, near, "newton", { maxIterations: 25, tolerance: 1e-7 }));
    }
    field = contenders(ranked(next, 0.1), 3);
  }
  if (field.length === 0) return undefined;

  const ends: Finished[] = [];
  for (const near of [...field, ...(yield* startOnOutliers(whole, maxima[0], searched))]) {
    // In order already, the last pass's Hessian serves for the standard errors.
    const order = orderOf(near.census);
    ends.push(
      yield* finish(whole, { ...reordered(near, order), origin: reordered(near.origin, order) }, control, true),
    );
  }
  const [best, ...others] = ranked(ends, 1e-3);
  return best && { best, others: others.filter(isAtTop) };
}
