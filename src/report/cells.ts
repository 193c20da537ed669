import type { Column, MatrixColumn } from "../data/column";
import { fixed } from "../numeric/decimals";
import { DIGITS, formatNumbers } from "./numbers";
import { escaped, quoted } from "./text";

/** A column with one value per row. */
export type VectorColumn = Exclude<Column, MatrixColumn>;

export interface CellFormat {
  readonly digits?: number;
  /** Puts text and dates in quotes. */
  readonly quote?: boolean;
}

const MILLISECONDS_PER_DAY = 86_400_000;

/** The ISO date of a count of days from 1970. */
export const dateText = (days: number): string | null =>
  new Date(Math.floor(days) * MILLISECONDS_PER_DAY).toJSON()?.split("T")[0] ?? null;

/** The first `count` values of a column as R shows them. Numbers share their decimals and width. */
export function formatCells(column: VectorColumn, format: CellFormat = {}, count = Infinity): string[] {
  const { digits = DIGITS, quote = false } = format;
  const show = (text: string | null): string => {
    if (quote) return text === null ? "NA" : quoted(text);
    return text === null ? "<NA>" : escaped(text);
  };
  if (column.kind === "factor")
    return Array.from(column.codes.slice(0, count), (at) => show(column.levels[at] ?? null));
  if (column.kind === "text") return column.values.slice(0, count).map(show);
  const values = Array.from(column.values.subarray(0, count));
  if (column.kind === "logical") return values.map((x) => ["FALSE", "TRUE"][x] ?? "NA");
  if (column.type === "date") return values.map((days) => show(dateText(days)));
  return column.type === "integer" ? values.map((x) => fixed(x, 0)) : formatNumbers(values, digits);
}
