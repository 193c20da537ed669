import type { Context } from "../context";
import { cellsOf } from "../design/design";
import type { Chunk } from "../design/model-frame";
import { TildefitError } from "../errors";
import { ONE } from "../expr/algebra";
import { evaluateAt } from "../fitted/at-estimate";
import type { Fit } from "../fitted/fit";
import type { Basis } from "../likelihood/basis";
import type { ColumnLayout, Product } from "../likelihood/layout";
import { localRows } from "../likelihood/local-rows";
import type { Task } from "../task";
import { unlessSeparated } from "./influence";
import { outerProducts, sandwiched, scoresOf } from "./robust";

/** Visits the rows of a fit, with a number that names each row's cluster in each way of clustering them. */
export type ClusterScan = (visit: (chunk: Chunk, clusters: readonly ArrayLike<number>[]) => void) => Task<void>;

/** Rows at a time, so that their scores and their clusters' totals stay in cache. */
const BLOCK = 4096;

const plainWidth = ({ firstDense, dense }: ColumnLayout): number => firstDense + dense.length;

/** The score of each cluster: a row of totals, one for each column of every part's layout. */
class ClusterTotals {
  count = 0;
  totals = new Float64Array(0);
  /** For each way that is crossed, the cluster so far and then that way's name for the row, to a position. */
  readonly #positions: Map<number, number>[];

  constructor(
    readonly ways: readonly number[],
    readonly width: number,
    readonly context: Context,
  ) {
    this.#positions = ways.map(() => new Map());
  }

