import { lengthOf, type Column, type Factor, type MatrixColumn, type NumberColumn } from "../data/column";
import type { DataFrame } from "../data/frame";
import { roundToSignificant } from "../expr/functions/rounding";
import { formatCells } from "./cells";
import { formatNumbers } from "./numbers";
import { alignLeft, counted, escaped, LINE_WIDTH, padded, quoted, widthOf } from "./text";

const DIGITS = 3;
const MOST_SHOWN = 10;

/** R's `str`: the type and the first values of a vector, or of each column of a data frame. */
export function printStructure(value: Column | DataFrame): string {
  if (value.kind !== "frame") return describe(value, false, " ");
  const title = `'data.frame':\t${value.rowCount} obs. of  ${counted(value.names.length, "variable")}`;
  const names = padded(value.names.map(escaped), alignLeft);
  const lines = names.map((name, j) => ` $ ${name}:${describe(value.columnAt(j), true, "  ..")}`);
  return lines.length === 0 ? title : [`${title}:`, ...lines].join("\n");
}

function describe(column: Column, inFrame: boolean, indent: string): string {
  if (column.kind === "matrix") return describeMatrix(column, indent);
  const length = lengthOf(column);
  const listing = (type: string, cells: string[]): string => {
    const extent = length === 1 ? " " : inFrame ? "  " : ` [1:${length}] `;
    const head = ` ${column.names ? "Named " : ""}${type}`;
    return length === 0 ? `${head}${inFrame ? "" : "(0)"} ` : head + extent + firstOf(cells, length);
  };
  const names = column.names ? `\n${indent}- attr(*, "names")=${describeNames(column.names)}` : "";
  switch (column.kind) {
    case "factor":
      return describeFactor(column) + names;
    case "logical":
      return listing("logi", formatCells(column, {}, 6)) + names;
    case "text": {
      const cells = formatCells(column, { quote: true }, LINE_WIDTH);
      const isNested = inFrame || indent === "";
      return listing("chr", cells.slice(0, isNested ? 4 : fittingCount(cells, ` chr [1:${length}]`))) + names;
    }
    case "number":
      if (column.type === "date") {
        const dates = formatCells(column, { quote: true }, inFrame ? 2 : 5);
        return ` Date${inFrame ? "" : `[1:${length}]`}, format: ${firstOf(dates, length)}${names}`;
      }
      return listing(column.type === "integer" ? "int" : "num", firstNumbers(column)) + names;
  }
}

const firstOf = (cells: readonly string[], length: number): string =>
  cells.join(" ") + (cells.length < length ? " ..." : "");

function describeNames(names: readonly string[] | undefined): string {
  return names ? describe({ kind: "text", values: names }, false, "") : " NULL";
}

function fittingCount(cells: readonly string[], head: string): number {
  let room = LINE_WIDTH - head.length - " ...".length;
  return Math.max(1, cells.filter((cell) => (room -= widthOf(cell) + 1) > 0).length);
}

/** Ten numbers if they are short, and otherwise five. */
function firstNumbers(column: NumberColumn): string[] {
  if (column.type === "integer") return formatCells(column, {}, MOST_SHOWN);
  const first = column.values.subarray(0, MOST_SHOWN);
  const isShort = (x: number): boolean =>
    x === 0 || Number.isNaN(x) || (x > 1e-10 && x < 1e10 && Math.abs(x - roundToSignificant(x, DIGITS)) <= 9e-16 * x);
  const shown = first.every((x) => isShort(Math.abs(x))) ? first : first.subarray(0, MOST_SHOWN / 2);
  return formatNumbers(shown, DIGITS).map((text) => text.trim().replace(/(?<!^0)e\+00$|(?<=\.\d*[1-9])0+$|\.0+$/, ""));
}

function describeFactor({ levels, codes, ordered }: Factor): string {
  const labels = levels.slice(0, MOST_SHOWN).map(quoted);
  let used = 0;
  const reach = labels.map((label) => (used += widthOf(label) + 1));
  const count = used <= 13 ? labels.length : reach.findIndex((width) => width > 13) + 1;
  const shown = [...labels.slice(0, count), ...(count < levels.length ? [".."] : [])].join(ordered ? "<" : ",");
  const first = Array.from(codes.subarray(0, MOST_SHOWN), (code) => (code < 0 ? "NA" : String(code + 1)));
  const type = `${ordered ? "Ord.factor" : "Factor"} w/ ${counted(levels.length, "level")}`;
  return ` ${type}${shown && ` ${shown}`}: ${firstOf(first, codes.length)}`;
}

function describeMatrix({ rowCount, columns, rowNames, columnNames }: MatrixColumn, indent: string): string {
  const values = Float64Array.from(columns.slice(0, MOST_SHOWN).flatMap((x) => [...x.subarray(0, MOST_SHOWN)]));
  const extent = [rowCount, columns.length].map((count) => (count > 1 ? `1:${count}` : count)).join(", ");
  const line = ` num [${extent}] ${firstOf(firstNumbers({ kind: "number", values }), rowCount * columns.length)}`;
  if (!rowNames && !columnNames) return line;
  const labels = [rowNames, columnNames].map((names) => `${indent} ..$ :${describeNames(names)}`);
  return [line, `${indent}- attr(*, "dimnames")=List of 2`, ...labels].join("\n");
}
