import type { Info, Options } from "#csv-parse";
import { TildefitError } from "../../errors";
import { loadCsv } from "../../libraries";

export interface Dialect {
  /** `""` is any run of spaces and tabs. */
  readonly sep: string;
  readonly quote: string;
  readonly comment: string;
}

/** The whole records at the start of a text. */
export interface Records {
  readonly records: string[][];
  /** The line of the file on which a record ends. It is for messages, and may cost a second parse. */
  lineOf(record: number): number;
  /** The text from the record whose quote is still open at the end, if there is one. */
  readonly rest: string;
}

/** Splits whole lines, which end in `\n` alone, into cells, with csv-parse. */
export function splitRecords(text: string, firstLine: number, dialect: Dialect): Records {
  const { sep, quote, comment } = dialect;
  const input = sep === "" ? withSingleSpaces(text, quote) : text;
  const options: Options = {
    delimiter: sep || " ",
    record_delimiter: "\n",
    quote: quote || false,
    escape: quote || false,
    comment,
    trim: true,
    relax_quotes: true,
    relax_column_count: true,
    skip_empty_lines: true,
  };
  const endLines = (to?: number): number[] =>
    (loadCsv().parse(input, { ...options, info: true, to }) as unknown as { info: Info }[]).map(
      ({ info }) => info.lines,
    );

  try {
    let lines: number[] = [];
    const lineOf = (record: number): number => {
      if (record >= lines.length) lines = endLines(2 * record + 1);
      return firstLine - 1 + lines[record];
    };
    const records = loadCsv().parse(input, options);
    const runaway = findRunaway(records, input, quote);
    if (runaway >= 0) throw badQuote(lineOf(runaway) - countLines(records[runaway].join("")));
    return { records, lineOf, rest: "" };
  } catch (error) {
    if (!(error instanceof loadCsv().CsvError)) throw error;
    const whole = error.records ? (endLines(error.records as number).at(-1) ?? 0) : 0;
    if (error.code !== "CSV_QUOTE_NOT_CLOSED") throw badQuote(firstLine + whole);
    const end = offsetAfterLines(text, whole);
    return { ...splitRecords(text.slice(0, end), firstLine, dialect), rest: text.slice(end) };
  }
}

/**
 * The first record with a cell that lacks its closing quote, or -1. Such a cell swallows lines up to the next quote, and
 * csv-parse lets it pass. A sound cell of several lines stands in the text between quotes, with its own quotes doubled.
 */
function findRunaway(records: readonly string[][], text: string, quote: string): number {
  let from = 0;
  const isRunaway = (cell: string): boolean =>
    cell.includes("\n") && (from = text.indexOf(quote + cell.replaceAll(quote, () => quote + quote) + quote, from)) < 0;
  return records.findIndex((record) => record.some(isRunaway));
}

export function badQuote(line: number): TildefitError {
  const message = `Line ${line} has a quote that does not close at the end of its cell. Close it, and double any quote inside the cell, or give quote = "".`;
  return new TildefitError("bad-file", message);
}

/** Where the line after the first `count` starts, or the text's length. */
export function offsetAfterLines(text: string, count: number): number {
  let offset = 0;
  for (let line = 0; line < count && offset < text.length; line++)
    offset = text.indexOf("\n", offset) + 1 || text.length;
  return offset;
}

export function countLines(text: string): number {
  let count = 0;
  for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) count++;
  return count;
}

export function withSingleSpaces(text: string, quote: string): string {
  const single = (part: string): string => part.replace(/[ \t]+/g, " ");
  const parts = quote ? text.split(quote) : [text];
  return parts
    .map((part, index) => (index % 2 ? part : single(part)))
    .join(quote)
    .replace(/^ | $/gm, "");
}
