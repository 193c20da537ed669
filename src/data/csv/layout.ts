import { TildefitError } from "../../errors";
import { findName, unknownColumn } from "../frame";
import type { ColumnClass, CsvOptions } from "./options";
import { offsetAfterLines, splitRecords, type Dialect } from "./records";
import { numberShape } from "./shapes";

/** Where the table lies in a file. */
export interface Layout extends Dialect {
  /** The lines above the first row of data. */
  readonly linesAbove: number;
  /** The cells in a row, without empty ones at its end. */
  readonly width: number;
  readonly names: readonly string[];
  /** The cell of a row that holds each named column. */
  readonly positions: readonly number[];
  /** The class that the options give each named column. */
  readonly classes: readonly (ColumnClass | undefined)[];
  readonly rowNamesAt?: number;
  /** The decimal mark that the first rows show beyond doubt. */
  readonly mark?: "." | ",";
}

const SAMPLE_LINES = 200;
const SEPARATORS = ["\t", ";", ",", "|"];

const filled = (row: readonly string[]): number => row.filter((cell) => cell.trim()).length;
const extent = (row: readonly string[]): number => row.findLastIndex((cell) => cell.trim()) + 1;
const hasNumber = (row: readonly string[]): boolean => row.some(numberShape);

/** Works out the layout from the first whole lines of a file. */
export function findLayout(start: string, options: CsvOptions, warn: (message: string) => void): Layout {
  // Spreadsheets, archives and Parquet all begin with control characters.
  if (!options.sep && /[^\P{Cc}\s]/u.test(start.slice(0, 8))) {
    throw new TildefitError("bad-file", "This is not a text file. Save a spreadsheet as CSV first.");
  }
  const { quote = '"', comment = "", skip = 0 } = options;
  const declared = /^"?sep=(.)"?[,;]*\n/i.exec(start)?.[1];
  const skipped = Math.max(skip, declared ? 1 : 0);
  const sample = start.slice(offsetAfterLines(start, skipped), offsetAfterLines(start, skipped + SAMPLE_LINES));
  const dialect = { sep: options.sep ?? declared ?? findSeparator(sample), quote, comment };
  const { records, lineOf } = splitRecords(sample, skipped + 1, dialect);
  const rows = records.filter(filled);
  if (rows.length === 0) throw new TildefitError("bad-file", "The file has no header line and no rows.");

  const headed = options.header === "if-short" ? rows[0].length === rows[1]?.length - 1 : options.header !== false;
  const headerAt = headed ? findHeader(rows) : -1;
  const body = rows.slice(headerAt + 1);
  const headerLine = headed ? lineOf(records.indexOf(rows[headerAt])) : skipped;
  let titles = headed ? rows[headerAt].map((cell) => cell.trim().normalize()) : rows[0].map(() => "");
  if (headed && startsWithRowNames(titles, body)) {
    titles = ["", ...titles];
    if (dialect.sep === ",")
      warn(`The header on line ${headerLine} is one cell short, so rows start with their names.`);
  }

  const used = [...titles.keys()].filter((position) => titles[position] || body.some((row) => row[position]));
  const allNames = used.map((position) => titles[position] || `V${position + 1}`);
  const { rowNames = headed && used[0] === 0 && titles[0] === "" && 1 } = options;
  const rowNamesIndex = rowNames === false ? -1 : indexOfRowNames(rowNames, allNames);
  const classes = classesOf(allNames, options.colClasses, warn);
  const isColumn = (_: unknown, index: number): boolean => index !== rowNamesIndex && classes[index] !== "NULL";
  return {
    ...dialect,
    linesAbove: headerLine,
    width: (used.at(-1) ?? -1) + 1,
    names: allNames.filter(isColumn),
    positions: used.filter(isColumn),
    classes: classes.filter(isColumn),
    rowNamesAt: used[rowNamesIndex],
    mark: findMark(body),
  };
}

