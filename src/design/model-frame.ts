import type { UserFunction } from "../context";
import type { Censoring, MatrixColumn } from "../data/column";
import type { Boundary } from "../expr/functions/transform";
import type { Expr } from "../parser/expr";
import { inSlices, type Task } from "../task";

/**
 * How raw rows become the numbers and codes of a model. Its expressions are frozen: each row's value depends on that
 * row alone, so they give the same in any chunk, in a database and on new data.
 */
export interface ModelFrame {
  /** The raw columns that its expressions name. */
  readonly columns: readonly RawColumn[];
  /** The variables of the formula, from which the design of any of their terms can be made. */
  readonly variables: readonly Variable[];
  readonly numbers: readonly NumberSlot[];
  readonly factors: readonly FactorSlot[];
  /**
   * Slots of `numbers` that a family or a written likelihood reads by name. `y` is the response, as a proportion for
   * counts of successes and failures. `weight` is the prior weight, times those counts' total. `trials` is that total.
   * A `Surv()` response has its time as `y`, and `.status`, `.upper` and `.entry` as in `SurvivalTimes`.
   * A name that is absent has no column.
   */
  readonly inputs: readonly { readonly name: string; readonly slot: number }[];
  /** The rows to fit; it plays no part in prediction. */
  readonly subset?: Expr;
  /** Where the subset lists row numbers: their positions, in the order that results for each row keep. */
  readonly rowOrder?: Int32Array;
  /** A row where one of these is missing is not fitted, as with `x` in `y ~ . - x`. */
  readonly required: readonly Expr[];
  /** Weights and counts, which may not be negative in a row that is fitted. */
  readonly nonNegative: readonly NumberSlot[];
  /** What no row that is fitted may be. */
  readonly checks?: readonly RowCheck[];
  /** The levels of a response of categories. `y` is a position among them from 1, and counts have a share of each. */
  readonly categories?: readonly string[];
  /** The levels that mean failure and success, if a binomial response is a factor of two. */
  readonly classes?: readonly string[];
  /** The type of a `Surv()` response. */
  readonly censoring?: Censoring;
  /** Whether a row of weight 0 is left out. */
  readonly dropsZeroWeights?: boolean;
  /** The boundary knots of each `bs` term, beyond which new rows get a warning. */
  readonly boundaries?: readonly (Boundary & { readonly label: string })[];
  /** The user's functions that it calls. A saved frame cannot hold them. */
  readonly functions?: ReadonlyMap<string, UserFunction>;
}

export type { Censoring };

/** Impossible data. Its error is the `problem`, the first row in which `fails` is true, and any `advice`. */
export interface RowCheck {
  readonly fails: Expr;
  readonly problem: string;
  readonly advice?: string;
}

export interface RawColumn {
  readonly name: string;
  readonly type: "number" | "logical" | "date" | "text" | "matrix";
  /** It was not in the data: it is a script's vector, or the result of a function that is not row-wise. */
  readonly outside?: boolean;
}

export type Variable = NumberVariable | FactorVariable;

export interface NumberVariable {
  readonly kind: "number";
  readonly label: string;
  readonly slots: readonly number[];
}

export interface FactorVariable {
  readonly kind: "factor";
  readonly label: string;
  readonly slot: number;
  readonly coding: string | MatrixColumn;
}

/** One column of numbers. A matrix such as `poly(x, 2)` has a slot per column. */
export interface NumberSlot {
  readonly label: string;
  readonly expr: Expr;
  /** A written likelihood may use an infinite value, as a limit of censoring. */
  readonly mayBeInfinite?: boolean;
}

export interface FactorSlot {
  readonly label: string;
  /** A row's level is this value as text. */
  readonly expr: Expr;
  /** The levels that occur in the rows fitted. As in R, a logical variable always has both. */
  readonly levels: readonly string[];
}

/** Some rows of a model frame, slot by slot. The arrays belong to tildefit. Rows to fit have no missing values. */
export interface Chunk {
  readonly length: number;
  readonly numbers: readonly Float64Array[];
  readonly codes: readonly Int32Array[];
}

/** One right-hand side: the columns of its model matrix, described without building them. */
export interface Design {
  readonly columns: readonly ModelColumn[];
  readonly termLabels: readonly string[];
  /** If so, it is the first column. */
  readonly intercept: boolean;
  /** The slot of `numbers` with the sum of its offsets. */
  readonly offset?: number;
}

/** A row's value in this column is the product of its `numbers`, times the weight of its cell of `factors`. */
export interface ModelColumn {
  readonly name: string;
  /** R's `assign`: the term's position from 1, or 0 for the intercept. */
  readonly term: number;
  readonly numbers: readonly number[];
  readonly factors: readonly number[];
  /** The cells that are not zero; the first factor's code varies fastest. With no factors, the one cell is 0. */
  readonly cells: readonly number[];
  readonly weights: readonly number[];
}

/** Visits rows in memory. `kept` gives their positions in the data, unless they are all of it. */
export function scanChunk(
  chunk: Chunk,
  visit: (rows: Chunk, sourceRow: (row: number) => number) => void,
  kept?: Int32Array,
): Task<void> {
  const slice = (from: number, to: number): Chunk => ({
    length: to - from,
    numbers: chunk.numbers.map((column) => column.subarray(from, to)),
    codes: chunk.codes.map((column) => column.subarray(from, to)),
  });
  return inSlices(chunk.length, (from, to) =>
    visit(to - from === chunk.length ? chunk : slice(from, to), (row) => kept?.[from + row] ?? from + row),
  );
}
