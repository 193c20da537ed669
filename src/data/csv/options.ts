import type { Warning } from "../../errors";
import { TildefitError } from "../../errors";
import { checkChoice, checkOptions } from "../../suggest";

const COLUMN_CLASSES = ["character", "factor", "numeric", "integer", "logical", "Date", "POSIXct", "NULL"] as const;

/** What a column holds, by R's name for it. `"NULL"` leaves the column out. */
export type ColumnClass = (typeof COLUMN_CLASSES)[number];

/** How to read a CSV. What is left out is worked out from the text. */
export interface CsvOptions {
  /** What separates cells. `""` means any run of spaces and tabs. */
  readonly sep?: string;
  /** The decimal mark. The other mark may then group thousands. */
  readonly dec?: "." | ",";
  /** How to read a date such as 01/02/2024. */
  readonly dateOrder?: "dmy" | "mdy";
  /** Whether a line names the columns, which are otherwise V1, V2, …. With `"if-short"`, as in `read.table`, only a first line that is one cell short does. */
  readonly header?: boolean | "if-short";
  /** Lines to pass over before the header. */
  readonly skip?: number;
  /** The cells that mean missing, besides empty ones. The default is `NA`, and among numbers also `N/A`, `#N/A`, `NaN` and `NULL`. */
  readonly naStrings?: readonly string[];
  /** The quote character, or `""` for none. */
  readonly quote?: string;
  /** A character that starts a comment. The default is none. */
  readonly comment?: string;
  /** The column of row names, by name or by position from 1, or `false` for none. The default is an unnamed first column. */
  readonly rowNames?: number | string | false;
  /** One class for all columns, one for each in order (`null` to work it out), or classes by the columns' names. */
  readonly colClasses?: ColumnClass | readonly (ColumnClass | null)[] | Readonly<Record<string, ColumnClass>>;
  /** Reads a row as data even if it holds the sums of the others. */
  readonly keepTotals?: boolean;
  /** Makes factors of text columns. A model treats the two alike. */
  readonly stringsAsFactors?: boolean;
  /** A file's encoding, such as `"windows-1252"`. */
  readonly encoding?: string;
  /** Called with each warning. The default is `console.warn`. */
  readonly onWarning?: (warning: Warning) => void;
}

const isText = (value: unknown): boolean => typeof value === "string" && !/[\r\n]/.test(value);
const isCount = (value: unknown): boolean => Number.isInteger(value) && (value as number) >= 0;

const RULES: readonly [keyof CsvOptions, string, (value: unknown) => boolean][] = [
  ["sep", "text", isText],
  ["quote", "text", isText],
  ["comment", "text", isText],
  ["encoding", "text", isText],
  ["header", "true or false", (value) => typeof value === "boolean" || value === "if-short"],
  ["skip", "a number of lines", isCount],
  ["naStrings", "an array of text", (value) => Array.isArray(value) && value.every(isText)],
  ["rowNames", "a column's name or position, or false", (value) => value === false || isText(value) || isCount(value)],
  ["stringsAsFactors", "true or false", (value) => typeof value === "boolean"],
  ["keepTotals", "true or false", (value) => typeof value === "boolean"],
  [
    "colClasses",
    "a class, or an array or object of classes",
    (value) => isText(value) || (typeof value === "object" && value !== null),
  ],
  ["onWarning", "a function", (value) => typeof value === "function"],
];

export function checkCsvOptions(owner: string, options: CsvOptions): void {
  checkOptions(owner, options, ["dec", "dateOrder", ...RULES.map(([name]) => name)]);
  if (options.dec !== undefined) checkChoice("dec", options.dec, [".", ","]);
  if (options.dateOrder !== undefined) checkChoice("dateOrder", options.dateOrder, ["dmy", "mdy"]);
  for (const [name, wanted, holds] of RULES) {
    if (options[name] === undefined || holds(options[name])) continue;
    throw new TildefitError("bad-argument", `The option ${name} of ${owner}() must be ${wanted}.`);
  }
  const { colClasses = [] } = options;
  for (const given of typeof colClasses === "string" ? [colClasses] : Object.values(colClasses)) {
    if (given !== null) checkChoice("colClasses", given, COLUMN_CLASSES);
  }
}
