/** A column of data, and a vector of the language. Its arrays are never written to after it is made. */
export type Column = NumberColumn | LogicalColumn | TextColumn | Factor | MatrixColumn;

interface Labelled {
  /** R's `names`. */
  readonly names?: readonly string[];
}

/** `NaN` is missing. */
export interface NumberColumn extends Labelled {
  readonly kind: "number";
  readonly values: Float64Array;
  /** What R would call it when printing, if not a plain number. Dates count days from 1970. */
  readonly type?: "integer" | "date";
  /** The array is the caller's, who may change it later: whoever keeps it copies it. */
  readonly borrowed?: boolean;
}

/** 0, 1, or `NaN` for missing. */
export interface LogicalColumn extends Labelled {
  readonly kind: "logical";
  readonly values: Float64Array;
}

export interface TextColumn extends Labelled {
  readonly kind: "text";
  readonly values: readonly (string | null)[];
  /** Why a model must not take it as it is, such as a stray word among numbers. `factor()` lifts the doubt. */
  readonly doubt?: string;
}

/** A categorical column. */
export interface Factor extends Labelled {
  readonly kind: "factor";
  /** Positions in `levels` from 0, or -1 for missing. */
  readonly codes: Int32Array;
  readonly levels: readonly string[];
  readonly ordered: boolean;
  /** The name of a coding, such as `"contr.sum"`, or its matrix with a row per level. */
  readonly contrasts?: string | MatrixColumn;
}

/** Numbers in several columns, as `cbind` and `poly` make. */
export interface MatrixColumn {
  readonly kind: "matrix";
  readonly rowCount: number;
  readonly columns: readonly Float64Array[];
  readonly rowNames?: readonly string[];
  readonly columnNames?: readonly string[];
}

export function lengthOf(column: Column): number {
  if (column.kind === "matrix") return column.rowCount;
  return column.kind === "factor" ? column.codes.length : column.values.length;
}
