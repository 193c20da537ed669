import type { Factor } from "../data/column";
import { countSteps } from "../deadline";
import type { Expr } from "../parser/expr";

/** What a transform needs to know about all the rows. `expr` is row-wise. */
export interface Question {
  /** `"moments"` is answered by {@link Moments}, and `"levels"` by a {@link Tally}. */
  readonly kind: "moments" | "levels";
  readonly expr: Expr;
}

/** Totals over the values that are not missing. With none, `min` is `Infinity` and `max` is `-Infinity`. */
export interface Moments {
  readonly count: number;
  readonly missing: number;
  readonly sum: number;
  /** The sum of squared deviations from the mean. */
  readonly squares: number;
  readonly min: number;
  readonly max: number;
}

/** The levels of `as.factor(expr)`, and the number of rows at each. */
export interface Tally {
  readonly levels: readonly string[];
  readonly counts: ArrayLike<number>;
}

export type Answer = Moments | Tally;

/** Work that yields questions and is sent their answers, so that it need not know where the rows are. */
export type Learning<T> = Generator<readonly Question[], T, readonly Answer[]>;

export function* askMoments(...exprs: Expr[]): Learning<readonly Moments[]> {
  return (yield exprs.map((expr) => ({ kind: "moments", expr }))) as Moments[];
}

export function* askLevels(expr: Expr): Learning<Tally> {
  return (yield [{ kind: "levels", expr }])[0] as Tally;
}

/** Runs several learnings side by side, so that one pass over the rows answers a question of each. */
export function* together<T>(learnings: readonly Learning<T>[]): Learning<T[]> {
  let steps = learnings.map((learning) => (countSteps(), learning.next([])));
  while (steps.some((step) => !step.done)) {
    const answers = yield steps.flatMap((step) => (step.done ? [] : step.value));
    let used = 0;
    steps = steps.map((step, index) =>
      step.done ? step : learnings[index].next(answers.slice(used, (used += step.value.length))),
    );
  }
  return steps.map((step) => step.value as T);
}

/** Kahan and Neumaier's compensated sum, which agrees with R's extended precision. Missing values are skipped. */
function sumOf(values: Float64Array): number {
  let sum = 0;
  let lost = 0;
  for (let row = 0; row < values.length; row++) {
    const value = values[row];
    if (Number.isNaN(value)) continue;
    const next = sum + value;
    const added = next - sum;
    lost += sum - (next - added) + (value - added);
    sum = next;
  }
  return Number.isFinite(sum) ? sum + lost : sum;
}

export function momentsOf(values: Float64Array): Moments {
  let count = 0, squares = 0, min = Infinity, max = -Infinity; // prettier-ignore
  for (let row = 0; row < values.length; row++) {
    const value = values[row];
    if (!Number.isNaN(value)) count++;
    if (value < min) min = value;
    if (value > max) max = value;
  }
  const sum = sumOf(values);
  const mean = sum / count;
  for (let row = 0; row < values.length && min !== max; row++) {
    const deviation = values[row] - mean;
    if (!Number.isNaN(values[row])) squares += deviation * deviation;
  }
  return { count, missing: values.length - count, sum, squares, min, max };
}

/** The moments of two sets of rows together (Chan, Golub and LeVeque, 1979). */
export function mergeMoments(a: Moments, b: Moments): Moments {
  const count = a.count + b.count;
  const between = a.count && b.count ? ((a.sum / a.count - b.sum / b.count) ** 2 * a.count * b.count) / count : 0;
  return {
    count,
    missing: a.missing + b.missing,
    sum: a.sum + b.sum,
    squares: a.squares + b.squares + between,
    min: Math.min(a.min, b.min),
    max: Math.max(a.max, b.max),
  };
}

/** The number of rows at each of `levelCount` codes. */
export function countCodes(codes: Int32Array, levelCount: number): Float64Array {
  // Missing rows are counted in front, which spares the loop a test.
  const counts = new Int32Array(levelCount + 1);
  for (let row = 0; row < codes.length; row++) counts[codes[row] + 1]++;
  const byLevel = new Float64Array(levelCount);
  for (let code = 0; code < levelCount; code++) byLevel[code] = counts[code + 1];
  return byLevel;
}

export const tallyOf = ({ codes, levels }: Factor): Tally => ({ levels, counts: countCodes(codes, levels.length) });
