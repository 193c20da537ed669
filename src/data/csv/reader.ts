import { TildefitError } from "../../errors";
import { quoted } from "../cells";
import { findLayout, type Layout } from "./layout";
import type { CsvOptions } from "./options";
import { badQuote, countLines, offsetAfterLines, splitRecords } from "./records";

/** Some rows of a table. */
export interface Block {
  readonly layout: Layout;
  /** The rows of the file above these. */
  readonly firstRow: number;
  readonly rowCount: number;
  cells(position: number): string[];
  cellsOfRow(row: number): string[];
  lineOf(row: number): number;
}

/** Each column is joined into one string, which takes a fraction of the memory. The text has no `\0`. */
function blockOf(layout: Layout, firstRow: number, rows: readonly string[][], lineOf: Block["lineOf"]): Block {
  const columns = Array.from({ length: layout.width }, (_, position) => rows.map((row) => row[position]).join("\0"));
  return packed(layout, firstRow, rows.length, columns, lineOf);
}

function packed(
  layout: Layout,
  firstRow: number,
  rowCount: number,
  columns: readonly string[],
  lineOf: Block["lineOf"],
): Block {
  const cells = (position: number): string[] => columns[position].split("\0", rowCount);
  return { layout, firstRow, rowCount, cells, cellsOfRow: (row) => columns.map((_, j) => cells(j)[row]), lineOf };
}

/** `rows` are counted from the start of the file. */
export function withoutRows(block: Block, rows: ReadonlySet<number>): Block {
  if (rows.size === 0) return block;
  const { layout, firstRow, rowCount } = block;
  const kept = Array.from({ length: rowCount }, (_, row) => row).filter((row) => !rows.has(firstRow + row));
  const columns = Array.from({ length: layout.width }, (_, position) => block.cells(position));
  const records = kept.map((row) => columns.map((cells) => cells[row]));
  return blockOf(layout, firstRow, records, (row) => block.lineOf(kept[row]));
}

/** Characters parsed at a time: few enough that the cells die young. */
const BLOCK_SIZE = 1 << 16;
const LONGEST_RECORD = 1 << 26;

/** Turns the text of a CSV, given in pieces of any size, into blocks of rows. Where the pieces end changes nothing. */
export class CsvReader {
  #pending = "";
  #afterReturn = false;
  #line = 1;
  #size = BLOCK_SIZE;
  #layout?: Layout;
  #rowCount = 0;

  constructor(
    private readonly options: CsvOptions,
    private readonly warn: (message: string) => void,
  ) {}

  /** The blocks that this text completes. There is at least one by the `last` piece. */
  *read(piece: string, last: boolean): Generator<Block> {
    const text = this.#afterReturn && piece.startsWith("\n") ? piece.slice(1) : piece;
    if (piece) this.#afterReturn = piece.endsWith("\r");
    this.#pending += text.replace(/\r\n?/g, "\n").replace(/[\0\ufeff]/g, "");
    while ((last || /[\r\n]/.test(text)) && this.#pending.length > this.#size) {
      const end = this.#pending.indexOf("\n", this.#size) + 1;
      if (end === 0) break;
      const block = this.#take(end, false);
      if (block) yield block;
    }
    if (this.#pending.length > LONGEST_RECORD) {
      throw new TildefitError("bad-file", `Line ${this.#line} does not end within ${LONGEST_RECORD} characters.`);
    }
    if (last) yield this.#take(this.#pending.length, true)!;
  }

  #take(end: number, last: boolean): Block | undefined {
    let text = this.#pending.slice(0, end);
    if (!this.#layout) {
      if (!last && countLines(text) < (this.options.skip ?? 0) + 20 && end < LONGEST_RECORD) {
        this.#size *= 2;
        return undefined;
      }
      this.#layout = findLayout(text, this.options, this.warn);
      text = text.slice(offsetAfterLines(text, this.#layout.linesAbove));
      this.#line += this.#layout.linesAbove;
    }
    const layout = this.#layout;
    const { records, lineOf, rest } = splitRecords(text, this.#line, layout);
    this.#line += countLines(text) - countLines(rest);
    if (rest && (last || rest.length > LONGEST_RECORD / 4)) throw badQuote(this.#line);
    this.#pending = this.#pending.slice(end - rest.length);
    this.#size = Math.max(BLOCK_SIZE, 2 * rest.length);

    const blanks: number[] = [];
    const rows = records.filter((record, index) => {
      if (record[0] === "" && record.every((cell) => cell === "")) {
        blanks.push(index);
        return false;
      }
      if (record.length === layout.width) return true;
      if (record.length > layout.width && record.slice(layout.width).every((cell) => cell === "")) return true;
      throw raggedRow(record, lineOf(index), layout);
    });
    this.#rowCount += rows.length;
    return blockOf(layout, this.#rowCount - rows.length, rows, passingOver(blanks, lineOf));
  }
}

/** A function of its own, so that whoever keeps the result does not keep the cells. */
function passingOver(blanks: readonly number[], lineOf: (record: number) => number): (row: number) => number {
  return (row) => lineOf(blanks.reduce((record, blank) => (blank <= record ? record + 1 : record), row));
}

function raggedRow(record: readonly string[], line: number, layout: Layout): TildefitError {
  const { width, names, positions, sep } = layout;
  const cells = `${record.length} ${record.length === 1 ? "cell" : "cells"}`;
  const way =
    record.length > width
      ? `The cell after column "${names.at(-1)}" is ${quoted(record[width])}. Put quotes around a cell that holds "${sep || " "}".`
      : `It ends before column "${names[positions.findIndex((position) => position >= record.length)]}". Add the missing cells, which may be empty, or delete the line.`;
  const message = `Line ${line} (${quoted(record.join(sep || " "))}) has ${cells}, but the table has ${width} columns. ${way}`;
  return new TildefitError("bad-file", message);
}
