import { countSteps } from "../../deadline";
import { cellAt, type Cell } from "../column";
import { toFrame, type Data } from "../convert";
import { plainColumns } from "../frame";
import { cellText } from "../number-text";

/** Options of {@link formatCsv}. */
export interface CsvFormat {
  /** Starts each row with its name or number, as R's `write.csv` does. */
  readonly rowNames?: boolean;
  readonly header?: boolean;
  readonly sep?: string;
  readonly dec?: string;
  /** What stands for a missing value. The default is `NA`. */
  readonly na?: string;
  /** Writes every digit that is needed to read a number back, and not R's 15. */
  readonly exact?: boolean;
}

/** A frame as CSV text. Text that a spreadsheet would run as a formula gets an apostrophe in front. */
export function formatCsv(data: Data, format: CsvFormat = {}): string {
  const frame = toFrame(data);
  const { rowNames = false, header = true, sep = ",", dec = ".", na = "NA", exact = false } = format;
  const write = (cell: Cell): string => {
    if (cell === null) return na;
    if (typeof cell === "string") return textCell(cell);
    if (typeof cell !== "number") return cellText(cell);
    const text = exact && Number.isFinite(cell) ? String(cell) : cellText(cell);
    return dec === "." ? text : text.replace(".", dec);
  };
  const columns = plainColumns(frame);
  const lines = header ? [[...(rowNames ? ['""'] : []), ...columns.map(({ name }) => textCell(name))].join(sep)] : [];
  for (let row = 0; row < frame.rowCount; row++) {
    const cells = columns.map(({ column }) => write(cellAt(column, row)));
    if (rowNames) cells.unshift(textCell(frame.origin.rowNames?.[row] ?? String(row + 1)));
    lines.push(cells.join(sep));
  }
  return lines.length ? `${lines.join("\n")}\n` : "";
}

function textCell(text: string): string {
  countSteps(text.length + 1);
  const startsFormula = /^(?:[\t\r]|\s*[-+=@＝＋－＠])/.test(text) && Number.isNaN(Number(text));
  return `"${startsFormula ? "'" : ""}${text.replaceAll('"', '""')}"`;
}
