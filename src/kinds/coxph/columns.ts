import type { Design, ModelFrame } from "../../design/model-frame";
import { ONE } from "../../expr/algebra";
import { template } from "../../expr/substitute";
import type { LinearPredictor } from "../../fitted/fit";
import { narrowed } from "../../inference/refit";
import { basisOf, constantBasis, shifted, type Basis } from "../../likelihood/basis";
import type { Combination } from "../../likelihood/layout";
import type { Rows } from "../../likelihood/pass";
import { name } from "../../parser/expr";
import type { Task } from "../../task";

/** The baseline hazard stands for an intercept and for the strata. The other columns keep the coding that those give them. */
export function withoutBaseline(design: Design, frame: ModelFrame): Design {
  const isStrata = (slot: number): boolean => /^(survival::)?strata\(/.test(frame.factors[slot].label);
  return narrowed(design, ({ numbers, factors }) => numbers.length > 0 || !factors.every(isStrata));
}

/** The basis with only some of its columns. */
export function keeping({ layout, columns, inModel, kept }: Basis, wanted: readonly number[]): Basis {
  const pick = <T>(all: readonly T[]): T[] => wanted.map((j) => all[j]);
  return { layout, columns: pick(columns), inModel: pick(inModel), kept: pick(kept) };
}

/** The design's columns less `centres`. A constant cancels from every risk set, so nothing has to make up for them. */
export function centredBasis(design: Design, frame: ModelFrame, centres: readonly number[]): Basis {
  const plain = basisOf(design, frame);
  return { ...shifted(plain, centres), inModel: plain.inModel };
}

/**
 * The same linear predictor, measured from a row of reference values. With `strata` there is such a row for each stratum.
 * Standard errors of predictions are then those of the comparison with that row.
 */
export function measuredFrom(
  predictor: LinearPredictor,
  frame: ModelFrame,
  references: readonly (readonly number[])[],
  strata?: number,
): LinearPredictor {
  const { layout, columns, inModel, kept } = keeping(basisOf(predictor.design, frame), predictor.basis.kept);
  const [factors, sizes] = strata === undefined ? [[], []] : [[strata], [references.length]];
  const dense = [...layout.dense];
  const moved = kept.map((j, k) => {
    const table = strata === undefined ? undefined : references.map((row) => row[j]);
    if (!table && references[0][j] === 0) return columns[k];
    const index = layout.firstDense + dense.push({ numbers: [], factors, sizes, table, centre: 0 }) - 1;
    return {
      indices: [...columns[k].indices, index],
      weights: [...columns[k].weights, table ? -1 : -references[0][j]],
    };
  });
  // A number less its reference is formed row by row, so that a standard error is no difference of large squares.
  const derived: Combination[] = [];
  const formed = moved.map((column, k) =>
    column === columns[k] || predictor.design.columns[kept[k]].factors.length > 0
      ? column
      : { indices: [layout.firstDense + dense.length + derived.push(column) - 1], weights: [1] },
  );
  const basis = { layout: { ...layout, dense, derived }, columns: formed, inModel, kept };
  // A block of no effect makes new rows bring their stratum.
  const blocks =
    strata === undefined ? undefined : [{ factor: strata, effects: new Float64Array(references.length), unknown: 0 }];
  return { ...predictor, basis, blocks, separation: predictor.separation && { ...predictor.separation, basis } };
}

/** Where the columns lie. */
export interface ColumnMeans {
  /** R's `means`, which are 0 for a column of only -1, 0 and 1. */
  readonly means: number[];
  readonly offset: number;
  /** What the fit takes from each column, so that risks stay near 1. */
  readonly centres: number[];
  /** The weighted means within each stratum. */
  readonly byStratum: number[][];
}

const WEIGHT = name("weight");
const WEIGHTED_OFFSET = template("weight * .offset");

export function* columnMeansOf(rows: Rows, design: Design, strata?: number): Task<ColumnMeans> {
  const [basis, p] = [basisOf(design, rows.frame), design.columns.length];
  // R's means of start-stop rows ignore the weights.
  const of = rows.frame.censoring === "counting" ? ONE : WEIGHT;
  const byLevel = strata === undefined ? [] : [{ of: WEIGHT, by: strata }, { of: WEIGHT, left: basis, by: strata }]; // prettier-ignore
  const totals = [{ of }, { of, left: basis }, { of: WEIGHT }, { of: WEIGHTED_OFFSET }, ...byLevel];
  const predictors = [{ name: ".offset", basis: constantBasis, coefficients: [], offset: design.offset }];
  const [[count], sums, [weight], [offsets], sizes = [], within] = yield* rows.total({ totals, predictors });

  const isUnit = (x: number): boolean => x === 0 || Math.abs(x) === 1;
  const units = new Set(design.columns.flatMap(({ numbers }) => numbers));
  yield* rows.scan!((chunk) => units.forEach((slot) => chunk.numbers[slot].every(isUnit) || units.delete(slot)));
  const means = design.columns.map(({ numbers, weights }, j) =>
    weights.every(isUnit) && numbers.every((slot) => units.has(slot)) ? 0 : sums[j] / count,
  );
  return {
    means,
    offset: offsets / weight,
    centres: means.map((mean, j) => (design.columns[j].factors.length > 0 ? 0 : mean)),
    byStratum: Array.from(sizes, (size, level) =>
      Array.from(within.subarray(level * p, (level + 1) * p), (sum) => sum / size),
    ),
  };
}
