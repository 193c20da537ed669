import type { Context } from "../context";
import { TildefitError } from "../errors";
import { ONE } from "../expr/algebra";
import { template } from "../expr/substitute";
import { informativeRows, variablesAt } from "../fitted/at-estimate";
import type { Fit } from "../fitted/fit";
import { lastWeightOf } from "../fitted/last-weights";
import { basisOf, designOfSlots } from "../likelihood/basis";
import { rowsOfChunk } from "../likelihood/local-rows";
import type { Rows, Total } from "../likelihood/pass";
import type { Expr } from "../parser/expr";
import type { Task } from "../task";
import { isGlmFit } from "./fitted-model";
import { scoresOf, type Unchecked } from "./robust";

/** The small-sample corrections of a clustered covariance. */
export interface ClusterCorrections {
  /** `"HC1"` multiplies by (n - 1) / (n - p). */
  readonly type: "HC0" | "HC1";
  /** Multiplies by G / (G - 1), for G clusters. */
  readonly cadjust: boolean;
}

/** One way of clustering the rows, or several crossed. */
export interface Clustering {
  /** The factor slot of the clusters. Every level has rows. */
  readonly slot: number;
  /** How many ways are crossed in it. */
  readonly ways: number;
}

/** Each choice of one or more ways. */
export const crossingsOf = <Way>(ways: readonly Way[]): Way[][] =>
  Array.from({ length: 2 ** ways.length - 1 }, (_, index) => ways.filter((_, way) => ((index + 1) >> way) & 1));

/** Totals by cluster as columns, with a row for each of the clusters `chosen`, by default all. */
export function clusterColumns(
  totals: Float64Array,
  count: number,
  chosen: Float64Array = new Float64Array(count).map((_, cluster) => cluster),
): Float64Array[] {
  const width = totals.length / count;
  return Array.from({ length: width }, (_, j) => chosen.map((cluster) => totals[cluster * width + j]));
}

/** Σ weight u u', as a pass whose rows are the clusters, and whose columns are those of u. */
export function* sumOverClusters(
  numbers: Float64Array[],
  context: Context,
  weighting?: { readonly weight: Expr; readonly matrix: Float64Array; readonly sizes: Float64Array },
): Task<Float64Array> {
  if (!numbers[0]?.length) return new Float64Array();
  const frame = { columns: [], variables: [], numbers: [], factors: [], inputs: [], required: [], nonNegative: [] };
  const basis = basisOf(designOfSlots(numbers.length), frame);
  const variables = weighting && {
    forms: [{ name: "form", basis, matrix: weighting.matrix }],
    slots: new Map([["size", numbers.push(weighting.sizes) - 1]]),
  };
  const rows = rowsOfChunk(frame, { length: numbers[0].length, numbers, codes: [] }, context);
  const [sum] = yield* rows.total({
    ...variables,
    totals: [{ of: weighting?.weight ?? ONE, left: basis, right: basis }],
  });
  return sum;
}

/**
 * With s = Σ w x and size = Σ w over a cluster, s'(X'WX)⁻¹s / size is the leverage of the cluster's mean. Where that is
 * 1, the information about the mean is s s' / size.
 */
const ifMeanIsFitted = (): Expr => template("ifelse(size > 0 & form > (1 - 1e-6) * size, 1 / size, 0)");

/**
 * The meat of the sandwich that allows any dependence within clusters, in one pass. Several ways of clustering combine
 * by inclusion and exclusion (Cameron, Gelbach and Miller, 2011).
 */
export function* clusteredMeat(
  fit: Fit,
  rows: Rows,
  clusterings: readonly Clustering[],
  { type, cadjust }: ClusterCorrections,
  context: Context,
): Task<{ meat: Float64Array; unchecked: Unchecked }> {
  const { scores, variables } = scoresOf(fit);
  const totalsOf = ({ slot: by, ways }: Clustering): Total[] => {
    const own = fit.predictors.map(({ basis }, k) => ({ of: scores[k], left: basis, by }));
    if (!isGlmFit(fit) || ways > 1) return own;
    const of = lastWeightOf(fit.family);
    return [...own, { of, left: fit.predictors[0].basis, by }, { of, by }, { of: scores[0], by }];
  };
  const counts = clusterings.map(({ slot }) => rows.frame.factors[slot].levels.length);
  if (counts.includes(1))
    throw new TildefitError(
      "bad-argument",
      "All the rows are in one cluster, and a clustered covariance needs two or more.",
    );
  for (const count of counts) context.allocate(count * fit.workingCoefficients.length);
  const wanted = clusterings.map(totalsOf);
  const results = yield* informativeRows(fit, rows).total({ ...variablesAt(fit, variables), totals: wanted.flat() });

  const [meat, unchecked] = [0, 1].map(() => new Float64Array(fit.covariance.length));
  for (const [i, { ways }] of clusterings.entries()) {
    const [count, totals] = [counts[i], results.splice(0, wanted[i].length)];
    const [weighted, sizes, sums] = totals.splice(scores.length);
    const correction = (cadjust ? count / (count - 1) : 1) * (type === "HC1" ? (fit.nobs - 1) / fit.dfResidual : 1);
    const factor = ways % 2 === 1 ? correction : -correction;
    const all = new Float64Array(count).map((_, cluster) => cluster);
    const columns = totals.flatMap((total) => clusterColumns(total, count, all));
    (yield* sumOverClusters(columns, context)).forEach((entry, j) => (meat[j] += factor * entry));
    if (!sizes) continue;

    // Where a cluster's mean is fitted its scores cancel, as nearly as the fit converged. Few others need a leverage.
    const slack = 1e-4 * fit.dispersion + 1e-8 * (fit.deviance as number);
    const suspects = all.filter((cluster) => !(sums[cluster] ** 2 > slack * sizes[cluster]));
    const weighting = { weight: ifMeanIsFitted(), matrix: fit.covariance, sizes: suspects.map((g) => sizes[g]) };
    const information = yield* sumOverClusters(clusterColumns(weighted, count, suspects), context, weighting);
    information.forEach((entry, j) => (unchecked[j] += entry));
  }
  const cause = "a cluster whose mean the model fits exactly, as with one cluster for each arm";
  return { meat, unchecked: { information: unchecked, cause } };
}
