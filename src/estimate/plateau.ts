import { quiet, type Context } from "../context";
import type { Family } from "../families/family";
import type { LinearPredictor } from "../fitted/fit";
import { toModel, toWorking } from "../likelihood/basis";
import { predictorsAt, startsOf } from "../likelihood/problem";
import { DenseCurvature, diagonalOf, type Curvature } from "../linalg/curvature";
import { drive } from "../optim/driver";
import { newtonUntil } from "../optim/newton";
import type { Evaluation, Problem } from "../optim/problem";
import { dot, subtract } from "../optim/solver";
import type { Task } from "../task";
import { alongNullSpace, withLimits } from "./infinite";
import type { Start } from "./run";
import { linkOf } from "./starts";

export type Coefficients = Pick<Start, "predictors" | "at">;

/** Where a likelihood is highest. If that is at infinity, `at` is so far out that the rest is lost in rounding. */
export interface Supremum extends Coefficients {
  readonly value: number;
  readonly hessian: Float64Array;
  /** Given if the information is singular: it holds the coefficients that have no finite estimate. */
  readonly limiting?: Curvature;
}

/** The information on a coefficient is gone when less than this share is left of what it was at the start. */
const GONE = 1e-8;
/** The places to look at on the way back, as shares of the way from the start. */
const SHARES = [0.7, 0.5, 0.3, 0.2, 0.1, 0.05, 0.02, 0.01, 3e-3, 1e-3, 1e-4, 1e-6, 1e-9, 0];
/** How far the logarithm of a constant may go from a start that is already of the right size. */
const HALF_WIDTH = 11;

/**
 * Box constraints on the constants that are logarithms or log-odds. A shape that heads for its limit takes a density
 * into differences of huge log-gammas, where rounding invents higher likelihoods.
 */
export function boxAround(
  { predictors, at }: Coefficients,
  family: Family,
): { lower: Float64Array; upper: Float64Array } {
  const halfWidths = at.map(() => Infinity);
  const starts = startsOf(predictors);
  predictors.forEach(({ natural }, k) => {
    if (natural && linkOf(family.parameters[k].link, 0) === -Infinity) halfWidths[starts[k]] = HALF_WIDTH;
  });
  return { lower: subtract(at, halfWidths), upper: at.map((x, i) => x + halfWidths[i]) };
}

/** Scales against which these coefficients are singular, and so held, whatever their information. */
export const holding = (held: readonly number[], scales: Float64Array): Float64Array =>
  scales.map((scale, k) => (held.includes(k) ? Infinity : scale));

/** A Hessian as it is in the limit, where a constant that has gone to infinity moves no other coefficient. */
function uncoupled(hessian: Float64Array, held: readonly number[]): Float64Array {
  const size = Math.sqrt(hessian.length);
  return hessian.map((entry, at) => {
    const [i, j] = [Math.floor(at / size), at % size];
    return i !== j && (held.includes(i) || held.includes(j)) ? 0 : entry;
  });
}

/** The larger of two Hessians' diagonals. */
function scalesOf(end: Evaluation, start: Evaluation): Float64Array {
  const [last, first] = [end, start].map(
    ({ curvature, hessian }) => curvature?.diagonal() ?? (hessian && diagonalOf(hessian)),
  );
  return (last as Float64Array).map((entry, k) => Math.max(Math.abs(entry), Math.abs(first?.[k] ?? 0) || 0, 1e-200));
}

/** A test that costs no pass, and that every plateau meets: some coefficient has lost nearly all its information. */
export function mayBePlateau(end: Evaluation, start: Evaluation): boolean {
  const scales = scalesOf(end, start);
  const { pivots } = end.curvature ?? DenseCurvature.of(end.hessian as Float64Array);
  return pivots.some((pivot, k) => !(pivot > 1e-5 * scales[k]));
}

/**
 * Tells what a solver that ended on a plateau has found, by looking back along the null space of the information towards
 * the starting values. If the way back is worse, the maximum is at infinity; if level, the rows do not determine those
 * coefficients. If it leads somewhere better, the solver had only leapt too far, and goes on from there. Nothing comes
 * back for any other kind of place.
 */
