import { columnOfCells, isDateObject } from "../data/cells";
import type { Column } from "../data/column";
import { cellsOfRows, readArray, type RowObject } from "../data/convert";
import { asNumbers, asTexts, numbers, texts } from "../expr/functions/coerce";
import { runSync } from "../task";
import type { RawColumn } from "./model-frame";

// Rows that are scored together may come from different senders, so no row decides how another is read.

const isPresent = (cell: unknown): boolean => cell !== null && cell !== undefined && cell === cell;

/**
 * One key of some row objects, as a column. The values of each type are read by themselves, and `conform` brings them
 * to the type that is wanted. `asLabels` says that they are only the names of levels.
 */
export function columnOfRowObjects(
  rows: readonly RowObject[],
  { name, type }: RawColumn,
  asLabels: boolean,
  conform: (column: Column) => Column,
): Column {
  let cells = runSync(cellsOfRows(rows, name));
  const typesOf = (): Set<string> => new Set(cells.filter(isPresent).map((cell) => typeof cell));
  if (type === "date" && typesOf().size > 1) cells = cells.map((cell) => (isDateObject(cell) ? cell.toJSON() : cell));
  const read = (some: unknown[]): Column =>
    conform(type === "text" ? columnOfCells(some, name) : runSync(readArray(some, name)));
  const types = typesOf();
  if (types.size <= 1) return read(cells);

  const parts = Array.from(types, (wanted) => read(cells.map((cell) => (typeof cell === wanted ? cell : null))));
  if (asLabels) return texts(parts.map(asTexts).reduce((all, part) => all.map((text, row) => text ?? part[row])));
  return numbers(parts.map(asNumbers).reduce((all, part) => all.map((x, row) => (Number.isNaN(x) ? part[row] : x))));
}
