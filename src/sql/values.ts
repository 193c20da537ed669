import type { RawColumn } from "../design/model-frame";
import { TildefitError } from "../errors";
import { textToNumber } from "../expr/functions/coerce";
import type { Dialect } from "./dialects";
import { double, NAN, quoteText, sql, type Sql } from "./fragment";

/**
 * One of R's values in each row. A number, and a date as days from 1970, is a DOUBLE that is NaN where it is missing,
 * so arithmetic goes as it does in memory. The rest are NULL there: a logical is a BOOLEAN, whose three-valued logic is
 * R's, and a factor is its level's position from 1.
 */
export interface Value {
  readonly type: "number" | "date" | "logical" | "text" | "factor";
  readonly sql: Sql;
  /** The value, if it is the same in every row. A logical is 0, 1 or NaN. */
  readonly constant?: number | string;
  /** A date on the clock of its own zone, if it may have one. */
  readonly clock?: Sql;
  readonly levels?: readonly string[];
  /** It stands for its text, which is left unwritten for as long as it can be. */
  readonly asText?: boolean;
}

export const numberValue = (piece: Sql): Value => ({ type: "number", sql: piece });
export const logicalValue = (piece: Sql): Value => ({ type: "logical", sql: piece });
export const textValue = (piece: Sql): Value => ({ type: "text", sql: piece });

export const numberConstant = (constant: number): Value => ({ type: "number", sql: double(constant), constant });
export const textConstant = (constant: string): Value => ({ type: "text", sql: quoteText(constant), constant });

export function logicalConstant(constant: number): Value {
  const text = Number.isNaN(constant) ? "CAST(NULL AS BOOLEAN)" : constant ? "TRUE" : "FALSE";
  return { type: "logical", sql: text, constant };
}

export const isText = ({ type, asText }: Value): boolean => type === "text" || type === "factor" || asText === true;

/** The error for something that has no SQL. */
export function refusal(
  dialect: Dialect,
  what: string,
  wayOut = "Make it a column of the table, or of a view.",
): TildefitError {
  return new TildefitError("unsupported", `${what} cannot be computed in ${dialect.name}. ${wayOut}`);
}

const orNaN = (piece: Sql): Sql => sql`COALESCE(${piece}, ${NAN})`;

/** A column of the table. Integers and decimals become doubles at once, so that no division truncates. */
export function columnValue(dialect: Dialect, { name, type, outside }: RawColumn): Value {
  const column = { column: name };
  if (outside || type === "matrix") throw refusal(dialect, `${name}, which is not a plain column of the data,`);
  if (type === "text") return textValue(dialect.text(column));
  if (type === "logical") return logicalValue(sql`CAST(${column} AS BOOLEAN)`);
  if (type === "number") return numberValue(orNaN(sql`CAST(${column} AS DOUBLE)`));
  const days = (seconds: Sql): Sql => orNaN(sql`${seconds} / 864e2`);
  return { type, sql: days(dialect.seconds(column)), clock: days(dialect.clockSeconds(column)) };
}

/** The item at a position from 1, or NULL for NULL. */
export function itemAt(dialect: Dialect, items: readonly string[], position: Sql): Sql {
  return items.length === 0 ? "NULL" : sql`${dialect.array(items)}[${position}]`;
}

/** The number at a position from 1, or NaN for NULL. */
export function numberAt(dialect: Dialect, numbers: ArrayLike<number>, position: Sql): Sql {
  return orNaN(itemAt(dialect, Array.from(numbers, double), position));
}

/** As a DOUBLE. Text and a factor's labels are read as numbers. */
export function numberOf(dialect: Dialect, value: Value): Sql {
  if (typeof value.constant === "number") return double(value.constant);
  if (value.levels) return numberAt(dialect, value.levels.map(textToNumber), value.sql);
  if (value.type === "text") return orNaN(sql`TRY_CAST(${value.sql} AS DOUBLE)`);
  return value.type === "logical" ? orNaN(sql`CAST(${value.sql} AS DOUBLE)`) : value.sql;
}

export function isMissing(dialect: Dialect, value: Value): Sql {
  if (value.constant !== undefined) return Number.isNaN(value.constant) ? "TRUE" : "FALSE";
  return value.type === "number" || value.type === "date" ? dialect.isNaN(value.sql) : sql`(${value.sql} IS NULL)`;
}

/** As a DOUBLE that is NULL where it is missing. Engines disagree on how NaN compares, but not on NULL. */
export function nullable(dialect: Dialect, value: Value): Sql {
  if (value.type === "logical") return sql`CAST(${value.sql} AS DOUBLE)`;
  const missing = isMissing(dialect, value);
  return missing === "FALSE" ? value.sql : sql`CASE WHEN NOT ${missing} THEN ${value.sql} END`;
}

/** As a BOOLEAN. */
export function testOf(dialect: Dialect, value: Value): Sql {
  return value.type === "logical" ? value.sql : sql`(${nullable(dialect, value)} <> 0e0)`;
}