export function* explorePlateau(
  problem: Problem,
  family: Family,
  origin: Coefficients,
  end: Coefficients,
  context: Context,
): Task<Supremum | undefined> {
  const { predictors } = end;
  const start = inBasesOf(predictors, origin);
  const initial = yield* problem.evaluate(start, 2);
  const tail = yield* holdConstants(problem, boxAround({ predictors, at: start }, family), start, end.at);
  const [lower, upper] = [-Infinity, Infinity].map((open) => tail.at.map((x, k) => (tail.held.includes(k) ? x : open)));
  const toTheEnd = newtonUntil((gain, value) => gain < Math.min(1e-11, 1e-14 * value));

  for (let attempt = 0, from = tail.at; attempt < 4; attempt++) {
    const point = yield* drive(toTheEnd, problem, from, { lower, upper }, quiet(context));
    const { at, value, gradient, hessian } = point;
    if (!gradient || !hessian || point.reason === "unbounded") return undefined;
    const scales = scalesOf(point, initial);
    const curvature = DenseCurvature.of(uncoupled(hessian, tail.held), {
      tolerance: GONE,
      scales: holding(tail.held, scales),
    });
    const information = { curvature, scales };
    const flat = curvature.singular.filter((k) => !tail.held.includes(k));

    const margin = 1e-10 * (Math.abs(value) + 1);
    const gainAlong = (k: number): number =>
      dot(gradient, curvature.nullVector(k)) ** 2 / (Math.abs(curvature.pivots[k]) + 1e-12 * scales[k]);
    const isStationary =
      flat.reduce((sum, k) => sum + gainAlong(k), dot(gradient, curvature.solve(gradient))) < 100 * margin;
    if (curvature.singular.length === 0) return isStationary ? { predictors, at, value, hessian } : undefined;

    const travelled = subtract(at, start);
    const drift = alongNullSpace(
      information,
      travelled.map((x, k) => (flat.includes(k) ? x : 0)),
    );
    const along = (amount: number): Float64Array => at.map((x, k) => x + amount * drift[k]);
    let [best, worst] = [{ at, value: value - margin }, value];
    for (const share of flat.length > 0 ? SHARES : []) {
      const back = { at: along(share - 1), ...(yield* problem.evaluate(along(share - 1), 0)) };
      if (back.value < best.value) best = back;
      if (!(back.value <= worst)) worst = back.value;
    }
    from = best.at;
    if (from !== at) continue;
    if (!isStationary) return undefined;

    const keepsRising = !(worst < value + margin) && !((yield* problem.evaluate(along(0.1), 0)).value > value + margin);
    const direction = drift.map((x, k) => (tail.held.includes(k) ? travelled[k] : keepsRising ? x : 0));
    return {
      predictors: withLimits(predictors, family, information, direction),
      at,
      value,
      hessian,
      limiting: curvature,
    };
  }
  return undefined;
}

/** The same coefficients in other bases of the same designs, as those of all the rows are beside a sample's. */
export function inBasesOf(predictors: readonly LinearPredictor[], from: Coefficients): Float64Array {
  const own = predictorsAt(from.predictors, from.at).map(({ basis, coefficients }, k) => {
    const { basis: other, design } = predictors[k];
    return Array.from(
      basis === other ? coefficients : toWorking(other, toModel(basis, coefficients, design.columns.length)),
    );
  });
  return Float64Array.from(own.flat());
}

/**
 * Finds the constants that are far out on an exponential tail, where the gradient, the curvature and the gain that is left
 * are all one small size. They are at their limits, and must be held before rounding takes over.
 */
function* holdConstants(
  problem: Problem,
  { upper }: { readonly upper: Float64Array },
  start: Float64Array,
  end: Float64Array,
): Task<{ at: Float64Array; held: number[] }> {
  const far = [...end.keys()].filter((k) => Math.abs(end[k] - start[k]) > (upper[k] - start[k]) / 2);
  if (far.length === 0) return { at: end, held: [] };
  const { value, gradient, hessian } = (yield* problem.evaluate(end, 2)) as Required<Evaluation>;
  const gains = gradient.map((slope, k) => slope * Math.sign(start[k] - end[k]));
  const diagonal = diagonalOf(hessian);
  const held = far.filter((k) => gains[k] < 0.02 && Math.abs(Math.log(diagonal[k] / gains[k])) < 1);

  // Where the density and its derivatives keep their digits, go on until the rest of the gain is had.
  let [at, reached] = [end, value];
  for (const k of held) {
    const beyond = at.with(k, at[k] + 12 * Math.sign(at[k] - start[k]));
    const further = (yield* problem.evaluate(beyond, 2)) as Required<Evaluation>;
    const isLevel = Math.abs(further.gradient[k]) + Math.abs(diagonalOf(further.hessian)[k]) < gains[k];
    if (isLevel && Math.abs((reached - further.value) / gains[k] - 1) < 0.05) [at, reached] = [beyond, further.value];
  }
  return { at, held };
}
