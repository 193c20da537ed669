import type { Context } from "../context";
import { lengthOf, type Column, type MatrixColumn } from "../data/column";
import { DataFrame, fileOriginOf, plainColumns, takeRows, type FrameOrigin } from "../data/frame";
import { countSteps } from "../deadline";
import { TildefitError } from "../errors";
import { callVectorFunction } from "../expr/evaluate";
import { asNumbers, flatten, splitColumns } from "../expr/functions/coerce";
import { name as nameExpr, type Expr } from "../parser/expr";
import type { LabelledMatrix } from "../results";
import { bare, describeValue, integerValue, isVector, numberValue, type Table, type Value, type Vector } from "./value";

/** A string takes about the memory of this many numbers, and is charged as such. */
export const STRING_COST = 5;
/** The same for a list's item or a frame's column. */
export const ITEM_COST = 32;

/** 0, 1, … up to `length`. */
export const positionsTo = (length: number): Int32Array => {
  const positions = new Int32Array(length);
  for (let index = 0; index < length; index++) positions[index] = index;
  return positions;
};

/** "1", "2", … which are the names of rows that have none. */
export const numberedNames = (length: number): string[] =>
  Array.from({ length }, (_, index) => (countSteps(), String(index + 1)));

/** Calls one of the functions of formulas on values. */
export function applyVectorFunction(name: string, values: readonly (Column | null)[], context: Context): Vector {
  const known = new Map<Expr, Column | null>(values.map((value) => [nameExpr("x"), value]));
  const call = { kind: "call", name, args: [...known.keys()] } as const;
  return asVector(
    callVectorFunction(call, (expr) => known.get(expr) ?? null, context),
    `${name}()`,
  );
}

/** A value as the functions of formulas take it. `who` names the place that needs it. */
export function asColumn(value: Value, who: string): Column | null {
  const inner = bare(value);
  if (inner === null || isVector(inner) || inner.kind === "matrix") return inner;
  if (inner.kind === "frame") return asMatrix(inner, who);
  if (inner.kind === "table") return tableColumn(inner);
  throw new TildefitError("bad-argument", `${who} needs a vector, not ${describeValue(value)}.`);
}

/** A value's elements, column after column. */
export function asVector(value: Value, who: string): Vector {
  const column = asColumn(value, who);
  if (column === null) return { kind: "logical", values: new Float64Array(0) };
  if (column.kind !== "matrix") return column;
  return { ...flatten(column), names: column.columns.length === 1 ? column.rowNames : undefined };
}

/** A value as a matrix of numbers. A vector is one column. */
export function asMatrix(value: Value, who: string): MatrixColumn {
  const inner = bare(value);
  if (inner?.kind === "frame") {
    const parts = plainColumns(inner);
    const columns = parts.map(({ name, column }) => {
      if (column.kind === "number" || column.kind === "logical") return column.values;
      throw new TildefitError(
        "bad-argument",
        `${who} needs numbers, but column "${name}" is ${describeValue(column)}.`,
      );
    });
    const columnNames = parts.map(({ name }) => name);
    return { kind: "matrix", rowCount: inner.rowCount, columns, columnNames, rowNames: inner.origin.rowNames };
  }
  const column = asColumn(inner, who);
  if (column?.kind === "matrix") return column;
  if (column === null || column.kind === "text" || column.kind === "factor") {
    throw new TildefitError("bad-argument", `${who} needs numbers, not ${describeValue(column)}.`);
  }
  return { kind: "matrix", rowCount: lengthOf(column), columns: [asNumbers(column)], rowNames: column.names };
}

function tableColumn({ dimensions, counts }: Table): Column {
  const [rows, columns] = dimensions.map(({ levels }) => levels);
  if (dimensions.length !== 2) {
    return (counts.every((count) => (countSteps(), Number.isInteger(count))) ? integerValue : numberValue)(
      counts,
      columns ? undefined : rows,
    );
  }
  const parts = splitColumns(counts, rows.length, columns.length);
  return { kind: "matrix", rowCount: rows.length, columns: parts, rowNames: rows, columnNames: columns };
}

export function labelledMatrix({ rowCount, columns, rowNames, columnNames }: MatrixColumn): LabelledMatrix {
  const values = Array.from(
    { length: rowCount },
    (_, row) => (countSteps(columns.length), columns.map((column) => column[row])),
  );
  return { ...(rowNames && { rows: rowNames }), columns: columnNames ?? columns.map((_, j) => `V${j + 1}`), values };
}

export function matrixFrame({ rowCount, columns, rowNames, columnNames }: MatrixColumn): DataFrame {
  const names = columns.map((_, j) => columnNames?.[j] || `V${j + 1}`);
  const vectors = columns.map((values) => numberValue(values));
  return new DataFrame(names, vectors, rowCount, { rowNames });
}

/** A frame's columns, none of which is converted until it is used. */
export const lazyColumns = (frame: DataFrame): (() => Column)[] => frame.names.map((_, j) => frame.sharedColumn(j));

/** For the frames that `selectRows` made: the name of one row, without making those of all. */
const rowNamers = new WeakMap<FrameOrigin, (row: number) => string>();

export const hasRowNames = ({ origin }: DataFrame): boolean => rowNamers.has(origin) || origin.rowNames !== undefined;

export function rowNamer({ origin }: DataFrame): (row: number) => string {
  return rowNamers.get(origin) ?? ((row) => origin.rowNames?.[row] ?? String(row + 1));
}

/** Some rows of a frame. As in R they keep their numbers as names, which are made only if they are read. */
export function selectRows(frame: DataFrame, rows: Int32Array): DataFrame {
  const columns = frame.names.map((_, j) => () => takeRows(frame.columnAt(j), rows));
  const outerName = rowNamer(frame);
  const nameOf = (row: number): string => (row < 0 || row >= frame.rowCount ? "NA" : outerName(row));
  const seen = new Uint8Array(frame.rowCount);
  let checked = 0;
  while (checked < rows.length && seen[rows[checked]]++ === 0) checked++;
  const areDistinct = checked === rows.length;
  let names: string[] | undefined;
  const origin = {
    ...fileOriginOf(frame),
    get rowNames(): string[] {
      return (names ??= areDistinct ? Array.from(rows, nameOf) : makeUnique(Array.from(rows, nameOf)));
    },
  };
  rowNamers.set(origin, (row) => (areDistinct ? nameOf(rows[row]) : origin.rowNames[row]));
  return new DataFrame(frame.names, columns, rows.length, origin);
}

/** R's `make.unique`: a repeated `a` becomes `a.1`, then `a.2`. */
export function makeUnique(names: readonly string[]): string[] {
  const repeats = new Map<string, number>();
  const taken = new Set(names);
  return names.map((name) => {
    countSteps();
    let count = repeats.get(name);
    if (count === undefined) return (repeats.set(name, 0), name);
    while (taken.has(`${name}.${++count}`));
    repeats.set(name, count);
    return `${name}.${count}`;
  });
}

/** A column repeated to `length`, which must be a multiple of its own. */
export function recycle<T extends Column>(column: T, length: number, what: string): T {
  const own = lengthOf(column);
  if (own === length) return column;
  if (own === 0 || length % own !== 0) {
    throw new TildefitError("bad-argument", `${what} has ${own} values, but ${length} are needed.`);
  }
  return takeRows(
    column,
    positionsTo(length).map((row) => row % own),
  );
}

export const unnamed = (column: Column): Column =>
  column.kind === "matrix" || !column.names ? column : { ...column, names: undefined };
