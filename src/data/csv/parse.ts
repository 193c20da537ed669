import { TildefitError } from "../../errors";
import { describe } from "../cells";
import { joinColumns, type Column } from "../column";
import { factor } from "../factor";
import { DataFrame } from "../frame";
import type { Layout } from "./layout";
import { checkCsvOptions, type CsvOptions } from "./options";
import { CsvReader } from "./reader";
import { Survey } from "./survey";

/** A block's cells with each column joined into one string, which takes a fraction of the memory. */
interface PackedBlock {
  readonly columns: readonly string[];
  readonly lineOf: (row: number) => number;
}

/** The reader removes this character from the text. */
const JOINT = "\0";

/**
 * Reads CSV text as people save it: with any common separator, decimal mark and line end, a title above the header, and
 * blank rows. A column is typed when it is first used, and one that is ambiguous stops only a model that uses it.
 */
export function parseCsv(text: string, options: CsvOptions = {}): DataFrame {
  if (typeof text !== "string") {
    throw new TildefitError("bad-argument", `parseCsv() takes the text of a CSV, not ${describe(text)}.`);
  }
  checkCsvOptions("parseCsv", options);
  return frameOfCsv([text], options);
}

/** Reads a CSV whose text comes in pieces. */
export function frameOfCsv(pieces: Iterable<string>, options: CsvOptions): DataFrame {
  const reader = new CsvReader(options);
  const blocks: PackedBlock[] = [];
  const rowNames: string[] = [];
  let rowCount = 0;
  let layout!: Layout;
  const read = (piece: string, last: boolean): void => {
    for (const block of reader.read(piece, last)) {
      const { rows, lineOf } = block;
      const { positions, rowNamesAt } = (layout = block.layout);
      if (rows.length === 0) continue;
      blocks.push({ columns: positions.map((position) => rows.map((row) => row[position]).join(JOINT)), lineOf });
      if (rowNamesAt !== undefined) for (const row of rows) rowNames.push(row[rowNamesAt]);
      rowCount += rows.length;
    }
  };
  for (const piece of pieces) read(piece, false);
  read("", true);

  const columns = layout.names.map((name, index) => (): Column => {
    const survey = new Survey(name, layout, options);
    const cellsOf = (block: PackedBlock): string[] => block.columns[index].split(JOINT);
    for (const block of blocks) survey.add(cellsOf(block), (row) => `line ${block.lineOf(row)}`);
    const format = survey.format();
    const parts = blocks.map((block) => survey.convert(cellsOf(block), format));
    const column = parts.length ? joinColumns(parts) : survey.convert([], format);
    return options.stringsAsFactors && column.kind === "text" && !column.doubt ? factor(column) : column;
  });
  const numbered = rowNames.every((name, row) => name === String(row + 1));
  return new DataFrame(layout.names, columns, rowCount, { fromFile: true, ...(!numbered && { rowNames }) });
}
