import { lengthOf, type Column, type Factor } from "../data/column";
import type { NamedNumbers } from "../results";
import { formatCells, type CellFormat, type VectorColumn } from "./cells";
import { printIndexed, printLabelled } from "./layout";
import { printMatrixColumn } from "./matrices";
import { DIGITS, formatNumbers } from "./numbers";
import { alignLeft, alignRight, escaped, LINE_WIDTH, MOST_ENTRIES, omitted, padded, widthOf } from "./text";

/** R's `print` of a vector, factor or matrix. */
export function printColumn(column: Column, { digits, quote = true }: CellFormat = {}): string {
  if (column.kind === "matrix") return printMatrixColumn(column, digits);
  const length = lengthOf(column);
  const shown = length <= MOST_ENTRIES + 1 ? length : MOST_ENTRIES;
  const cells = formatCells(column, { digits, quote: quote && column.kind !== "factor" }, shown);
  const isText = column.kind === "text" || column.kind === "factor" || isDate(column);

  const lines: string[] = [];
  if (length === 0) lines.push(emptyText(column));
  else if (column.names) lines.push(printLabelled(column.names.slice(0, shown), cells));
  else lines.push(printIndexed(padded(cells, isText ? alignLeft : alignRight)));
  if (shown < length) lines.push(omitted(length - shown, "entries"));
  if (column.kind === "factor") lines.push(levelsLine(column));
  return lines.join("\n");
}

const isDate = (column: VectorColumn): boolean => column.kind === "number" && column.type === "date";

/** R's `print` of a named vector. */
export function printNamed({ names, values }: NamedNumbers, digits = DIGITS): string {
  return values.length === 0 ? "named numeric(0)" : printLabelled(names, formatNumbers(values, digits));
}

function emptyText(column: VectorColumn): string {
  if (column.kind === "factor") return column.ordered ? "ordered()" : "factor()";
  if (column.kind !== "number") return column.kind === "text" ? "character(0)" : "logical(0)";
  if (isDate(column)) return "Date of length 0";
  return `${column.names ? "named " : ""}${column.type ?? "numeric"}(0)`;
}

/** The levels on one line: if they are too many, the first ones and the last. */
function levelsLine({ levels, ordered }: Factor): string {
  const separator = ordered ? " < " : " ";
  const labels = levels.map(escaped);
  let room = LINE_WIDTH - "Levels: ... 100".length;
  const fitting = labels.findIndex((label) => (room -= widthOf(label) + separator.length) < 0);
  if (fitting < 0 || labels.length === 1) return `Levels: ${labels.join(separator)}`;
  const shown = [...labels.slice(0, Math.max(1, fitting - 1)), "...", ...(fitting > 1 ? labels.slice(-1) : [])];
  return `${labels.length} Levels: ${shown.join(separator)}`;
}
