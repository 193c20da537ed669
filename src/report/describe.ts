import type { Column, Factor, LogicalColumn, NumberColumn } from "../data/column";
import { DataFrame } from "../data/frame";
import { quantilesOf } from "../expr/functions/quantile";
import { meanOf, present } from "../numeric/samples";
import type { NamedNumbers } from "../results";
import { dateText, type VectorColumn } from "./cells";
import { printGrid, printLabelled } from "./layout";
import { flatColumns } from "./matrices";
import { formatNumbers, zapSmall } from "./numbers";
import { alignLeft, escaped, padded, spaces, widest, widthOf } from "./text";

const MISSING = "NA's";
const STATISTICS = ["Min.", "1st Qu.", "Median", "Mean", "3rd Qu.", "Max."];

/** The least, the quartiles and the greatest of numbers that are not missing. */
export function fiveNumbers(values: Float64Array): number[] {
  return quantilesOf(values.slice(), [0, 0.25, 0.5, 0.75, 1]);
}

/** The numbers of R's `summary` of a vector: quartiles and mean, or counts. */
export function describeColumn(column: VectorColumn, mostLevels = 100): NamedNumbers {
  switch (column.kind) {
    case "number":
      return describeNumbers(column);
    case "factor":
      return describeFactor(column, mostLevels);
    case "logical":
      return describeLogicals(column);
    case "text":
      return { names: ["Length"], values: [column.values.length] };
  }
}

function withMissing(names: readonly string[], values: readonly number[], missing: number): NamedNumbers {
  return missing > 0 ? { names: [...names, MISSING], values: [...values, missing] } : { names, values };
}

function describeNumbers({ values }: NumberColumn): NamedNumbers {
  const known = present(values);
  return withMissing(STATISTICS, fiveNumbers(known).toSpliced(3, 0, meanOf(known)), values.length - known.length);
}

function describeLogicals({ values }: LogicalColumn): NamedNumbers {
  const counts = [0, 0, 0];
  for (const x of values) counts[Number.isNaN(x) ? 2 : x]++;
  const names = ["FALSE", "TRUE", MISSING].filter((_, i) => counts[i] > 0);
  return { names, values: counts.filter((count) => count > 0) };
}

/** With too many levels, the most frequent, and the rest as one. */
function describeFactor({ codes, levels }: Factor, mostLevels: number): NamedNumbers {
  const tally = new Array<number>(levels.length + 1).fill(0);
  for (const code of codes) tally[code + 1]++;
  const [missing, ...counts] = tally;
  const room = missing > 0 ? mostLevels - 1 : mostLevels;
  if (levels.length <= room) return withMissing(levels, counts, missing);
  const top = [...counts.keys()].sort((a, b) => counts[b] - counts[a]).slice(0, room - 1);
  const others = top.reduce((rest, level) => rest - counts[level], codes.length - missing);
  const names = [...top.map((level) => levels[level]), "(Other)"];
  return withMissing(names, [...top.map((level) => counts[level]), others], missing);
}

function summaryCells(column: VectorColumn, digits: number, mostLevels?: number): { names: string[]; cells: string[] } {
  const { names, values } = describeColumn(column, mostLevels);
  const counts = values.map(String);
  switch (column.kind) {
    case "factor":
      return { names: [...names], cells: padded(counts) };
    case "logical":
      return { names: ["Mode", ...names], cells: ["logical", ...counts] };
    case "text":
      return { names: [...names, "Class", "Mode"], cells: [...counts, "character", "character"] };
    case "number": {
      const statistics = values.slice(0, STATISTICS.length);
      const cells =
        column.type === "date"
          ? statistics.map((days) => dateText(days) ?? "NA")
          : formatNumbers(zapSmall(statistics, digits + 4), digits);
      return { names: [...names], cells: [...cells, ...counts.slice(STATISTICS.length)] };
    }
  }
}

/** R's `summary` of a vector, a factor or a matrix, as it prints. */
export function printColumnSummary(column: Column, digits = 4): string {
  if (column.kind === "matrix") {
    const columns = column.columns.map((values): Column => ({ kind: "number", values }));
    const names = column.columnNames ?? columns.map((_, j) => `V${j + 1}`);
    return printFrameSummary(new DataFrame(names, columns, column.rowCount), digits);
  }
  const { names, cells } = summaryCells(column, digits);
  const isDate = column.kind === "number" && column.type === "date";
  return printLabelled(names, isDate ? cells.map((cell) => `"${cell}"`) : cells);
}

/** R's `summary` of a data frame, as it prints. */
export function printFrameSummary(frame: DataFrame, digits = 4): string {
  const blocks = flatColumns(frame).map(({ name, column }) => {
    const { names, cells } = summaryCells(column, digits, 7);
    const labels = padded(names.map(escaped), alignLeft);
    const lines = padded(cells, alignLeft).map((cell, i) => `${labels[i]}:${cell}  `);
    // The name is centred on the colons.
    return { heading: spaces(Math.floor(widest(labels) - widthOf(name) / 2)) + name, lines };
  });
  const height = Math.max(0, ...blocks.map(({ lines }) => lines.length));
  const rows = new Array<string>(height).fill("");
  const cells = blocks.map(({ lines }) => rows.map((blank, i) => lines[i] ?? blank));
  return printGrid({ rows, columns: blocks.map(({ heading }) => heading), cells, left: true });
}
