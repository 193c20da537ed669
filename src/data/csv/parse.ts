import { createContext, keepingWarnings } from "../../context";
import { TildefitError, type Warning } from "../../errors";
import { describe } from "../cells";
import type { Column } from "../column";
import { factor } from "../factor";
import { DataFrame } from "../frame";
import { textsOfColumn, withoutRows, type Block } from "./block";
import { ColumnCells } from "./column-cells";
import { checkCsvOptions, type CsvOptions } from "./options";
import { CsvReader } from "./reader";
import { Survey } from "./survey";
import { Ends, TotalsSearch } from "./totals";

/**
 * Reads a CSV as people save it: with any common separator, decimal mark and line end, a title above the header, and
 * blank rows. A column is typed when it is first used, and one that is ambiguous stops only a model that uses it.
 */
export function parseCsv(content: string | Uint8Array, options: CsvOptions = {}): DataFrame {
  if (typeof content !== "string" && !ArrayBuffer.isView(content)) {
    throw new TildefitError("bad-argument", `parseCsv() takes the text or bytes of a CSV, not ${describe(content)}.`);
  }
  checkCsvOptions("parseCsv", options);
  return frameOfCsv(typeof content === "string" ? content : [content], options);
}

/** Reads a CSV from its text, or from its bytes in pieces. */
export function frameOfCsv(content: string | Iterable<Uint8Array>, options: CsvOptions): DataFrame {
  const warnings: Warning[] = [];
  const context = keepingWarnings(createContext({ onWarning: options.onWarning }), warnings);
  const warn = (message: string): void => context.warn("file", message);
  const blocks = withoutTotals([...blocksOf(content, options, warn)], options, warn);
  const { layout } = blocks[0];

  const columns = layout.positions.map((position, index) => (): Column => {
    const survey = new Survey(layout.names[index], layout.classes[index], layout, options);
    const cells = survey.add(blocks, position);
    const column = survey.convert(cells, survey.format());
    const isFactor = layout.classes[index] ? layout.classes[index] === "factor" : options.stringsAsFactors;
    return isFactor && column.kind === "text" && !column.doubt ? factor(column) : column;
  });
  const rowNames = layout.rowNamesAt === undefined ? undefined : rowNamesOf(blocks, layout.rowNamesAt);
  const rowCount = blocks.reduce((sum, block) => sum + block.rowCount, 0);
  return new DataFrame(layout.names, columns, rowCount, { fromFile: true, warnings, ...(rowNames && { rowNames }) });
}

function* blocksOf(
  content: string | Iterable<Uint8Array>,
  options: CsvOptions,
  warn: (message: string) => void,
): Generator<Block> {
  const isText = typeof content === "string";
  const reader = new CsvReader(isText ? { ...options, encoding: "utf-8" } : options, warn);
  for (const piece of isText ? [new TextEncoder().encode(content)] : content) yield* reader.read(piece);
  yield* reader.finish();
}

/** Nothing if the rows are only numbered, as R writes them. */
function rowNamesOf(blocks: readonly Block[], position: number): string[] | undefined {
  const cells = new ColumnCells(blocks, position, 0);
  const areCounts = cells.specimens.every(({ text }) => /^[1-9]\d*$/.test(text));
  if (areCounts && cells.numbers(Number, ".").every((value, row) => value === row + 1)) return undefined;
  return blocks.flatMap((block) => textsOfColumn(block, position));
}

function withoutTotals(blocks: readonly Block[], options: CsvOptions, warn: (message: string) => void): Block[] {
  const ends = new Ends(options);
  for (const block of blocks) ends.add(block);
  const search = ends.search() ?? blocks.reduce((all, block) => all.add(block), new TotalsSearch(options));
  const totals = search.conclude(warn);
  return blocks.map((block) => withoutRows(block, totals));
}
