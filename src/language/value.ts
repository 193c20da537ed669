import { lengthOf, type Column, type MatrixColumn, type NumberColumn } from "../data/column";
import type { DataFrame } from "../data/frame";
import type { Family } from "../families/family";
import type { Means } from "../inference/means/means";
import type { Model } from "../models/model";
import type { Expr } from "../parser/expr";
import type { Figure } from "../report/plots/figure";
import type { CountTable } from "../report/tables";
import type { TextTable } from "../report/text-table";
import type { LabelledMatrix, NamedNumbers } from "../results";
import type { Builtin, Builtins } from "./builtin";

/** What an expression evaluates to. Values never change: an assignment to a part makes a new whole. */
export type Value = Bare | Printed;

/** A value without a print method of its own. `null` is R's `NULL`. */
export type Bare = null | Column | DataFrame | List | Table | Code | FunctionValue | FamilyValue | ModelValue;

/** A column that is not a matrix. */
export type Vector = Exclude<Column, MatrixColumn>;

export interface List {
  readonly kind: "list";
  /** A function stands for an item that is computed when it is read. */
  readonly items: readonly (Value | (() => Value))[];
  readonly names?: readonly string[];
}

export interface Table extends CountTable {
  readonly kind: "table";
  readonly counts: Float64Array;
}

/** A formula, or a quoted call. */
export interface Code {
  readonly kind: "code";
  readonly expr: Expr;
}

export interface FunctionValue {
  readonly kind: "function";
  readonly name: string;
  /** For a function that is not found by its name, such as a family's `linkinv`. */
  readonly builtin?: Builtin;
}

export interface FamilyValue {
  readonly kind: "family";
  readonly family: Family;
}

export interface ModelValue {
  readonly kind: "model";
  readonly model: Model;
  /** The path by which `step` reached it. */
  readonly anova?: Value;
}

/** A value that prints in its own way, as an object with a class does in R. To any computation it is just `value`. */
export interface Printed {
  readonly kind: "printed";
  readonly value: Bare;
  readonly print: (digits?: number) => string;
  readonly attributes?: ReadonlyMap<string, Value>;
  /** What a host gets, if not all of `value`. */
  readonly plain?: Bare;
  /** What `as.data.frame` and `plot` make of it. */
  readonly frame?: () => DataFrame;
  readonly figures?: () => Figure[];
  /** What a page shows in place of the text. */
  readonly table?: TextTable;
  /** For marginal means, which have methods of their own. */
  readonly means?: Means;
  /** Each takes over a call of that generic function whose first argument is this value. */
  readonly methods?: Builtins;
}

export const bare = (value: Value): Bare => (value?.kind === "printed" ? value.value : value);

export function printed(
  value: Bare,
  print: Printed["print"],
  more?: Omit<Printed, "kind" | "value" | "print">,
): Printed {
  return { kind: "printed", value, print, ...more };
}

export function numberValue(values: number | ArrayLike<number>, names?: readonly string[]): NumberColumn {
  const array =
    values instanceof Float64Array ? values : new Float64Array(typeof values === "number" ? [values] : values);
  return { kind: "number", values: array, names };
}

export function integerValue(values: number | ArrayLike<number>, names?: readonly string[]): NumberColumn {
  return { ...numberValue(values, names), type: "integer" };
}

export function logicalValue(values: boolean | ArrayLike<boolean>): Vector {
  return { kind: "logical", values: Float64Array.from(typeof values === "boolean" ? [values] : values, Number) };
}

export function textValue(values: string | readonly (string | null)[]): Vector {
  return { kind: "text", values: typeof values === "string" ? [values] : values };
}

export const namedValue = ({ names, values }: NamedNumbers): NumberColumn => numberValue(values, names);

export function matrixValue({ rows, columns, values }: LabelledMatrix): MatrixColumn {
  const byColumn = columns.map((_, j) => Float64Array.from(values, (row) => row[j]));
  return { kind: "matrix", rowCount: values.length, columns: byColumn, rowNames: rows, columnNames: columns };
}

/** A list from the fields of an object in our own code. A field that is `undefined` is left out. */
export function listValue(fields: Readonly<Record<string, Value | (() => Value) | undefined>>): List {
  const names = Object.keys(fields).filter((name) => fields[name] !== undefined);
  return { kind: "list", names, items: names.map((name) => fields[name] ?? null) };
}

export function itemAt({ items }: List, index: number): Value {
  const item = items[index] ?? null;
  return typeof item === "function" ? item() : item;
}

export const itemsOf = (list: List): Value[] => list.items.map((_, index) => itemAt(list, index));

export function isVector(value: Value): value is Vector {
  return value?.kind === "number" || value?.kind === "logical" || value?.kind === "text" || value?.kind === "factor";
}

/** R's `length`. */
export function sizeOf(value: Bare): number {
  if (value === null) return 0;
  if (isVector(value)) return lengthOf(value);
  if (value.kind === "matrix") return value.rowCount * value.columns.length;
  if (value.kind === "frame") return value.names.length;
  if (value.kind === "table") return value.counts.length;
  return value.kind === "list" ? value.items.length : 1;
}

const nouns = {
  logical: "a logical vector",
  factor: "a factor",
  matrix: "a matrix",
  frame: "a data frame",
  list: "a list",
  table: "a table",
  code: "a formula",
  family: "a family",
  model: "a model",
  text: "text",
};

/** What a value is, for a message. */
export function describeValue(value: Value): string {
  const inner = bare(value);
  if (inner === null) return "NULL";
  if (inner.kind === "function") return `the function ${inner.name}`;
  if (inner.kind === "number") return inner.values.length === 1 ? "a number" : `${inner.values.length} numbers`;
  return nouns[inner.kind];
}
