import { cellAt, lengthOf, type Column, type LogicalColumn, type MatrixColumn } from "../../data/column";
import type { Factor, NumberColumn, TextColumn } from "../../data/column";
import { cellText } from "../../data/number-text";
import { countSteps } from "../../deadline";
import { hasMissing } from "../../numeric/samples";

/** A column that is not a matrix. */
export type PlainColumn = Exclude<Column, MatrixColumn>;

const typed = (values: ArrayLike<number>): Float64Array =>
  values instanceof Float64Array ? values : new Float64Array(values);

export const numbers = (values: ArrayLike<number>): NumberColumn => ({ kind: "number", values: typed(values) });
export const integers = (values: ArrayLike<number>): NumberColumn => ({ ...numbers(values), type: "integer" });
export const logicals = (values: ArrayLike<number>): LogicalColumn => ({ kind: "logical", values: typed(values) });
export const texts = (values: readonly (string | null)[]): TextColumn => ({ kind: "text", values });

export const isDate = (column: Column): boolean => column.kind === "number" && column.type === "date";

/** Days from 1970 as dates in the zone of `like`. */
export function datesLike(values: Float64Array, like: Column): NumberColumn {
  return { kind: "number", values, type: "date", ...(like.kind === "number" && like.zone && { zone: like.zone }) };
}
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
  for (let index = 0; index < length; index++) {
    if (index % 1024 === 1023) countSteps(1024);
    values[index] = at(index);
  }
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
  const { buffer, byteOffset } = values;
  const columns: Float64Array[] = [];
  for (let j = 0; j < columnCount; j++) {
    countSteps();
    columns.push(new Float64Array(buffer, byteOffset + 8 * j * rowCount, rowCount));
  }
  return columns;
}

/** For each row of a factor, the number that `at` gives to its level, or `missing`. */
export function byLevel({ codes, levels }: Factor, at: (code: number) => number, missing: number): Float64Array {
  const values = new Float64Array(codes.length);
  // A few rows may come with all the levels of a large factor.
  if (levels.length > codes.length) return values.map((_, row) => (codes[row] < 0 ? missing : at(codes[row])));
  const table = tabulate(levels.length + 1, (index) => (index === 0 ? missing : at(index - 1)));
  for (let row = 0; row < codes.length; row++) values[row] = table[codes[row] + 1];
  return values;
}

/** Positions from 0 as R counts them. */
export function fromOne(rows: Int32Array): NumberColumn {
  const values = new Float64Array(rows.length);
  for (let i = 0; i < rows.length; i++) values[i] = rows[i] + 1;
  return integers(values);
}

/** The positions from 0 of the flags that are neither 0 nor missing. */
export function trueRows(flags: Float64Array): Int32Array {
  const rows = new Int32Array(flags.length);
  let count = 0;
  for (let row = 0; row < flags.length; row++) {
    // Writing every row spares a branch that the processor could not predict.
    rows[count] = row;
    count += +(Math.abs(flags[row]) > 0);
  }
  return rows.slice(0, count);
}

/** R's `as.numeric` of one text. */
export function textToNumber(text: string | null): number {
  countSteps();
  const trimmed = text?.trim();
  return trimmed ? Number(trimmed.replace(/^([+-]?)inf$/i, "$1Infinity")) : NaN;
}

/** R's `as.numeric`: a factor gives its codes from 1, and text that is no number is missing. */
export function asNumbers(column: Column): Float64Array {
  const plain = flatten(column);
  if (plain.kind === "text") return tabulate(plain.values.length, (row) => textToNumber(plain.values[row]));
  if (plain.kind === "factor") return byLevel(plain, (code) => code + 1, NaN);
  return plain.values;
}

/** R's `as.character`. */
export function asTexts(column: Column): readonly (string | null)[] {
  const plain = flatten(column);
  if (plain.kind === "text") return plain.values;
  const values = new Array<string | null>(lengthOf(plain));
  if (plain.kind === "factor") {
    const { codes, levels } = plain;
    for (let row = 0; row < values.length; row++) {
      countSteps();
      values[row] = codes[row] < 0 ? null : levels[codes[row]];
    }
    return values;
  }
  for (let row = 0; row < values.length; row++) {
    const cell = cellAt(plain, row);
    values[row] = cell === null ? null : cellText(cell);
  }
  return values;
}

/** 1 where an element is missing, and 0 elsewhere. */
export function missingFlags(column: Column): Float64Array {
  const plain = flatten(column);
  if (plain.kind === "factor") return byLevel(plain, () => 0, 1);
  if (plain.kind === "text") return tabulate(plain.values.length, (row) => +(plain.values[row] === null));
  const { values } = plain;
  const flags = new Float64Array(values.length);
  for (let row = 0; row < flags.length; row++) if (Number.isNaN(values[row])) flags[row] = 1;
  return flags;
}

/** Whether any element is missing. */
export function anyMissing(column: PlainColumn): boolean {
  if (column.kind === "factor") return column.codes.includes(-1);
  return column.kind === "text" ? column.values.includes(null) : hasMissing(column.values);
}

/** `values`, repeated or cut to `length`. */
export function recycle(values: Float64Array, length: number): Float64Array {
  if (values.length === length) return values;
  const repeated = new Float64Array(length);
  if (values.length <= 1) return repeated.fill(values[0] ?? NaN);
  repeated.set(values.subarray(0, length));
  for (let filled = values.length; filled < length; filled *= 2) repeated.copyWithin(filled, 0, filled);
  return repeated;
}

/** The element at `index` of `values`, repeated without end. The usual lengths are spared a division. */
export const recycledAt = (values: Float64Array, index: number): number =>
  values[index < values.length ? index : values.length === 1 ? 0 : index % values.length];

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
