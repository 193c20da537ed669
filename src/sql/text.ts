import { MILLISECONDS_PER_DAY } from "../data/column";
import { cellText, numberText } from "../data/number-text";
import { textToNumber } from "../expr/functions/coerce";
import type { Dialect } from "./dialects";
import { chained, choice, double, joined, quoteText, sql, type Sql } from "./fragment";
import { itemAt, nullable, type Value } from "./values";

const NO_POSITION = "CAST(NULL AS INTEGER)";

/** Up to this many keys are quicker to try in turn than to look up. */
const FEW_KEYS = 8;

/** The position from 1 of the first of `keys` that `x` equals, or NULL. A key that is left out matches nothing. */
export function positionAmong(dialect: Dialect, x: Sql, keys: readonly (string | undefined)[]): Sql {
  const positions = new Map<string, string>();
  keys.forEach((key, i) => key === undefined || positions.has(key) || positions.set(key, `${i + 1}`));
  if (positions.size === 0) return NO_POSITION;
  if (positions.size <= FEW_KEYS)
    return sql`CASE ${x} ${[...positions].map(([key, position]) => `WHEN ${key} THEN ${position}`).join(" ")} END`;
  const found = dialect.position(x, [...positions.keys()]);
  return positions.size === keys.length ? found : itemAt(dialect, [...positions.values()], found);
}

/** The position from 1 among `levels` of a value's text, or NULL. The levels are read, so that no row is written. */
export function levelPosition(dialect: Dialect, value: Value, levels: readonly (string | null)[]): Sql {
  const among = (x: Sql, keyOf: (level: string) => string | false): Sql =>
    positionAmong(
      dialect,
      x,
      levels.map((level) => (level !== null && keyOf(level)) || undefined),
    );
  switch (value.type) {
    case "text":
      return among(value.sql, quoteText);
    case "logical":
      return among(value.sql, (level) => (level === "TRUE" || level === "FALSE") && level);
    case "date":
      return among(
        sql`round(${value.sql} * ${double(MILLISECONDS_PER_DAY)})`,
        (level) => level !== "NA" && cellText(new Date(level)) === level && double(Date.parse(level)),
      );
    case "number": {
      const keyOf = (level: string): string | false =>
        level !== "NA" && numberText(textToNumber(level)) === level && double(textToNumber(level));
      // A level has 15 digits, so 0.1 + 0.2 is at the level "0.3". Only a row that matches none exactly is rounded.
      const rounded = sql`CAST(${dialect.format("%.14e", value.sql)} AS DOUBLE)`;
      return sql`COALESCE(${among(sql`(${value.sql} + 0e0)`, keyOf)}, ${among(rounded, keyOf)})`;
    }
    case "factor": {
      const places = new Map(levels.map((level, i): [string | null, number] => [level, i + 1]).reverse());
      const table = value.levels!.map((level) => places.get(level));
      if (table.every((place, i) => place === i + 1)) return value.sql;
      return itemAt(
        dialect,
        table.map((place) => `${place ?? NO_POSITION}`),
        value.sql,
      );
    }
  }
}

/** As a VARCHAR. Engines cannot write numbers as R does, so the query stops at one that is not a small whole number. */
export function textOf(dialect: Dialect, value: Value): Sql {
  const x = value.sql;
  switch (value.type) {
    case "text":
      return x;
    case "factor":
      return itemAt(dialect, value.levels!.map(quoteText), x);
    case "logical":
      return choice(x, "'TRUE'", "'FALSE'");
    case "date": {
      const failure = dialect.fail("A time of day cannot be made text in SQL. Use format() for its date.");
      return sql`CASE WHEN ${nullable(dialect, value)} <> floor(${x}) THEN ${failure} ELSE ${dateText(dialect, value, "%Y-%m-%d")} END`;
    }
    case "number": {
      if (typeof value.constant === "number")
        return Number.isNaN(value.constant) ? "CAST(NULL AS VARCHAR)" : quoteText(numberText(value.constant));
      const isSmallWhole = sql`${x} = floor(${x}) AND abs(${x}) < 1e5`;
      const failure = dialect.fail(
        "Only whole numbers under 100000 can be made text in SQL. Use factor() or interaction().",
      );
      return sql`CASE WHEN ${isSmallWhole} THEN CAST(CAST(${x} AS INTEGER) AS VARCHAR) WHEN NOT ${dialect.isNaN(x)} THEN ${failure} END`;
    }
  }
}

const WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday";
const MONTHS = "January February March April May June July August September October November December";

/** R's `strftime` of a date, in English. */
export function dateText(dialect: Dialect, value: Value, format: string): Sql {
  const days = sql`floor(${nullable(dialect, value)})`;
  const part = (field: string): Sql => sql`extract(${field} FROM ${dialect.date(days)})`;
  // 1 January 1970 was a Thursday.
  const weekday = sql`((CAST(${days} AS INTEGER) % 7 + 10) % 7 + 1)`;
  const digits = (whole: Sql): Sql => sql`CAST(${whole} AS VARCHAR)`;
  const padded = (whole: Sql, width: number): Sql => sql`lpad(${digits(whole)}, ${`${width}`}, '0')`;
  const spelt = (names: string, position: Sql, letters?: number): Sql =>
    itemAt(
      dialect,
      names.split(" ").map((name) => quoteText(name.slice(0, letters))),
      position,
    );
  const fields = new Map([
    ["%Y", digits(part("YEAR"))],
    ["%y", padded(sql`${part("YEAR")} % 100`, 2)],
    ["%m", padded(part("MONTH"), 2)],
    ["%d", padded(part("DAY"), 2)],
    ["%j", padded(part("DOY"), 3)],
    ["%u", digits(weekday)],
    ["%w", digits(sql`${weekday} % 7`)],
    ["%A", spelt(WEEKDAYS, weekday)],
    ["%a", spelt(WEEKDAYS, weekday, 3)],
    ["%B", spelt(MONTHS, part("MONTH"))],
    ["%b", spelt(MONTHS, part("MONTH"), 3)],
  ]);
  const pieces = format.split(/(%.)/s).filter(Boolean);
  return chained(
    "||",
    pieces.map((piece) => fields.get(piece) ?? quoteText(piece)),
    "''",
  );
}

/** Texts end to end, with a separator between them. */
export function concatenated(texts: readonly Sql[], separator: string): Sql {
  return sql`(${joined(texts, separator ? ` || ${quoteText(separator)} || ` : " || ")})`;
}
