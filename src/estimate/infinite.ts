import type { Context } from "../context";
import type { Family } from "../families/family";
import { jacobianOf, listOf, naturalAt, variancesOf } from "../fitted/coefficients";
import type { LinearPredictor } from "../fitted/fit";
import { weightedSum } from "../likelihood/layout";
import { startsOf } from "../likelihood/problem";
import type { Curvature } from "../linalg/curvature";

// An estimate is infinite if the information is singular in some direction, and the likelihood keeps rising along it.
// `separation.ts` confirms the rise row by row, as a GLM allows, and `plateau.ts` by the value of any problem.

/** The information that is left in the limit, and the usual size of its diagonal. */
export interface Information {
  readonly curvature: Curvature;
  readonly scales: Float64Array;
}

/** A smaller share of a direction than this is rounding. */
const NEGLIGIBLE = 1e-6;

/** The direction in the null space that moves the singular coefficients as `move` does. */
export function alongNullSpace({ curvature }: Information, move: Float64Array): Float64Array {
  const direction = new Float64Array(move.length);
  for (const k of curvature.singular) curvature.nullVector(k).forEach((x, i) => (direction[i] += move[k] * x));
  return direction;
}

/**
 * Marks each coefficient that a null vector moves with its limit along `direction`: infinite, or for a constant the end
 * of its range, or NaN if the direction leaves it alone, so that any value fits as well.
 */
export function withLimits(
  predictors: readonly LinearPredictor[],
  family: Family,
  { curvature, scales }: Information,
  direction: Float64Array,
): LinearPredictor[] {
  const linear = {
    predictors: predictors.map((one) => ({ ...one, natural: false })),
    workingCoefficients: direction,
    family,
  };
  const variances = variancesOf(linear, curvature.inverseBlock());
  const nullVectors = curvature.singular.map((k) => curvature.nullVector(k).map((x) => x / Math.sqrt(scales[k])));

  // Each coefficient's move is measured in the standard errors that it would usually have.
  const moves = jacobianOf(linear).map((row, j) => {
    if (!row) return undefined;
    const usual = row.indices.reduce((sum, k, i) => sum + row.weights[i] ** 2 / scales[k], 0);
    const isMoved = nullVectors.some(
      (vector) => Math.abs(weightedSum(row, vector)) > NEGLIGIBLE * Math.sqrt(variances[j]),
    );
    return isMoved ? weightedSum(row, direction) / Math.sqrt(usual) : undefined;
  });
  const largest = moves.reduce((most: number, move = 0) => Math.max(most, Math.abs(move)), 0);

  const starts = startsOf(predictors);
  return predictors.map((predictor, k) => {
    const { names, basis, undetermined, natural } = predictor;
    const own = moves.splice(0, names.length);
    const columns = [...own.keys()].filter((j) => own[j] !== undefined);
    if (columns.length === 0) return predictor;
    const limits = columns.map((j) => {
      const limit = Math.abs(own[j] as number) > 1e-10 * largest ? (own[j] as number) * Infinity : NaN;
      return natural ? naturalAt(family.parameters[k].link, limit).value : limit;
    });
    const separation = { basis, undetermined, direction: new Float64Array(basis.columns.length), columns, limits };
    // A constant such as a shape is held at the end of its range, and takes no prediction with it.
    const isHeld = natural && !family.parameters[k].isThreshold;
    const drift = isHeld ? undefined : direction.slice(starts[k], starts[k + 1]);
    return { ...predictor, separation: { ...separation, drift } };
  });
}

/** Names what has no finite estimate. */
export function warnOfLimits(predictors: readonly LinearPredictor[], context: Context, remedy = ""): void {
  const marked = predictors.flatMap(({ separation, natural, names }) => {
    const isExact = separation?.direction.some(Boolean);
    return (separation?.columns ?? []).map((j, i) => ({
      name: names[j],
      limit: separation?.limits[i] as number,
      natural,
      isExact,
    }));
  });
  const flat = marked.filter(({ limit, isExact }) => Number.isNaN(limit) && !isExact);
  const constants = marked.filter(({ limit, natural }) => natural && !Number.isNaN(limit));
  const separated = marked.filter((one) => !flat.includes(one) && !constants.includes(one));
  const list = (some: typeof marked): string => listOf(some.map(({ name }) => name));
  if (separated.length > 0) {
    const cause = separated[0].isExact ? "some rows are fitted exactly" : "the likelihood keeps rising";
    context.warn("separation", `Separation: ${cause}, so there is no finite estimate of ${list(separated)}.${remedy}`);
  }
  for (const { name, limit } of constants) {
    const end = String(limit).replace("Infinity", "Inf");
    context.warn("boundary", `The likelihood is highest as ${name} goes to ${end}, so the fit is that limit.`);
  }
  if (flat.length > 0)
    context.warn("not-estimable", `The likelihood is flat in ${list(flat)}, so there is no estimate.`);
}