/** The separator that splits the most lines into the same number of cells. (csv-parse's own guess fails on text outside ASCII.) */
function findSeparator(sample: string): string {
  const lines = sample
    .replace(/"[^"]*"/g, "_")
    .split("\n")
    .filter((line) => line.trim());
  const agreeing = (separator: string | RegExp): number => {
    const tally = new Map<number, number>();
    for (const line of lines) {
      const { length } = (typeof separator === "string" ? line : line.trim()).split(separator);
      if (length > 1) tally.set(length, (tally.get(length) ?? 0) + 1);
    }
    return Math.max(0, ...tally.values());
  };
  const [first = "", ...others] = lines;
  // One column of decimal commas is not two columns under a header that is one cell short.
  if (!first.includes(",") && others.length > 0 && others.every((line) => /^-?\d+(,\d+)?$|^NA$/.test(line))) return ";";
  const scores = SEPARATORS.map(agreeing);
  const best = Math.max(...scores);
  const spaced = agreeing(/\s+/);
  const spacedNumbers = others.some((line) => hasNumber(line.split(/\s+/)));
  if (best < lines.length / 2 && spaced >= lines.length - 1 && /\S\s+\S/.test(first) && spacedNumbers) return "";
  return best === 0 ? "," : SEPARATORS[scores.indexOf(best)];
}

/** The header is the first of the fullest rows, unless that is data under a header that leaves a column unnamed. */
function findHeader(rows: readonly string[][]): number {
  const isRagged = raggedAmong(rows);
  const counts = rows.map((row, index) => (isRagged(index) ? 0 : filled(row)));
  const firstFullest = (among: number[]): number => among.indexOf(Math.max(...among));
  const fullest = firstFullest(counts);
  if (fullest === 0) return 0;
  const above = firstFullest(counts.slice(0, fullest));
  const oneShort = counts[above] === counts[fullest] - 1;
  if (hasNumber(rows[fullest])) return oneShort || counts[above] > counts[fullest] / 2 ? above : fullest;
  return oneShort && (counts[above] > 1 || rows[above][0] === "") && !rows.some(hasNumber) ? above : fullest;
}

/** A row is no header if it is too long for the rows around it. */
function raggedAmong(rows: readonly string[][]): (index: number) => boolean {
  const lengths = rows.map(({ length }) => length);
  const tally = (length: number): number => lengths.filter((other) => other === length).length;
  const [usual] = [...new Set(lengths)].sort((a, b) => tally(b) - tally(a) || b - a);
  const [first, last] = [lengths.indexOf(usual), lengths.lastIndexOf(usual)];
  return (index) => extent(rows[index]) > usual && index > first && (index < last || index === rows.length - 1);
}

/** As in R, a list of classes is repeated to the number of columns, among which is that of the row names. */
function classesOf(
  names: readonly string[],
  given: CsvOptions["colClasses"] = {},
  warn: (message: string) => void,
): Layout["classes"] {
  if (typeof given === "string") return names.map(() => given);
  if (Array.isArray(given)) {
    if (given.length <= names.length) return names.map((_, index) => given[index % given.length] ?? undefined);
    throw new TildefitError(
      "bad-argument",
      `colClasses has ${given.length} classes, but the file has ${names.length} columns.`,
    );
  }
  const classes = names.map((): ColumnClass | undefined => undefined);
  for (const [name, columnClass] of Object.entries(given)) {
    const index = findName(names, name, { warn: (_, message) => warn(message) });
    if (index < 0) throw unknownColumn(name, names);
    classes[index] = columnClass ?? undefined;
  }
  return classes;
}

/** R's `write.table` gives the row names no cell in the header. */
function startsWithRowNames(titles: readonly string[], body: readonly string[][]): boolean {
  const longer =
    body.every((row) => row.length === titles.length + 1) && body.some((row) => extent(row) > titles.length);
  return longer && new Set(body.map(([name]) => name)).size === body.length;
}

function indexOfRowNames(wanted: number | string, names: readonly string[]): number {
  const index = typeof wanted === "number" ? wanted - 1 : findName(names, wanted);
  if (index < 0 || index >= names.length) throw unknownColumn(String(wanted), names);
  return index;
}

function findMark(body: readonly string[][]): Layout["mark"] {
  const shapes = new Set(body.flatMap((row) => row.map(numberShape)));
  if (shapes.has("point") === shapes.has("comma")) return undefined;
  return shapes.has("point") ? "." : ",";
}
