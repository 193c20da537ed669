import type { Chunk, ModelFrame } from "../design/model-frame";
import type { Expr } from "../parser/expr";
import type { Task } from "../task";
import type { Basis } from "./basis";

/** One column for each level of a factor, with its coefficients. A row adds `effects[its code]`, times a number. */
export interface CodedBlock {
  /** A slot of the frame's `factors`. */
  readonly factor: number;
  /** A slot of the frame's `numbers`, for a slope. Without one the number is 1. */
  readonly times?: number;
  readonly effects: Float64Array;
  /** The effect in a new row whose code is -1. The default is NaN. */
  readonly unknown?: number;
  /** A change in the effects of all the blocks that no fitted row shows. A new row that shows it cannot be predicted. */
  readonly undetermined?: Float64Array;
}

/** A per-row variable that is a linear predictor: Xθ, plus any `blocks`, plus the slot `offset` if there is one. */
export interface PredictorVariable {
  readonly name: string;
  readonly basis: Basis;
  /** In working coordinates. None at all stands for zeros. */
  readonly coefficients: ArrayLike<number>;
  readonly blocks?: readonly CodedBlock[];
  readonly offset?: number;
}

/** A per-row variable that is the quadratic form x'Mx, as leverages and standard errors need. */
export interface QuadraticForm {
  readonly name: string;
  readonly basis: Basis;
  /** Symmetric, in working coordinates. */
  readonly matrix: Float64Array;
}

/**
 * The variables of a row, beside the frame's inputs. Where nothing else sets them, `weight` and `dispersion` are 1,
 * and `trials` is `weight`.
 */
export interface RowVariables {
  readonly predictors?: readonly PredictorVariable[];
  readonly forms?: readonly QuadraticForm[];
  /** Further slots of the frame's `numbers`, by name. */
  readonly slots?: ReadonlyMap<string, number>;
  readonly scalars?: ReadonlyMap<string, number>;
}

/** Σ of (one number), or X'v with `left` (a vector), or X'WZ with both (a matrix, row by row). */
export interface Total {
  /** Keep the same object from pass to pass, and it is compiled once. */
  readonly of: Expr;
  readonly left?: Basis;
  readonly right?: Basis;
  /** A factor slot: the result is this total for each level in turn. Of two slots, the first varies fastest. */
  readonly by?: number | readonly number[];
}

/** One look at every row. Its totals add up, so it runs alike in memory, on threads, over a stream and in SQL. */
export interface Pass extends RowVariables {
  readonly totals: readonly Total[];
  /** X'WX may be taken in single precision. Only `problem.ts` sets it, and checks the result. */
  readonly inSingles?: boolean;
  /** The size of the `sample` that will be asked for next. A stream draws it in this pass, and so spares one. */
  readonly sampleSize?: number;
}

/** The rows of a fit, wherever they are. */
export interface Rows {
  readonly frame: ModelFrame;
  readonly count: number;
  /** The result of each of the pass's totals. */
  total(pass: Pass): Task<Float64Array[]>;
  /** About `size` rows from all over the data, the same each time; all of them if there are no more. */
  sample(size: number): Task<Chunk>;
  /** Takes each row with its own `chance`, and so every row in which that is 1 or more. */
  sampleByChance(chance: Expr, variables: RowVariables): Task<Chunk>;
  /** Visits the rows in order, with each one's place in the source. Rows in a database have no order and no `scan`. */
  scan?(visit: (chunk: Chunk, sourceRow: (index: number) => number) => void): Task<void>;
}

/** A pass with these variables. Passes of one shape keep the code that runs them fast. */
export function passOf(
  totals: readonly Total[],
  variables: Omit<Pass, "totals">,
  predictors = variables.predictors,
): Pass {
  const { forms, slots, scalars, sampleSize } = variables;
  return { totals, predictors, forms, slots, scalars, sampleSize };
}

/** Plain sums of expressions over the rows. */
export function* sums(rows: Rows, exprs: readonly Expr[], variables: Omit<Pass, "totals"> = {}): Task<number[]> {
  const totals = exprs.map((of) => ({ of }));
  return (yield* rows.total(passOf(totals, variables))).map((total) => total[0]);
}
