import { MILLISECONDS_PER_DAY, type Column, type NumberColumn } from "../../data/column";
import { wallClock } from "../../data/zone";
import { asNumbers, asTexts, isCategorical, isDate, tabulate, texts } from "./coerce";
import type { Arguments, FunctionTable, VectorFunction } from "./vector-function";

const ISO_DATE = /^\s*(?<year>\d{4})[-/](?<month>\d\d?)[-/](?<day>\d\d?)/;

const fieldPatterns = new Map([
  ["%Y", "(?<year>\\d{4})"],
  ["%y", "(?<shortYear>\\d{2})"],
  ["%m", "(?<month>\\d{1,2})"],
  ["%d", "(?<day>\\d{1,2})"],
]);

function datePattern(args: Arguments, format: string): RegExp {
  const fields = (format.replace("%Y", "%y").match(/%.?/gs) ?? []).sort();
  if (fields.join("") !== "%d%m%y")
    throw args.error(`reads formats with one each of %Y or %y, %m and %d, not "${format}".`);
  return new RegExp(
    `^\\s*${format.replace(/%.|[\\^$.*+?()[\]{}|]/g, (part) => fieldPatterns.get(part) ?? `\\${part}`)}`,
  );
}

function readDate(text: string | null, pattern: RegExp): number {
  const fields = text?.match(pattern)?.groups;
  if (!fields) return NaN;
  const year = fields.year ? +fields.year : +fields.shortYear + (+fields.shortYear < 69 ? 2000 : 1900);
  const date = new Date(new Date(0).setUTCFullYear(year, +fields.month - 1, +fields.day));
  return date.getUTCMonth() === +fields.month - 1 ? date.getTime() / MILLISECONDS_PER_DAY : NaN;
}

/** The days from 1970 of dates in text. Text that is no such date gives `NaN`. */
export function readDates(values: readonly (string | null)[], pattern = ISO_DATE): Float64Array {
  return tabulate(values.length, (row) => readDate(values[row], pattern));
}

/** Dates on their own zone's clock. Text is read as R's `as.Date` reads it, except that text which does not fit the format is an error. */
export function asDates(args: Arguments, column: Column, format?: string): NumberColumn {
  if (!isCategorical(column)) {
    const values = column.kind === "number" ? wallClock(column) : asNumbers(column);
    return { kind: "number", values: values.slice(), type: "date" };
  }
  const cells = asTexts(column);
  const values = readDates(cells, format ? datePattern(args, format) : undefined);
  const unread = cells.find((text, row) => text && Number.isNaN(values[row]));
  if (unread) throw args.error(`cannot read "${unread}" as a date of the format "${format || "%Y-%m-%d"}".`);
  return { kind: "number", values, type: "date" };
}

const padded = (value: number, width: number): string => String(value).padStart(width, "0");

const spelt = (options: Intl.DateTimeFormatOptions) => (date: Date) =>
  date.toLocaleDateString("en", { ...options, timeZone: "UTC" });

const fieldWriters = new Map<string, (date: Date) => string>([
  ["%Y", (date) => `${date.getUTCFullYear()}`],
  ["%y", (date) => padded(date.getUTCFullYear() % 100, 2)],
  ["%m", (date) => padded(date.getUTCMonth() + 1, 2)],
  ["%d", (date) => padded(date.getUTCDate(), 2)],
  ["%j", (date) => padded(Math.floor((+date - new Date(date).setUTCMonth(0, 0)) / MILLISECONDS_PER_DAY), 3)],
  ["%u", (date) => `${date.getUTCDay() || 7}`],
  ["%w", (date) => `${date.getUTCDay()}`],
  ["%A", spelt({ weekday: "long" })],
  ["%a", spelt({ weekday: "short" })],
  ["%B", spelt({ month: "long" })],
  ["%b", spelt({ month: "short" })],
]);

/** R's `strftime` of dates, in English. Each distinct day is written once. */
function writeDates(args: Arguments, format: string): Column {
  const unknown = format.match(/%.?/gs)?.find((field) => !fieldWriters.has(field));
  if (unknown) throw args.error(`writes the fields ${[...fieldWriters.keys()].join(" ")}, not ${unknown}.`);
  const written = new Map<number, string | null>();
  const write = (days: number): string | null => {
    if (!written.has(days)) {
      args.context.tick();
      args.context.allocate(format.length);
      const date = new Date(days * MILLISECONDS_PER_DAY);
      written.set(days, Number.isNaN(+date) ? null : format.replace(/%./g, (field) => fieldWriters.get(field)!(date)));
    }
    return written.get(days) ?? null;
  };
  return texts(Array.from(asDates(args, args.column("x")).values, (days) => write(Math.floor(days))));
}

const dateName = (long: string, short: string): VectorFunction => ({
  parameters: ["x", "abbreviate"],
  rowWise: ["x"],
  apply: (args) => writeDates(args, args.flag("abbreviate") ? short : long),
});

export const dateFunctions: FunctionTable = {
  "as.Date": {
    parameters: ["x", "format", "origin"],
    rowWise: ["x"],
    apply(args) {
      const [x, origin] = [args.column("x"), args.optional("origin")];
      const dates = asDates(args, x, args.text("format", ""));
      if (isDate(x)) return { ...dates, values: dates.values.map(Math.floor) };
      if (!origin || isCategorical(x)) return dates;
      const [start] = asDates(args, origin).values;
      return { ...dates, values: dates.values.map((days) => start + days) };
    },
  },
  strftime: {
    parameters: ["x", "format"],
    rowWise: ["x"],
    apply: (args) => writeDates(args, args.text("format", "%Y-%m-%d")),
  },
  weekdays: dateName("%A", "%a"),
  months: dateName("%B", "%b"),
};
