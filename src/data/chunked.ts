import type { Context } from "../context";
import type { Task } from "../task";
import type { DataFrame } from "./frame";

/** Rows that are read a chunk at a time, as often as a fit needs them. */
export interface Stream {
  readonly kind: "stream";
  /** @internal Starts one call's reading. The caller closes it. */
  open(context: Context): Task<OpenStream>;
}

export interface OpenStream {
  readonly names: readonly string[];
  readonly fromFile: boolean;
  /** Columns that a formula's dot leaves out. */
  readonly indexNames?: readonly string[];
  /**
   * Visits all rows in order. A column has the same kind in every chunk, decided from all the rows; a factor's levels
   * may differ between chunks. `columns` is every column that this call will ever ask for, so that text is parsed once.
   * A chunk's memory may be used again once its visit ends.
   */
  scan(columns: readonly string[], visit: (chunk: DataFrame, firstRow: number) => void): Task<void>;
  /** Visits the first chunk that has rows. In a file that takes no pass. */
  head(columns: readonly string[], visit: (chunk: DataFrame) => void): Task<void>;
  close(): Task<void>;
}
