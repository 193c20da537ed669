import type { MatrixColumn } from "../data/column";
import type { DataFrame } from "../data/frame";
import type { LabelledMatrix } from "../results";
import { formatCells, type VectorColumn } from "./cells";
import { printGrid, printIndexed, type Grid } from "./layout";
import { DIGITS } from "./numbers";
import { alignLeft, escaped, MOST_ENTRIES, omitted, padded } from "./text";

/** The columns of a matrix that is stored by rows. */
export const columnsOf = ({ columns, values }: LabelledMatrix): number[][] =>
  columns.map((_, j) => values.map((row) => row[j]));

/** R's `print` of a numeric matrix: each column has its own format. */
export function printMatrix(matrix: LabelledMatrix, digits = DIGITS): string {
  const columns = columnsOf(matrix).map((column) => Float64Array.from(column));
  const { rows: rowNames, columns: columnNames } = matrix;
  return printMatrixColumn({ kind: "matrix", rowCount: matrix.values.length, columns, rowNames, columnNames }, digits);
}

export function printMatrixColumn(matrix: MatrixColumn, digits = DIGITS): string {
  const { rowCount, columns, rowNames, columnNames, logical } = matrix;
  if (rowCount === 0 && columns.length === 0) return "<0 x 0 matrix>";
  return withinLimit(rowCount, columns.length, (shown) => ({
    rows: rowNames?.slice(0, shown),
    columns: columnNames,
    cells: columns.map((values) => formatCells({ kind: logical ? "logical" : "number", values }, { digits }, shown)),
  }));
}

/** R's `print` of a data frame. */
export function printFrame(frame: DataFrame, { digits = DIGITS, rowNames = true } = {}): string {
  if (frame.names.length === 0) return `data frame with 0 columns and ${frame.rowCount} rows`;
  if (frame.rowCount === 0) {
    const names = padded(frame.names.map(escaped), alignLeft);
    return `${printIndexed(names)}\n<0 rows> (or 0-length row.names)`;
  }
  return withinLimit(frame.rowCount, frame.names.length, (shown) => {
    const columns = flatColumns(frame);
    const label = (i: number): string => (rowNames ? (frame.origin.rowNames?.[i] ?? String(i + 1)) : "");
    return {
      rows: Array.from({ length: shown }, (_, i) => label(i)),
      columns: columns.map(({ name }) => name),
      cells: columns.map(({ column }) => formatCells(column, { digits }, shown)),
    };
  });
}

/** A frame's columns, with each matrix split into its own. */
export function flatColumns(frame: DataFrame): { name: string; column: VectorColumn }[] {
  return frame.names.flatMap((name, j): { name: string; column: VectorColumn }[] => {
    const column = frame.columnAt(j);
    if (column.kind !== "matrix") return [{ name, column }];
    return column.columns.map((values, k) => ({
      name: column.columns.length === 1 ? name : `${name}.${column.columnNames?.[k] ?? k + 1}`,
      column: { kind: "number", values },
    }));
  });
}

function withinLimit(rowCount: number, columnCount: number, grid: (shown: number) => Grid): string {
  const shown = Math.min(rowCount, Math.floor(MOST_ENTRIES / columnCount));
  const text = printGrid(grid(shown));
  return shown < rowCount ? `${text}\n${omitted(rowCount - shown, "rows")}` : text;
}
