import { problemOf } from "../../likelihood/problem";
import { mixtureLoss } from "../../families/mixture-terms";
import type { SolverName } from "../../optim/solve";
import type { Task } from "../../task";
import { tracing, type Control } from "../control";
import { inOrder } from "./census";
import { climb, groundOfSample, ranked, type Climber, type Ground } from "./climb";
import type { MixtureStart } from "./given-start";
import type { Placed } from "./shape";

/** How to fit a mixture. */
export interface MixtureControl extends Pick<Control, "epsilon" | "maxIterations" | "trace"> {
  readonly method: "em" | SolverName;
  readonly start?: MixtureStart;
  readonly seed: number;
}

/** A run on all the rows, and minus the log-likelihood after each of its iterations. */
export type Finished = Climber & { readonly history: readonly number[] };

/** Runs the chosen method on all the rows. EM is finished by Newton's method, which is all that a start `isNear` needs. */
export function* finish(whole: Ground, from: Placed, control: MixtureControl, isNear: boolean): Task<Finished> {
  const { method, epsilon, maxIterations } = control;
  const history: number[] = [];
  function* stage(
    start: Placed,
    solver: MixtureControl["method"],
    done: number,
    tolerance = epsilon,
    limit?: number,
  ): Task<Climber> {
    const traced = tracing(control, whole.context, "-logLik", 1, done);
    // A later stage begins where the last ended, which has been reported.
    const isRepeat = (iteration: number): boolean => iteration === 0 && history.length > 0;
    let silent = false;
    const trace = (iteration: number, value: number): string =>
      (silent = isRepeat(iteration)) ? "" : traced.trace(iteration, value);
    const listening = { ...traced.listening, trace: (line: string) => void (silent || traced.listening.trace(line)) };
    const left = maxIterations === undefined ? limit : Math.min(maxIterations - done, limit ?? Infinity);
    const end = yield* climb(whole, start, solver, { tolerance, maxIterations: left, trace }, listening);
    history.push(...traced.history);
    return { ...end, iterations: done + end.iterations };
  }
  if (method !== "em") return { ...(yield* stage(from, method, 0)), history };
  const rough = isNear ? undefined : yield* stage(from, "em", 0, Math.max(epsilon ?? 0, 1e-7), 500);
  if (rough && rough.score === Infinity) return { ...rough, history };
  return {
    ...(yield* stage(rough ?? from, "newton", rough?.iterations ?? 0, epsilon ?? (isNear ? 1e-14 : undefined))),
    history,
  };
}

/** Each larger sample has this many times the rows of the last. */
const GROWTH = 8;

/** Carries the maxima of a sample through larger and larger ones, dropping those that fall clearly behind. */
export function* carryUp(whole: Ground, maxima: readonly Climber[], sampled: number): Task<Climber[]> {
  const contenders = (field: readonly Climber[], most: number): Climber[] =>
    field.filter(({ score, at }) => score <= field[0].score + 5 + at.length).slice(0, most);
  let field = contenders(maxima, 5);
  for (
    let size = GROWTH * sampled;
    3 * size <= whole.rows.count && size <= 200_000 && field.length > 0;
    size *= GROWTH
  ) {
    const ground = yield* groundOfSample(whole, yield* whole.rows.sample(size), field[0].shape);
    const next: Climber[] = [];
    for (const from of field) {
      const near = yield* climb(ground, from, "em", { maxIterations: 2 });
      next.push(yield* climb(ground, near, "newton", { maxIterations: 25, tolerance: 1e-7 }));
    }
    field = contenders(ranked(next, 0.1), 3);
  }
  return field;
}

/** The same maximum with its components in order, and its Hessian. */
export function* settled(whole: Ground, end: Finished): Task<Finished & { readonly hessian: Float64Array }> {
  const placed = inOrder(end, end.census);
  if (placed === end && end.hessian) return { ...end, hessian: end.hessian };
  const { shape, at } = placed;
  const { hessian } = yield* problemOf(whole.rows, mixtureLoss(shape.family), shape.parts).evaluate(at, 2);
  const census = end.census.toSorted((a, b) => a.mean - b.mean || a.logWidth - b.logWidth);
  return { ...end, shape, at, census, hessian: hessian as Float64Array };
}
