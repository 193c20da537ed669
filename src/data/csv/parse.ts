import { createContext, keepingWarnings } from "../../context";
import { checkDeadline } from "../../deadline";
import { TildefitError, type Warning } from "../../errors";
import { describe } from "../cells";
import { joinColumns, type Column } from "../column";
import { FileDecoder } from "../decode";
import { factor } from "../factor";
import { DataFrame } from "../frame";
import { checkCsvOptions, type CsvOptions } from "./options";
import { CsvReader, withoutRows, type Block } from "./reader";
import { Survey } from "./survey";
import { Ends, TotalsSearch } from "./totals";

const PIECE_BYTES = 1 << 16;

/**
 * Reads a CSV as people save it: with any common separator, decimal mark and line end, a title above the header, and
 * blank rows. A column is typed when it is first used, and one that is ambiguous stops only a model that uses it.
 */
export function parseCsv(content: string | Uint8Array, options: CsvOptions = {}): DataFrame {
  if (typeof content !== "string" && !ArrayBuffer.isView(content)) {
    throw new TildefitError("bad-argument", `parseCsv() takes the text or bytes of a CSV, not ${describe(content)}.`);
  }
  checkCsvOptions("parseCsv", options);
  const warnings: Warning[] = [];
  const context = keepingWarnings(createContext({ onWarning: options.onWarning }), warnings);
  const warn = (message: string): void => context.warn("file", message);
  const blocks = withoutTotals([...blocksOf(content, options, warn)], options, warn);
  const { layout } = blocks[0];

  const columns = layout.positions.map((position, index) => (): Column => {
    const survey = new Survey(layout.names[index], layout.classes[index], layout, options);
    for (const block of blocks) survey.add(block.cells(position), (row) => `line ${block.lineOf(row)}`);
    const format = survey.format();
    const column = joinColumns(blocks.map((block) => survey.convert(block.cells(position), format)));
    const isFactor = layout.classes[index] ? layout.classes[index] === "factor" : options.stringsAsFactors;
    return isFactor && column.kind === "text" && !column.doubt ? factor(column) : column;
  });
  const { rowNamesAt } = layout;
  const rowNames = rowNamesAt === undefined ? [] : blocks.flatMap((block) => block.cells(rowNamesAt));
  const numbered = rowNames.every((name, row) => name === String(row + 1));
  const rowCount = blocks.reduce((sum, block) => sum + block.rowCount, 0);
  return new DataFrame(layout.names, columns, rowCount, { fromFile: true, warnings, ...(!numbered && { rowNames }) });
}

/** The content goes in pieces, since a file can be longer than the longest string, and a script has a deadline. */
function* blocksOf(
  content: string | Uint8Array,
  options: CsvOptions,
  warn: (message: string) => void,
): Generator<Block> {
  const reader = new CsvReader(options, warn);
  const decoder = new FileDecoder(options.encoding, warn);
  for (let start = 0; start < content.length; start += PIECE_BYTES) {
    checkDeadline();
    const piece = content.slice(start, start + PIECE_BYTES);
    yield* reader.read(typeof piece === "string" ? piece : decoder.decode(piece, false), false);
  }
  yield* reader.read(decoder.decode(new Uint8Array(), true), true);
}

function withoutTotals(blocks: readonly Block[], options: CsvOptions, warn: (message: string) => void): Block[] {
  const ends = new Ends(options);
  for (const block of blocks) ends.add(block);
  const search = ends.search() ?? blocks.reduce((all, block) => all.add(block), new TotalsSearch(options));
  const totals = search.conclude(warn);
  return blocks.map((block) => withoutRows(block, totals));
}
