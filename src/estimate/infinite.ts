import type { Context } from "../context";
import type { Family } from "../families/family";
import { toModel } from "../likelihood/basis";
import { startsOf } from "../likelihood/problem";
import { cholesky, invertCholesky, solveCholesky } from "../linalg/cholesky";
import { drive } from "../optim/driver";
import { descent } from "../optim/finish";
import type { Problem } from "../optim/problem";
import { dot, subtract } from "../optim/solver";
import type { Task } from "../task";
import { coefficientsOf, listOf, variancesOf } from "../fitted/coefficients";
import type { Position } from "./first-position";
import type { LinearPredictor } from "../fitted/fit";

/** A direction has lost its information when less than this share is left of what it had at the start. */
const LOST = 1e-8;
/** This share of it is added back, so that rounding cannot leave the information indefinite. */
const RIDGE = 1e-12;

/** The places to look at on the way back, as shares of the way from the start. */
const SHARES = [0.7, 0.5, 0.3, 0.2, 0.1, 0.05, 0.02, 0.01, 3e-3, 1e-3, 1e-4, 1e-6, 1e-9, 0];

/** Where a likelihood is highest. If that is at infinity, `at` is so far out that the rest is lost in rounding. */
export interface Supremum extends Position {
  /** The observed information. */
  readonly hessian: Float64Array;
  /** One working coefficient for each direction to infinity. */
  readonly lost: readonly number[];
}

/** A test that costs no pass, and that every plateau meets: some working coefficient is hardly determined. */
export function mayBePlateau(hessian: Float64Array, size: number): boolean {
  const { pivots, weak } = cholesky(hessian, size, LOST);
  return weak.length > 0 || pivots.some((pivot) => pivot < 1e-4);
}

/** The covariance of the working coefficients, with those that are `lost` held where they are. */
export function inverseWithout(information: Float64Array, size: number, lost: readonly number[]): Float64Array {
  const held = new Set(lost);
  const rest = information.map((entry, i) => (held.has(i % size) || held.has(Math.floor(i / size)) ? 0 : entry));
  return invertCholesky(cholesky(rest, size));
}

const withDiagonal = (matrix: Float64Array, diagonal: Float64Array): Float64Array =>
  matrix.map((entry, i) => (i % (diagonal.length + 1) === 0 ? entry + diagonal[i % diagonal.length] : entry));

/**
 * Tells what a solver that ended on a plateau has found. The plateau's directions are those whose information has gone.
 * If the way back along them is worse, the maximum is at infinity; if level, the rows do not determine them. If it leads to a better place, the solver had only
 * leapt too far, and goes on from there. Nothing comes back for any other kind of place.
 */
export function* explorePlateau(
  problem: Problem,
  family: Family,
  { predictors, workingCoefficients: start }: Position,
  from: Float64Array,
  context: Context,
): Task<Supremum | undefined> {
  const size = start.length;
  const first = (yield* problem.evaluate(start, 2)).hessian as Float64Array;
  for (let attempt = 0; attempt < 4; attempt++) {
    const end = yield* drive(
      descent((gain, value) => gain < Math.min(1e-11, 1e-14 * value)),
      problem,
      from,
      {},
      context,
    );
    const { at, value, gradient, hessian } = end;
    if (!gradient || !hessian || end.reason === "unbounded") return undefined;
    const scales = at.map((_, k) =>
      Math.max(Math.abs(first[k * (size + 1)]), Math.abs(hessian[k * (size + 1)]), 1e-200),
    );
    const ridges = scales.map((scale) => RIDGE * scale);
    const factor = cholesky(withDiagonal(hessian, ridges), size);
    const lost = [...at.keys()].filter((k) => factor.pivots[k] < LOST * scales[k]);
    const margin = 1e-10 * (Math.abs(value) + 1);
    const isSettled = dot(gradient, solveCholesky(factor, gradient)) < 100 * margin;
    if (lost.length === 0) return isSettled ? { predictors, workingCoefficients: at, hessian, lost: [] } : undefined;

    // With H' = H + R, the matrix H'⁻¹ R projects on the directions in which H is nothing beside R.
    const travelled = subtract(at, start);
    const drift = solveCholesky(
      factor,
      travelled.map((x, k) => x * ridges[k]),
    );
    const along = (amount: number): Float64Array => at.map((x, k) => x + amount * drift[k]);
    let [best, highest] = [{ at, value: value - margin }, value];
    for (const share of SHARES) {
      const back = { at: along(share - 1), ...(yield* problem.evaluate(along(share - 1), 0)) };
      if (back.value < best.value) best = back;
      if (!(back.value <= highest)) highest = back.value;
    }
    if (best.at !== at) {
      from = best.at;
      continue;
    }
    const isUphill = !(highest < value + margin) && !((yield* problem.evaluate(along(0.1), 0)).value > value + margin);
    if (!isSettled) return undefined;
    return {
      predictors: withLimits(
        { predictors, workingCoefficients: at },
        family,
        invertCholesky(factor),
        scales,
        isUphill ? drift : drift.fill(0),
      ),
      workingCoefficients: at,
      hessian,
      lost,
    };
  }
  return undefined;
}

