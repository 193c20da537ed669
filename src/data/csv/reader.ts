import { checkDeadline } from "../../deadline";
import { TildefitError } from "../../errors";
import { quoted } from "../cells";
import { FileDecoder, joinBytes } from "../decode";
import { blockOfLines, blockOfRecords, LINE_FEED, linesOfKept, textOf, type Block } from "./block";
import { findLayout, type Layout } from "./layout";
import type { CsvOptions } from "./options";
import { badQuote, countLines, offsetAfterLines, splitRecords, withSingleSpaces } from "./records";

/** Bytes in a block: few enough to stay in cache. */
const BLOCK_SIZE = 1 << 16;
/** A wide table's blocks are larger, so that each still has some rows. */
const BYTES_PER_COLUMN = 512;
const LONGEST_RECORD = 1 << 26;
const RETURN = 13;

/** Turns the bytes of a CSV, given in pieces of any size, into blocks of rows. Where the pieces end changes nothing. */
export class CsvReader {
  readonly #decoder: FileDecoder;
  #pending: Uint8Array[] = [];
  #pendingSize = 0;
  /** The text from a record whose quote is still open, or from the start until the layout is known. */
  #unfinished = "";
  #line = 1;
  #rowCount = 0;
  #layout?: Layout;

  constructor(
    private readonly options: CsvOptions,
    private readonly warn: (message: string) => void,
  ) {
    this.#decoder = new FileDecoder(options.encoding, warn);
  }

  /** The blocks that these bytes complete. The caller may then use the bytes again. */
  *read(bytes: Uint8Array): Generator<Block> {
    for (const piece of this.#decoder.toUtf8(bytes, false)) yield* this.#cut(piece);
  }

  /** The remaining blocks: at least one, which may have no rows. */
  *finish(): Generator<Block> {
    for (const piece of this.#decoder.toUtf8(new Uint8Array(), true)) yield* this.#cut(piece);
    yield this.#take(joinBytes(this.#pending), true)!;
  }

  *#cut(piece: Uint8Array): Generator<Block> {
    for (
      let end;
      (end = endOfLine(piece, Math.max(0, this.#size - this.#pendingSize))) > 0;
      piece = piece.subarray(end)
    ) {
      this.#checkSize(this.#pendingSize + end);
      const block = this.#take(joinBytes([...this.#pending, piece.subarray(0, end)]), false);
      [this.#pending, this.#pendingSize] = [[], 0];
      if (block) yield block;
    }
    this.#checkSize((this.#pendingSize += piece.length));
    this.#pending.push(piece.slice());
  }

  #checkSize(size: number): void {
    if (size > LONGEST_RECORD) {
      throw new TildefitError("bad-file", `Line ${this.#line} does not end within ${LONGEST_RECORD} bytes.`);
    }
  }

  get #size(): number {
    return Math.max(
      BLOCK_SIZE,
      this.#unfinished.length,
      Math.min(BYTES_PER_COLUMN * (this.#layout?.width ?? 0), LONGEST_RECORD / 4),
    );
  }

  #take(bytes: Uint8Array, last: boolean): Block | undefined {
    checkDeadline();
    const asItIs = this.#layout?.sep && !this.#unfinished && this.#scan(bytes, this.#layout);
    if (asItIs) return asItIs;
    let text = this.#unfinished + textOf(bytes).replace(/\0/g, "").replace(/\r\n?/g, "\n");
    this.#unfinished = "";
    if (!this.#layout) {
      if (!last && countLines(text) < (this.options.skip ?? 0) + 20 && text.length < LONGEST_RECORD) {
        this.#unfinished = text;
        return undefined;
      }
      this.#layout = findLayout(text, this.options, this.warn);
      text = text.slice(offsetAfterLines(text, this.#layout.linesAbove));
      this.#line += this.#layout.linesAbove;
    }
    const layout = this.#layout;
    const tidied = new TextEncoder().encode(layout.sep ? text : withSingleSpaces(text, layout.quote));
    return this.#scan(tidied, layout) ?? this.#parse(text, layout, last);
  }

  #scan(bytes: Uint8Array, layout: Layout): Block | undefined {
    const found = blockOfLines(bytes, layout, this.#rowCount, this.#line);
    this.#line += found?.lineCount ?? 0;
    this.#rowCount += found?.block.rowCount ?? 0;
    return found?.block;
  }

  #parse(text: string, layout: Layout, last: boolean): Block {
    const { records, lineOf, rest } = splitRecords(text, this.#line, layout);
    this.#line += countLines(text) - countLines(rest);
    if (rest && (last || rest.length > LONGEST_RECORD / 4)) throw badQuote(this.#line);
    this.#unfinished = rest;
    const kept = [...records.keys()].filter((index) => {
      const record = records[index];
      if (record.every((cell) => cell.trim() === "")) return false;
      if (record.length >= layout.width && record.slice(layout.width).every((cell) => cell === "")) return true;
      throw raggedRow(record, lineOf(index), layout);
    });
    const rows = kept.map((index) => records[index]);
    this.#rowCount += rows.length;
    return blockOfRecords(rows, layout, this.#rowCount - rows.length, linesOfKept(kept, lineOf));
  }
}

/** Where the next line starts after `from`, or 0 if that is not yet known. */
function endOfLine(bytes: Uint8Array, from: number): number {
  for (let at = from; at < bytes.length; at++) {
    if (bytes[at] === LINE_FEED) return at + 1;
    if (bytes[at] === RETURN && at + 1 < bytes.length && bytes[at + 1] !== LINE_FEED) return at + 1;
  }
  return 0;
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
