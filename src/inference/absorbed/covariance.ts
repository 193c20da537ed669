import type { Context } from "../../context";
import { times } from "../../expr/algebra";
import { clusterColumns, sumOverClusters, type Clustering } from "../clustered";
import { sandwich, sparse } from "../../likelihood/layout";
import type { Total } from "../../likelihood/pass";
import { cholesky } from "../../linalg/cholesky";
import { diagonalOf } from "../../linalg/curvature";
import { symmetricEigen } from "../../linalg/eigen";
import type { Task } from "../../task";
import type { Regression, Within } from "../../estimate/absorbed/regression";

/** Small-sample corrections, as in fixest's `ssc`. K counts parameters, and G clusters. */
export interface SmallSample {
  /** Multiplies by (n - 1) / (n - K), or for `"hetero"` by n / (n - K). The default is true. */
  readonly kAdj?: boolean;
  /** The absorbed effects that K counts. The default is `"nonnested"`: those of factors not nested in a cluster. */
  readonly kFixef?: "none" | "nonnested" | "full";
  /** Leaves out of K a level for each connected set, and not just one for each factor after the first. */
  readonly kExact?: boolean;
  /** Multiplies by G / (G - 1). The default is true. */
  readonly gAdj?: boolean;
  /** With several ways of clustering: whether G is the smallest count, as by default, or each part's own. */
  readonly gDf?: "min" | "conventional";
  /** Whether clustered t tests have G - 1 degrees of freedom, as by default, or n - K. */
  readonly tDf?: "min" | "conventional";
}

/** How to estimate a covariance. */
export interface CovarianceRule {
  readonly type: "iid" | "hetero" | "cluster";
  /** Each way of clustering and each crossing of ways, with the number of clusters that have rows. */
  readonly clusterings: readonly (Clustering & { readonly count: number })[];
  /** The absorbed effects that K counts. */
  readonly effectCount: number;
  readonly ssc: SmallSample;
}

/** A covariance in a regression's working coordinates, with n - K and the degrees of freedom of its t tests. */
export interface WorkingCovariance {
  readonly matrix: Float64Array;
  readonly dfResidual: number;
  readonly dfTests: number;
}

/** The covariance of a regression's coefficients. `variance` is that of a residual of weight 1, before any correction. */
export function* regressionCovariance(
  { rows, weight, slots }: Pick<Within, "rows" | "weight" | "slots">,
  { basis, bread, residual }: Pick<Regression, "basis" | "bread" | "residual">,
  variance: number,
  { type, clusterings, effectCount, ssc }: CovarianceRule,
  context: Context,
): Task<WorkingCovariance> {
  const [n, size] = [rows.count, basis.columns.length];
  const dfResidual = n - size - effectCount;
  const correction = dfResidual <= 0 ? NaN : ssc.kAdj === false ? 1 : (type === "hetero" ? n : n - 1) / dfResidual;
  const fewest = Math.min(...clusterings.map(({ count }) => count));
  const dfTests = type === "cluster" && ssc.tDf !== "conventional" ? fewest - 1 : dfResidual;
  if (type === "iid" || size === 0)
    return { matrix: bread.map((entry) => entry * variance * correction), dfResidual, dfTests };

  const score = times(weight, residual.expr);
  const total = (part: Total): Task<Float64Array[]> =>
    rows.total({ slots, predictors: residual.predictors, totals: [part] });
  const [meat] =
    type === "hetero"
      ? yield* total({ of: times(score, score), left: basis, right: basis })
      : [new Float64Array(size * size)];
  // Several ways combine by inclusion and exclusion (Cameron, Gelbach and Miller, 2011).
  for (const { slot, ways, count } of clusterings) {
    const clusters = ssc.gDf === "conventional" ? count : fewest;
    const factor = (ways % 2 === 1 ? 1 : -1) * (ssc.gAdj === false ? 1 : clusters / (clusters - 1));
    const [scores] = yield* total({ of: score, left: basis, by: slot });
    const columns = clusterColumns(scores, scores.length / size);
    (yield* sumOverClusters(columns, context)).forEach((entry, j) => (meat[j] += factor * entry));
  }
  const breadRows = Array.from({ length: size }, (_, i) => sparse(bread.subarray(i * size, (i + 1) * size)));
  return { matrix: sandwich(breadRows, meat, size, breadRows).map((entry) => entry * correction), dfResidual, dfTests };
}

/** Clustering in several ways can give a negative eigenvalue. Cameron, Gelbach and Miller (2011) set it to zero. */
export function positiveSemidefinite(matrix: Float64Array, context: Context): Float64Array {
  const size = Math.round(Math.sqrt(matrix.length));
  if (!matrix.every(Number.isFinite) || cholesky(matrix, size).weak.length === 0) return matrix;
  const { values, vectors } = symmetricEigen(matrix, size);
  const mended = matrix.map((_, entry) => {
    const [i, j] = [Math.floor(entry / size), entry % size];
    return values.reduce((sum, value, k) => sum + Math.max(value, 0) * vectors[k][i] * vectors[k][j], 0);
  });
  const before = diagonalOf(matrix);
  if (diagonalOf(mended).some((variance, j) => variance - before[j] > 1e-6 * variance))
    context.warn(
      "inference",
      "With so few clusters in several ways the covariance had negative eigenvalues, which were set to zero.",
    );
  return mended;
}
