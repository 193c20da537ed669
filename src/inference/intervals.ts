import type { Context } from "../context";
import { SMALL_ROWS } from "../estimate/driver";
import { isCapable } from "../fitted/conventions";
import { testDf } from "../fitted/predict";
import { tQuantile } from "../numeric/distributions";
import type { Task } from "../task";
import { isGlmFit } from "./fitted-model";
import { columnOf } from "./model-terms";
import { lossProblem, profilerOf, separatedProfiler, type ProfilePoint, type Profiler } from "./profile";
import type { RefitContext } from "./refit";
import { interpolate } from "./spline";

/** A profile's points reach their end in about this many steps a side, and stop after twice as many. */
const STEPS = 5;

function* profilersOf(refits: RefitContext): Task<(index: number) => Profiler | undefined> {
  const problem = lossProblem(refits);
  const { workingCoefficients, bounds } = refits.fit;
  const least = yield* problem.evaluate(workingCoefficients, bounds ? 2 : 0);
  return (index) => profilerOf(refits.fit, problem, least, index, refits.context);
}

/** Points on both sides of the estimate, in order, until the root passes `zMax`. */
function* pointsOf(profiler: Profiler, zMax: number): Task<ProfilePoint[]> {
  const points = [{ value: profiler.valueAt(0), z: 0 }];
  for (const side of [-1, 1]) {
    for (let [step, root] = [1, 0]; step < 2 * STEPS && root < zMax; step++) {
      const position = (side * step * zMax) / STEPS;
      root = yield* profiler.rootAt(position);
      if (root < Infinity) points.push({ value: profiler.valueAt(position), z: side * root });
    }
  }
  return points.sort((a, b) => a.value - b.value);
}

const criticalValue = ({ fit }: RefitContext, alpha: number): number => -tQuantile(alpha / 2, testDf(fit));

/** The profile of each of the coefficients `chosen`, out to where its test rejects at `alpha`. */
export function* profiles(refits: RefitContext, chosen: readonly number[], alpha: number): Task<ProfilePoint[][]> {
  const profilerFor = yield* profilersOf(refits);
  const found: ProfilePoint[][] = [];
  for (const index of chosen) {
    const profiler = profilerFor(index);
    found.push(profiler ? yield* pointsOf(profiler, criticalValue(refits, alpha)) : []);
  }
  return found;
}

/**
 * The position at which the root is `target`, going from `inside`, where it is less, by way of `first`. It is by secants,
 * since the root is nearly linear, and by halving where they fail. Infinite if the likelihood never falls that far.
 */
export function* crossing(
  profiler: Pick<Profiler, "rootAt">,
  target: number,
  inside: { position: number; root: number },
  first: number,
): Task<number> {
  const origin = inside.position;
  let [previous, outside, position] = [inside, NaN, first];
  for (let attempt = 0; attempt < 60; attempt++) {
    const root = yield* profiler.rootAt(position);
    if (root < target) inside = { position, root };
    else outside = position;
    const secant = position + ((target - root) * (position - previous.position)) / (root - previous.root);
    const far = Number.isNaN(outside) ? origin + 4 * (position - origin) : outside;
    const isBetween = (secant - inside.position) * (far - secant) >= 0;
    if (isBetween && Math.abs(root - target) < 1e-4) return secant;
    if (Math.abs(far - inside.position) < 1e-9 * Math.abs(far)) break;
    if (Number.isNaN(outside) && attempt >= 8) return Math.sign(first - origin) * Infinity;
    [previous, position] = [{ position, root }, isBetween ? secant : (inside.position + far) / 2];
  }
  return inside.position;
}

/** One end of the interval of a separated coefficient is its limit. The search for the other starts on the way there. */
function* separatedInterval(refits: RefitContext, index: number, target: number): Task<number[]> {
  const limit = refits.fit.coefficients.values[index];
  if (Number.isNaN(limit)) return [-Infinity, Infinity];
  const profiler = yield* separatedProfiler(refits, index);
  for (let position = 0; Math.abs(position) < 1e12; position = 2 * position || Math.sign(limit) / 1024) {
    const root = yield* profiler.rootAt(position);
    if (root >= target) continue;
    const end = yield* crossing(profiler, target, { position, root }, position / 2 || -Math.sign(limit));
    return limit > 0 ? [end, limit] : [limit, end];
  }
  return [NaN, NaN];
}

/** R reads a GLM's interval off a spline through its profile. That is sound if the points are close and span it. */
function* splineInterval(profiler: Profiler, zMax: number, target: number): Task<number[] | undefined> {
  const points = yield* pointsOf(profiler, zMax);
  const [values, roots] = [points.map(({ value }) => value), points.map(({ z }) => z)];
  const isClose = roots.every((z, i) => i === 0 || (z > roots[i - 1] && z - roots[i - 1] < (3 * zMax) / STEPS));
  if (!isClose || roots[0] > -target || roots.at(-1)! < target) return undefined;
  const curve = interpolate(values, roots, 3 * points.length);
  return [-target, target].map((z) => {
    const i = curve.y.findIndex((y) => y > z);
    return curve.x[i - 1] + ((z - curve.y[i - 1]) * (curve.x[i] - curve.x[i - 1])) / (curve.y[i] - curve.y[i - 1]);
  });
}

/** For each of the coefficients `chosen`, the values that a likelihood-ratio test does not reject. */
export function* profileIntervals(
  refits: RefitContext,
  chosen: readonly number[],
  level: number,
  context: Context,
): Task<number[][]> {
  const { fit } = refits;
  // As in R, a GLM's interval refers to the normal even where its dispersion is estimated.
  const target = tQuantile((1 + level) / 2, isGlmFit(fit) ? Infinity : testDf(fit));
  const profilerFor = yield* profilersOf(refits);
  const readsSpline = isGlmFit(fit) && fit.nobs <= SMALL_ROWS;

  function* intervalOf(index: number): Task<number[]> {
    const { predictor, column } = columnOf(fit, index);
    const { separation, natural } = fit.predictors[predictor];
    if (separation?.columns.includes(column) && !natural && isCapable(fit, "terms"))
      return yield* separatedInterval(refits, index, target);
    const profiler = profilerFor(index);
    if (!profiler) return [NaN, NaN];
    const read = readsSpline
      ? yield* splineInterval(profiler, criticalValue(refits, (1 - level) / 4), target)
      : undefined;
    if (read) return read;
    const ends: number[] = [];
    for (const side of [-1, 1]) {
      const position = yield* crossing(profiler, target, { position: 0, root: 0 }, side * target);
      if (Number.isFinite(position)) ends.push(profiler.valueAt(position));
      else {
        ends.push(NaN);
        context.warn(
          "inference",
          `The likelihood is so flat in ${fit.coefficients.names[index]} that its interval has no end on one side.`,
        );
      }
    }
    return ends;
  }
  const intervals: number[][] = [];
  for (const index of chosen) intervals.push(yield* intervalOf(index));
  return intervals;
}
