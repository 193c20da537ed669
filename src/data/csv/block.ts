import { joinBytes } from "../decode";
import { INPUT, load } from "./kernel";
import type { Layout } from "./layout";

/** Some rows of a table. */
export interface Block {
  readonly layout: Layout;
  /** The rows of the file above these. */
  readonly firstRow: number;
  readonly rowCount: number;
  /** The cells in UTF-8, column after column. Each is without its quotes, and ends in a zero byte. */
  readonly bytes: Uint8Array;
  readonly columnEnds: Int32Array;
  lineOf(row: number): number;
}

export const LINE_FEED = 10;
const SPACE = 32;
/** Two bytes that UTF-8 never has. */
const PADDING = 0xfe;
const NO_QUOTE = 0xff;

let decoder: TextDecoder | undefined;

/** Byte order marks are dropped wherever they stand, since files get joined end to end. */
export const textOf = (bytes: Uint8Array): string =>
  (decoder ??= new TextDecoder()).decode(bytes).replaceAll("\ufeff", "");

export function bytesOfColumn({ bytes, columnEnds }: Block, position: number): Uint8Array {
  return bytes.subarray(position === 0 ? 0 : columnEnds[position - 1], columnEnds[position]);
}

export function textsOfColumn(block: Block, position: number): string[] {
  return textOf(bytesOfColumn(block, position))
    .split("\0", block.rowCount)
    .map((cell) => cell.trim());
}

const isOneByte = (text: string): boolean => text.length === 1 && text < "\x80";

/** Whole lines as a block, and how many they are, unless something in them is unusual enough to need a parser. */
export function blockOfLines(
  lines: Uint8Array,
  layout: Layout,
  firstRow: number,
  firstLine: number,
): { block: Block; lineCount: number } | undefined {
  const { width, comment } = layout;
  if (!isOneByte(layout.sep || " ") || (layout.quote && !isOneByte(layout.quote)) || width === 0) return undefined;
  if (comment && (!isOneByte(comment[0]) || lines.includes(comment.charCodeAt(0)))) return undefined;
  const [sep, quote] = [layout.sep.charCodeAt(0) || SPACE, layout.quote.charCodeAt(0) || NO_QUOTE];
  const length = lines.length + (lines.at(-1) === LINE_FEED ? 0 : 1);
  // A row takes at least width + 1 bytes of text, and width + 2 integers.
  const foundSize = 8 * (length + width);
  const { kernel, buffer, free: found } = load([lines], foundSize + 4 * width + length);
  const [ends, out] = [found + foundSize, found + foundSize + 4 * width];
  new Uint8Array(buffer).fill(PADDING, INPUT + length, found)[INPUT + length - 1] = LINE_FEED;
  const rowCount = kernel.findCells(INPUT, INPUT + length, sep, quote, width, found);
  if (rowCount < 0) return undefined;
  kernel.gatherColumns(found, rowCount, width, quote, out, ends);
  const columnEnds = new Int32Array(buffer, ends, width).slice();
  const bytes = new Uint8Array(buffer, out, columnEnds[width - 1]).slice();
  const lineCount: number = kernel.lineCount.value;
  const rows = new Int32Array(buffer, found);
  const offsets =
    lineCount > rowCount ? new Int32Array(rowCount).map((_, row) => rows[(row + 1) * (width + 2) - 1]) : undefined;
  return { block: { layout, firstRow, rowCount, bytes, columnEnds, lineOf: linesFrom(firstLine, offsets) }, lineCount };
}

/** A function of its own, so that whoever keeps the result does not keep the kernel's memory. */
function linesFrom(firstLine: number, offsets: Int32Array | undefined): Block["lineOf"] {
  return (row) => firstLine + (offsets?.[row] ?? row);
}

/** Parsed rows as a block. Their text has no zero byte. */
export function blockOfRecords(
  rows: readonly string[][],
  layout: Layout,
  firstRow: number,
  lineOf: Block["lineOf"],
): Block {
  const encoder = new TextEncoder();
  const columns = Array.from({ length: layout.width }, (_, position) =>
    encoder.encode(rows.map((row) => `${row[position].trim()}\0`).join("")),
  );
  let end = 0;
  const columnEnds = Int32Array.from(columns, ({ length }) => (end += length));
  return { layout, firstRow, rowCount: rows.length, bytes: joinBytes(columns), columnEnds, lineOf };
}

/** `rows` are counted from the start of the file. */
export function withoutRows(block: Block, rows: ReadonlySet<number> | undefined): Block {
  if (!rows?.size) return block;
  const { layout, firstRow, rowCount, lineOf } = block;
  const kept = Array.from({ length: rowCount }, (_, row) => row).filter((row) => !rows.has(firstRow + row));
  if (kept.length === rowCount) return block;
  const columns = Array.from({ length: layout.width }, (_, position) => textsOfColumn(block, position));
  const records = kept.map((row) => columns.map((cells) => cells[row]));
  return blockOfRecords(records, layout, firstRow, linesOfKept(kept, lineOf));
}

/** The lines of the rows that are `kept` out of some. */
export function linesOfKept(kept: readonly number[], lineOf: Block["lineOf"]): Block["lineOf"] {
  return (row) => lineOf(kept[row]);
}