/** Marks the coefficients whose variance has burst. The way to infinity stays zero, so predictions use `at` as it is. */
function withLimits(
  { predictors, workingCoefficients: at }: Position,
  family: Family,
  covariance: Float64Array,
  scales: Float64Array,
  drift: Float64Array,
): LinearPredictor[] {
  const linear = {
    predictors: predictors.map((part) => ({ ...part, natural: false })),
    workingCoefficients: at,
    family,
  };
  const variances = variancesOf(linear, covariance);
  const usual = variancesOf(
    linear,
    withDiagonal(
      new Float64Array(covariance.length),
      scales.map((scale) => 1 / scale),
    ),
  );
  const ends = coefficientsOf({ predictors, family, workingCoefficients: drift.map((x) => x * 1e300) }).values;
  const starts = startsOf(predictors);
  let first = 0;
  return predictors.map((part, k) => {
    const own = first;
    first += part.names.length;
    const columns = part.basis.kept.filter((j) => LOST * variances[own + j] > usual[own + j]);
    if (columns.length === 0) return part;
    const moves = toModel(part.basis, drift.subarray(starts[k], starts[k + 1]), part.names.length);
    const limits = columns.map((j) => {
      if (Math.abs(moves[j]) < 1e-3 * Math.sqrt(usual[own + j])) return NaN;
      return part.natural && Math.abs(ends[own]) <= 1 ? Math.round(ends[own]) : moves[j] * Infinity;
    });
    const direction = new Float64Array(part.basis.columns.length);
    return { ...part, separation: { basis: part.basis, undetermined: part.undetermined, direction, columns, limits } };
  });
}

/** Names what has no finite estimate. */
export function warnOfLimits(predictors: readonly LinearPredictor[], context: Context): void {
  const marked = predictors.flatMap(({ separation, natural, names }) =>
    (separation?.columns ?? []).map((j, i) => ({ name: names[j], limit: separation?.limits[i] as number, natural })),
  );
  const open = marked.filter(({ limit }) => Number.isNaN(limit)).map(({ name }) => name);
  const separated = marked.filter(({ limit, natural }) => !natural && !Number.isNaN(limit)).map(({ name }) => name);
  if (separated.length > 0) {
    context.warn(
      "separation",
      `Separation: the likelihood keeps rising, so there is no finite estimate of ${listOf(separated)}.`,
    );
  }
  for (const { name, limit } of marked.filter(({ limit, natural }) => natural && !Number.isNaN(limit))) {
    context.warn(
      "boundary",
      `The likelihood is highest as ${name} goes to ${String(limit).replace("Infinity", "Inf")}, so the fit is that limit.`,
    );
  }
  if (open.length > 0)
    context.warn("not-estimable", `The likelihood is flat in ${listOf(open)}, so there is no estimate.`);
}
