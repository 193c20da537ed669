import { countSteps } from "../deadline";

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
  /** Where the calendar of these dates is kept, if not in UTC. The values are the same instants in any zone. */
  readonly zone?: Zone;
  /** The array is the caller's, who may change it later: whoever keeps it copies it. */
  readonly borrowed?: boolean;
  /** Why it must not be used as a category, such as a file that has both 1.1 and 1.10. */
  readonly doubtAsLabels?: string;
}

/** A name such as `Asia/Tokyo`, an offset such as `+09:00`, or each time's own offset in milliseconds. */
export type Zone = string | ReadonlyMap<number, number>;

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
  /** All of it is numerals, which nobody has declared to be labels. As a predictor it may have only a few levels. */
  readonly numerals?: boolean;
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
  /** Its zeros and ones stand for `FALSE` and `TRUE`. */
  readonly logical?: boolean;
  readonly rowNames?: readonly string[];
  readonly columnNames?: readonly string[];
  /** @internal It is a response that `Surv()` made. */
  readonly censoring?: Censoring;
}

/** How a response is censored. `"counting"` is right censoring with late entry. */
export type Censoring = "right" | "left" | "interval" | "counting";

/** Text as positions among distinct labels, or -1 for missing. The labels are in no order, and some may be unused. */
type LabelCodes = Pick<Factor, "codes" | "levels">;

/** Kept beside a column and not in it, so that a copy with other values cannot inherit them. */
const labelCodes = new WeakMap<Column, LabelCodes>();

/** The codes of a column that {@link codedText} made. */
export const labelCodesOf = (column: Column): LabelCodes | undefined => labelCodes.get(column);

/** Text that a reader has as codes. A model needs only those, so the array of strings is made when it is first read. */
export function codedText(
  codes: Int32Array,
  levels: readonly string[],
  { doubt, numerals }: Pick<TextColumn, "doubt" | "numerals"> = {},
): TextColumn {
  let values: (string | null)[] | undefined;
  const column: TextColumn = {
    kind: "text",
    ...(doubt && { doubt }),
    ...(numerals && { numerals }),
    get values() {
      return (values ??= takeItems(levels, codes, null));
    },
  };
  labelCodes.set(column, { codes, levels });
  return column;
}

export function lengthOf(column: Column): number {
  if (column.kind === "matrix") return column.rowCount;
  if (column.kind === "text") return (labelCodesOf(column)?.codes ?? column.values).length;
  return column.kind === "factor" ? column.codes.length : column.values.length;
}

/** One value of a column as JavaScript holds it. */
export type Cell = number | boolean | string | Date | null;

export const MILLISECONDS_PER_DAY = 86_400_000;

/** The value in one row, with `null` for missing. */
export function cellAt(column: Exclude<Column, MatrixColumn>, row: number): Cell {
  if (column.kind === "text") return column.values[row];
  if (column.kind === "factor") return column.levels[column.codes[row]] ?? null;
  const value = column.values[row];
  if (Number.isNaN(value)) return null;
  if (column.kind === "logical") return value === 1;
  return column.type === "date" ? new Date(Math.round(value * MILLISECONDS_PER_DAY)) : value;
}

/** The given rows of a column, counted from 0. A row that it does not have is missing. */
export function takeFromColumn<T extends Column>(column: T, rows: ArrayLike<number>): T;
export function takeFromColumn(column: Column, rows: ArrayLike<number>): Column {
  countSteps(rows.length + 8);
  const take = <T>(values: readonly T[], missing: T): T[] => takeItems(values, rows, missing);
  const coded = labelCodesOf(column);
  if (coded) return codedText(takeCodes(coded.codes, rows), coded.levels, column as TextColumn);
  if (column.kind === "matrix") {
    const columns = column.columns.map((values) => takeNumbers(values, rows));
    return { ...column, rowCount: rows.length, columns, rowNames: column.rowNames && take(column.rowNames, "<NA>") };
  }
  const names = column.names && { names: take(column.names, "<NA>") };
  switch (column.kind) {
    case "number":
      return { ...column, ...names, values: takeNumbers(column.values, rows), borrowed: undefined };
    case "logical":
      return { ...column, ...names, values: takeNumbers(column.values, rows) };
    case "text":
      return { ...column, ...names, values: take(column.values, null) };
    case "factor":
      return { ...column, ...names, codes: takeCodes(column.codes, rows) };
  }
}

function takeItems<T>(values: readonly T[], rows: ArrayLike<number>, missing: T): T[] {
  const taken = new Array<T>(rows.length);
  for (let i = 0; i < taken.length; i++) {
    if (i % 1024 === 1023) countSteps(1024);
    taken[i] = values[rows[i]] ?? missing;
  }
  return taken;
}

/** The codes in the given rows, with -1 for a row that is not there. */
export function takeCodes(codes: Int32Array, rows: ArrayLike<number>): Int32Array {
  const taken = new Int32Array(rows.length);
  for (let i = 0; i < taken.length; i++) taken[i] = codes[rows[i]] ?? -1;
  return taken;
}

/** The values in the given rows, with `NaN` for a row that is not there. */
export function takeNumbers(values: Float64Array, rows: ArrayLike<number>): Float64Array {
  const taken = new Float64Array(rows.length);
  for (let i = 0; i < taken.length; i++) taken[i] = values[rows[i]] ?? NaN;
  return taken;
}

/** A column that is one array of values. */
export type ValueColumn = NumberColumn | LogicalColumn | TextColumn;

/** Columns of one kind, end to end. */
export function joinColumns(parts: readonly ValueColumn[]): ValueColumn {
  const [first] = parts;
  if (parts.length === 1) return first;
  const length = parts.reduce((sum, part) => sum + part.values.length, 0);
  let at = 0;
  if (first.kind === "text") {
    const values = new Array<string | null>(length);
    for (const part of parts as readonly TextColumn[])
      for (const value of part.values) {
        countSteps();
        values[at++] = value;
      }
    return { ...first, values };
  }
  const values = new Float64Array(length);
  for (const part of parts as readonly NumberColumn[]) {
    values.set(part.values, at);
    at += part.values.length;
  }
  return { ...first, values };
}

/** Rows `from` up to `to` of a column, in its own memory where they can be. */
export function sliceOf(column: Column, from: number, to: number): Column {
  if (column.kind === "matrix") {
    const columns = column.columns.map((values) => values.subarray(from, to));
    return { ...column, rowCount: to - from, columns, rowNames: undefined };
  }
  if (column.kind === "factor") return { ...column, codes: column.codes.subarray(from, to), names: undefined };
  if (column.kind !== "text") return { ...column, values: column.values.subarray(from, to), names: undefined };
  const coded = labelCodesOf(column);
  if (coded) return codedText(coded.codes.subarray(from, to), coded.levels, column);
  return { ...column, values: column.values.slice(from, to), names: undefined };
}