  /** Where the totals of each row's cluster start. */
  place(clusters: readonly ArrayLike<number>[], from: number, to: number): Float64Array {
    const places = new Float64Array(to - from);
    this.ways.forEach((way, depth) => {
      const [positions, names] = [this.#positions[depth], clusters[way]];
      for (let row = 0; row < places.length; row++) {
        const key = places[row] * MOST_CLUSTERS + names[from + row];
        let position = positions.get(key);
        if (position === undefined) positions.set(key, (position = positions.size));
        places[row] = position;
      }
      this.count = positions.size;
    });
    if (this.count > MOST_CLUSTERS - 2 * BLOCK)
      throw new TildefitError("limit", `Too many clusters: the limit is ${MOST_CLUSTERS}.`);
    if (this.count * this.width > this.totals.length) {
      const length = Math.ceil(1.5 * this.count) * this.width;
      this.context.allocate(length);
      const grown = new Float64Array(length);
      grown.set(this.totals);
      this.totals = grown;
    }
    return places.map((position) => position * this.width);
  }
}

/** What a Map can hold. */
const MOST_CLUSTERS = 2 ** 24;

/** Each row's product of numbers, and its cell of the factors. */
function productOf({ numbers, factors, sizes }: Product, chunk: Chunk): { values: Float64Array; cells: Int32Array } {
  const values = new Float64Array(chunk.length).fill(1);
  for (const column of numbers.map((slot) => chunk.numbers[slot])) {
    for (let row = 0; row < values.length; row++) values[row] *= column[row];
  }
  return { values, cells: cellsOf(factors, sizes, chunk) };
}

/** Adds each row's score times its columns to the totals at its place. A factor adds to one cell a row. */
function scatter(
  layout: ColumnLayout,
  first: number,
  chunk: Chunk,
  scores: Float64Array,
  places: Float64Array,
  totals: Float64Array,
): void {
  for (const strip of layout.indicators) {
    const { values, cells } = productOf(strip, chunk);
    for (let row = 0; row < scores.length; row++)
      totals[places[row] + first + strip.first + cells[row]] += scores[row] * values[row];
  }
  layout.dense.forEach((column, j) => {
    const { values, cells } = productOf(column, chunk);
    const [{ table = [1], centre }, at] = [column, first + layout.firstDense + j];
    for (let row = 0; row < scores.length; row++)
      totals[places[row] + at] += scores[row] * (values[row] * table[cells[row]] - centre);
  });
}

/** Σ u u' over the clusters' scores, as a pass whose rows are the clusters. */
function* meatOf(
  fit: Fit,
  firsts: readonly number[],
  { totals, count, width }: ClusterTotals,
  context: Context,
): Task<Float64Array> {
  const columns = fit.predictors.map(({ basis }, k): { basis: Basis } => {
    const slots = Array.from({ length: plainWidth(basis.layout) }, (_, j) => firsts[k] + j);
    const dense = slots.map((slot) => ({ numbers: [slot], factors: [], sizes: [], centre: 0 }));
    return { basis: { ...basis, layout: { indicators: [], firstDense: 0, dense, derived: basis.layout.derived } } };
  });
  function* scan(visit: (chunk: Chunk, sourceRow: (row: number) => number) => void): Task<void> {
    for (let from = 0; from < count; from += BLOCK) {
      const length = Math.min(BLOCK, count - from);
      const numbers = Array.from({ length: width }, (_, j) =>
        new Float64Array(length).map((_, row) => totals[(from + row) * width + j]),
      );
      visit({ length, numbers, codes: [] }, (row) => from + row);
    }
  }
  const rows = localRows({ frame: { ...fit.frame, inputs: [] }, count, scan }, context);
  return (yield* outerProducts(rows, columns, () => ONE, { at: fit.workingCoefficients })).matrix;
}

/** The small-sample corrections of a clustered covariance. */
export interface ClusterCorrections {
  /** `"HC1"` multiplies by (n - 1) / (n - p). */
  readonly type: "HC0" | "HC1";
  /** Multiplies by G / (G - 1), for G clusters. */
  readonly cadjust: boolean;
}

/**
 * The covariance of the working coefficients that allows any dependence within clusters, in one scan. Several ways of
 * clustering combine by inclusion and exclusion (Cameron, Gelbach and Miller, 2011).
 */
export function* clusteredCovariance(
  fit: Fit,
  wayCount: number,
  scan: ClusterScan,
  { type, cadjust }: ClusterCorrections,
  context: Context,
): Task<Float64Array> {
  const firsts = [0];
  for (const { basis } of fit.predictors) firsts.push(firsts.at(-1)! + plainWidth(basis.layout));
  const crossings = Array.from({ length: 2 ** wayCount - 1 }, (_, index) => {
    const ways = [...Array(wayCount).keys()].filter((way) => ((index + 1) >> way) & 1);
    return new ClusterTotals(ways, firsts.at(-1)!, context);
  });
  const { scores, variables } = scoresOf(fit);
  const exprs = scores.map(unlessSeparated);
  yield* scan((chunk, clusters) => {
    const values = evaluateAt(fit, exprs, chunk, variables);
    for (let from = 0; from < chunk.length; from += BLOCK) {
      const to = Math.min(from + BLOCK, chunk.length);
      const block = {
        length: to - from,
        numbers: chunk.numbers.map((x) => x.subarray(from, to)),
        codes: chunk.codes.map((x) => x.subarray(from, to)),
      };
      for (const crossing of crossings) {
        const places = crossing.place(clusters, from, to);
        fit.predictors.forEach(({ basis }, k) =>
          scatter(basis.layout, firsts[k], block, values[k].subarray(from, to), places, crossing.totals),
        );
      }
      context.tick();
    }
  });

  const meat = new Float64Array(fit.covariance.length);
  for (const crossing of crossings) {
    const { count, ways } = crossing;
    if (count < 2)
      throw new TildefitError("bad-argument", "All the rows are in one cluster, and vcovCL() needs two or more.");
    const correction = (cadjust ? count / (count - 1) : 1) * (type === "HC1" ? (fit.nobs - 1) / fit.dfResidual : 1);
    const factor = ways.length % 2 === 1 ? correction : -correction;
    (yield* meatOf(fit, firsts, crossing, context)).forEach((entry, i) => (meat[i] += factor * entry));
  }
  return sandwiched(fit, meat);
}
