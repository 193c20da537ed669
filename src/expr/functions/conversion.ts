import { MILLISECONDS_PER_DAY, type Column, type NumberColumn } from "../../data/column";
import { deparse } from "../../parser/deparse";
import { asNumbers, asTexts, integers, isCategorical, logicals, numbers, tabulate, texts } from "./coerce";
import type { Arguments, FunctionTable, VectorFunction } from "./vector-function";

const dateFields = new Map([
  ["%Y", "(?<year>\\d{4})"],
  ["%y", "(?<shortYear>\\d{2})"],
  ["%m", "(?<month>\\d{1,2})"],
  ["%d", "(?<day>\\d{1,2})"],
]);

function datePattern(args: Arguments, format: string): RegExp {
  const fields = format.match(/%.?/g) ?? [];
  if (
    fields.length !== 3 ||
    !["%y", "%m", "%d"].every((field) => fields.some((f) => f === field || (f === "%Y" && field === "%y")))
  ) {
    throw args.error(`reads formats with one each of %Y or %y, %m and %d, not "${format}".`);
  }
  return new RegExp(
    `^\\s*${format.replace(/%.|[^\w\s]/g, (part) => dateFields.get(part) ?? part.replace(/[\\^$.*+?()[\]{}|]/, "\\$&"))}`,
  );
}

/** Days from 1970 of the date that `pattern` finds in `text`, or `NaN`. */
function readDate(text: string | null, pattern: RegExp): number {
  const fields = text?.match(pattern)?.groups;
  if (!fields) return NaN;
  const year = fields.year ? +fields.year : +fields.shortYear + (+fields.shortYear < 69 ? 2000 : 1900);
  const date = new Date(new Date(0).setUTCFullYear(year, +fields.month - 1, +fields.day));
  return date.getUTCMonth() === +fields.month - 1 ? date.getTime() / MILLISECONDS_PER_DAY : NaN;
}

/** The days of ISO dates. Text that is no such date gives `NaN`. */
export function readDates(
  values: readonly (string | null)[],
  pattern = /^\s*(?<year>\d{4})[-/](?<month>\d\d?)[-/](?<day>\d\d?)/,
): Float64Array {
  return tabulate(values.length, (row) => readDate(values[row], pattern));
}

/** R's `as.Date`, except that text which does not fit the format is an error. */
export function asDates(args: Arguments, column: Column, format?: string): NumberColumn {
  if (!isCategorical(column)) return { kind: "number", values: asNumbers(column).slice(), type: "date" };
  const cells = asTexts(column);
  const values = readDates(cells, format ? datePattern(args, format) : undefined);
  const unread = cells.find((text, row) => text && Number.isNaN(values[row]));
  if (unread) throw args.error(`cannot read "${unread}" as a date of the format "${format || "%Y-%m-%d"}".`);
  return { kind: "number", values, type: "date" };
}

function toNumbers(args: Arguments): NumberColumn {
  const x = args.column("x");
  const values = asNumbers(x);
  const unread =
    x.kind === "text" && x.values.find((text, row) => Number.isNaN(values[row]) && text?.trim() && text !== "NA");
  if (unread) args.context.warn("coercion", `In ${deparse(args.call)}, text such as "${unread}" becomes NA.`);
  return x.kind === "number" && x.borrowed ? { kind: "number", values, borrowed: true } : numbers(values);
}

function toLogicals(x: Column): Column {
  if (!isCategorical(x)) return logicals(asNumbers(x).map((value) => Math.abs(Math.sign(value))));
  const read = (text: string | null): number =>
    /^(T|TRUE|true|True)$/.test(text ?? "") ? 1 : /^(F|FALSE|false|False)$/.test(text ?? "") ? 0 : NaN;
  return logicals(asTexts(x).map(read));
}

const conversion = (apply: VectorFunction["apply"]): VectorFunction => ({ parameters: ["x"], rowWise: ["x"], apply });

export const conversionFunctions: FunctionTable = {
  "as.numeric": conversion(toNumbers),
  "as.double": conversion(toNumbers),
  "as.integer": conversion((args) =>
    integers(toNumbers(args).values.map((x) => (Number.isFinite(x) ? Math.trunc(x) : NaN))),
  ),
  "as.character": conversion((args) => texts(asTexts(args.column("x")))),
  "as.logical": conversion((args) => toLogicals(args.column("x"))),
  "as.vector": conversion((args) => {
    const x = args.vector("x");
    return x.kind === "factor" ? texts(asTexts(x)) : { ...x, names: undefined };
  }),
  "as.Date": {
    parameters: ["x", "format", "origin"],
    rowWise: ["x"],
    apply(args) {
      const [x, origin] = [args.column("x"), args.optional("origin")];
      const dates = asDates(args, x, args.text("format", ""));
      if (!origin || isCategorical(x)) return dates;
      const [start] = asDates(args, origin).values;
      return { ...dates, values: dates.values.map((days) => start + days) };
    },
  },
};
