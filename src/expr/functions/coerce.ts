import { cellAt, lengthOf, type Column, type LogicalColumn, type MatrixColumn } from "../../data/column";
import type { NumberColumn, TextColumn } from "../../data/column";
import { cellText } from "../../data/number-text";

/** A column that is not a matrix. */
export type PlainColumn = Exclude<Column, MatrixColumn>;

const typed = (values: ArrayLike<number>): Float64Array =>
  values instanceof Float64Array ? values : Float64Array.from(values);

export const numbers = (values: ArrayLike<number>): NumberColumn => ({ kind: "number", values: typed(values) });
export const integers = (values: ArrayLike<number>): NumberColumn => ({ ...numbers(values), type: "integer" });
export const logicals = (values: ArrayLike<number>): LogicalColumn => ({ kind: "logical", values: typed(values) });
export const texts = (values: readonly (string | null)[]): TextColumn => ({ kind: "text", values });

export const isDate = (column: Column): boolean => column.kind === "number" && column.type === "date";
export const isCategorical = (column: Column): boolean => column.kind === "text" || column.kind === "factor";

/** What R stores as whole numbers. */
export const isWhole = (column: Column): boolean =>
  column.kind === "logical" || (column.kind === "number" && column.type === "integer");

/** The number of elements, which for a matrix is rows times columns. */
export const sizeOf = (column: Column): number =>
  column.kind === "matrix" ? column.rowCount * column.columns.length : lengthOf(column);

/** `length` numbers, each computed from its position. */
export function tabulate(length: number, at: (index: number) => number): Float64Array {
  const values = new Float64Array(length);
  for (let index = 0; index < length; index++) values[index] = at(index);
  return values;
}

/** A matrix's elements, column after column. Any other column is returned as it is. */
export function flatten(column: Column): PlainColumn {
  if (column.kind !== "matrix") return column;
  const wrap = column.logical ? logicals : numbers;
  if (column.columns.length === 1) return wrap(column.columns[0]);
  const values = new Float64Array(sizeOf(column));
  column.columns.forEach((part, index) => values.set(part, index * column.rowCount));
  return wrap(values);
}

/** Cuts `values` into the columns of a matrix. */
export function splitColumns(values: Float64Array, rowCount: number, columnCount: number): Float64Array[] {
  return Array.from({ length: columnCount }, (_, index) => values.subarray(index * rowCount, (index + 1) * rowCount));
}

/** R's `as.numeric` of one text. */
export function textToNumber(text: string | null): number {
  const trimmed = text?.trim();
  return trimmed ? Number(trimmed.replace(/^([+-]?)inf$/i, "$1Infinity")) : NaN;
}

/** R's `as.numeric`: a factor gives its codes from 1, and text that is no number is missing. */
export function asNumbers(column: Column): Float64Array {
  const plain = flatten(column);
  if (plain.kind === "text") return tabulate(plain.values.length, (row) => textToNumber(plain.values[row]));
  if (plain.kind === "factor") return tabulate(plain.codes.length, (row) => plain.codes[row] + 1 || NaN);
  return plain.values;
}

/** R's `as.character`. */
export function asTexts(column: Column): readonly (string | null)[] {
  const plain = flatten(column);
  if (plain.kind === "text") return plain.values;
  const values = new Array<string | null>(lengthOf(plain));
  for (let row = 0; row < values.length; row++) {
    const cell = cellAt(plain, row);
    values[row] = cell === null ? null : cellText(cell);
  }
  return values;
}

/** 1 where an element is missing, and 0 elsewhere. */
export function missingFlags(column: Column): Float64Array {
  const plain = flatten(column);
  if (plain.kind === "factor") return tabulate(plain.codes.length, (row) => +(plain.codes[row] < 0));
  if (plain.kind === "text") return tabulate(plain.values.length, (row) => +(plain.values[row] === null));
  return plain.values.map((value) => +Number.isNaN(value));
}

/** `values`, repeated or cut to `length`. */
export function recycle(values: Float64Array, length: number): Float64Array {
  if (values.length === length) return values;
  return tabulate(length, (index) => values[index % values.length] ?? NaN);
}

/** `result` with the matrix shape, or else the names, of the first of `models` that is as long and has them. */
export function shapedLike(result: PlainColumn, ...models: Column[]): Column {
  const alike = models.filter((model) => sizeOf(model) === lengthOf(result));
  const matrix = alike.find((model) => model.kind === "matrix");
  if (matrix && (result.kind === "number" || result.kind === "logical")) {
    const columns = splitColumns(result.values, matrix.rowCount, matrix.columns.length);
    return { ...matrix, columns, logical: result.kind === "logical" || undefined };
  }
  for (const model of alike) if (model.kind !== "matrix" && model.names) return { ...result, names: model.names };
  return result;
}
