import { lengthOf, type MatrixColumn } from "../../data/column";
import type { ExtraArgument } from "../arguments";
import { asNumbers, recycle, sizeOf, splitColumns } from "./coerce";
import type { Arguments, FunctionTable, Vector } from "./vector-function";

export function transpose({ rowCount, columns, rowNames, columnNames }: MatrixColumn): MatrixColumn {
  const width = columns.length;
  const values = new Float64Array(rowCount * width);
  for (let row = 0; row < rowCount; row++) for (let j = 0; j < width; j++) values[row * width + j] = columns[j][row];
  const rows = splitColumns(values, width, rowCount);
  return { kind: "matrix", rowCount: columns.length, columns: rows, rowNames: columnNames, columnNames: rowNames };
}

/** The name that `cbind` gives to a vector's column. */
export const boundName = ({ name, expr }: ExtraArgument): string => name ?? (expr.kind === "name" ? expr.name : "");

function bind(args: Arguments, byRow: boolean): Vector {
  const parts = args
    .rest()
    .map((part) => (byRow && part.value.kind === "matrix" ? { ...part, value: transpose(part.value) } : part));
  if (parts.length === 0) return null;
  const values = parts.map(({ value }) => value);
  const rowCount = values.reduce((longest, value) => Math.max(longest, lengthOf(value)), 0);
  if (
    values.some((value) => (value.kind === "matrix" ? value.rowCount !== rowCount : rowCount % lengthOf(value) > 0))
  ) {
    throw args.error(`needs parts of one length, not ${[...new Set(values.map(lengthOf))].join(" and ")}.`);
  }
  args.context.allocate(
    values.reduce((sum, value) => sum + Math.max(rowCount, sizeOf(value)), byRow ? 16 * rowCount : 0),
  );
  const columns = parts.flatMap(({ value, expr }) => {
    if (value.kind === "matrix") return value.columns;
    return recycle(value.kind === "text" ? args.numbersOf(value, expr) : asNumbers(value), rowCount).slice();
  });
  const names = parts.flatMap((part) => {
    const { value } = part;
    return value.kind === "matrix" ? (value.columnNames ?? value.columns.map(() => "")) : boundName(part);
  });
  const rowNames = values
    .map((value) => (value.kind === "matrix" ? value.rowNames : value.names))
    .find((found) => found?.length === rowCount);
  const bound: MatrixColumn = {
    kind: "matrix",
    rowCount,
    columns,
    rowNames,
    columnNames: names.some(Boolean) ? names : undefined,
  };
  return byRow ? transpose(bound) : bound;
}

function matrix(args: Arguments): MatrixColumn {
  const data = args.optional("data") ? args.numbers("data") : Float64Array.of(NaN);
  const rowCount = args.count("nrow", 0, Math.ceil(data.length / args.count("ncol", 1, 1)));
  const columnCount = args.count("ncol", 1, Math.max(Math.ceil(data.length / Math.max(rowCount, 1)), 1));
  // Each column is an array of its own, which weighs about as much as 16 numbers.
  args.context.allocate(Math.max(rowCount, 16) * Math.max(columnCount, args.flag("byrow") ? 16 : 1));
  if ((rowCount * columnCount) % data.length > 0 || rowCount * columnCount < data.length) {
    throw args.error(`cannot fill ${rowCount} rows and ${columnCount} columns with ${data.length} values.`);
  }
  const values = recycle(data, rowCount * columnCount).slice();
  if (!args.flag("byrow")) return { kind: "matrix", rowCount, columns: splitColumns(values, rowCount, columnCount) };
  return transpose({ kind: "matrix", rowCount: columnCount, columns: splitColumns(values, columnCount, rowCount) });
}

export const matrixFunctions: FunctionTable = {
  cbind: { parameters: ["..."], rowWise: ["..."], apply: (args) => bind(args, false) },
  rbind: { parameters: ["..."], apply: (args) => bind(args, true) },
  matrix: { parameters: ["data", "nrow", "ncol", "byrow"], apply: matrix },
};
