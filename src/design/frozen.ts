import { takeFromColumn, type Censoring, type Column } from "../data/column";
import { asTexts, flatten, isDate, numbers, type PlainColumn } from "../expr/functions/coerce";
import type { BasisExpansion } from "../expr/functions/transform";
import type { Vector } from "../expr/functions/vector-function";
import { template } from "../expr/substitute";
import { call, number, string, type Expr } from "../parser/expr";
import type { RowCheck } from "./model-frame";

/** What is known of an expression once it has learnt all that it needs from the rows. */
export type Frozen = Constant | PerRow | PerRowMatrix;

/** A value that is the same whatever rows are given. */
export interface Constant {
  readonly kind: "constant";
  readonly value: Vector;
  /** How it was written. */
  readonly origin: Expr;
}

/** One value for each row, which depends on that row alone. */
export interface PerRow {
  readonly kind: "rows";
  readonly expr: Expr;
  /** No rows of the same type: for a factor, with its levels and contrasts. */
  readonly like: PlainColumn;
  /** It is a factor that has the levels of `like` on any rows. */
  readonly hasFixedLevels?: boolean;
}

/** Two columns of numbers or more. */
export interface PerRowMatrix extends BasisExpansion {
  readonly kind: "matrix";
  /** It is a call of `Surv()`. */
  readonly survival?: SurvivalTimes;
}

/** A `Surv()` response in R's standard form, as frozen expressions. */
export interface SurvivalTimes {
  readonly type: Censoring;
  /** When the event or the censoring happened, or the lower end of an interval. */
  readonly time: Expr;
  /** 0 if the event is after `time`, 1 if at it, 2 if at or before it, and 3 if after it and no later than `upper`. */
  readonly status: Expr;
  readonly upper?: Expr;
  /** The row was not observed until this time. */
  readonly entry?: Expr;
  readonly checks: readonly RowCheck[];
}

const NO_NUMBERS = numbers([]);

export const numberRows = (expr: Expr): PerRow => ({ kind: "rows", expr, like: NO_NUMBERS });

/** A matrix of one column is named and used as a vector is. */
export function matrixRows({ columns, names }: BasisExpansion): PerRow | PerRowMatrix {
  return columns.length === 1 ? numberRows(columns[0]) : { kind: "matrix", columns, names };
}

/** No rows of the column's type. */
export function emptied(column: Column): PlainColumn {
  if (column.kind === "number" && column.type !== "date") return NO_NUMBERS;
  return { ...takeFromColumn(flatten(column), []), names: undefined };
}

const MISSING: Expr = { kind: "logical", value: null };

export const flag = (value: boolean): Expr => ({ kind: "logical", value });

/** An expression that gives these values, without their names. A factor becomes text. */
export function literalOf(value: Vector): Expr {
  if (!value) return { kind: "null" };
  const plain = flatten(value);
  const elements =
    plain.kind === "text" || plain.kind === "factor"
      ? asTexts(plain).map((text) => (text === null ? MISSING : string(text)))
      : Array.from(plain.values, (x) =>
          plain.kind === "number" ? number(x) : Number.isNaN(x) ? MISSING : flag(x > 0),
        );
  const vector: Expr = elements.length === 1 ? elements[0] : { kind: "call", name: "c", args: elements };
  return isDate(plain) ? call("as.Date", vector) : vector;
}

/** The times in a matrix that `Surv()` made, if it still has all its columns. */
export function storedTimes(type: Censoring | undefined, columns: readonly Expr[]): SurvivalTimes | undefined {
  if (!type || columns.length !== (type === "counting" || type === "interval" ? 3 : 2)) return undefined;
  const [first, second] = columns;
  const status = columns[columns.length - 1];
  const fails = template("status != floor(status) | status < 0 | status > most", {
    status,
    most: type === "interval" ? 3 : 1,
  });
  const checks = [{ fails, problem: "The status that Surv() made has been changed" }];
  if (type === "counting") return { type, entry: first, time: second, status, checks };
  if (type === "interval") return { type, time: first, upper: second, status, checks };
  return { type, time: first, status: type === "left" ? template("2 - status", { status }) : status, checks };
}
