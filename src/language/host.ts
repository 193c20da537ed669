import { cellAt, lengthOf, type MatrixColumn } from "../data/column";
import { toFrame } from "../data/convert";
import { DataFrame, plainColumns } from "../data/frame";
import { cellText } from "../data/number-text";
import { refusePolars } from "../data/tables";
import { isColumn, isColumnData, toColumn } from "../data/to-column";
import { TildefitError } from "../errors";
import { toFamily } from "../families/named";
import { Model } from "../models/model";
import { deparse } from "../parser/deparse";
import type { LabelledMatrix } from "../results";
import { asColumn, labelledMatrix, makeUnique } from "./convert";
import { itemsOf, numberValue, type Table, type Value, type Vector } from "./value";

/** A host's variables, by name: data, numbers, text, arrays, models, families, and the results of an earlier run. */
export type Variables = Record<string, unknown>;

const isNumbered = (names: readonly string[]): boolean => names.every((name) => /^\d+$/.test(name));

function cellsOf(vector: Vector): unknown[] {
  if (vector.kind === "number" && vector.type !== "date") return Array.from(vector.values);
  return Array.from({ length: lengthOf(vector) }, (_, row) => {
    const cell = cellAt(vector, row);
    return cell instanceof Date ? cellText(cell) : cell;
  });
}

/** A value as plain data. `docs/language.md` lists the forms. */
export function toPlain(value: Value): unknown {
  if (value === null) return null;
  switch (value.kind) {
    case "printed":
      return toPlain(value.plain ?? value.value);
    case "model":
      return value.model;
    case "family":
      return value.family;
    case "function":
      return value.name;
    case "code":
      return deparse(value.expr);
    case "matrix":
      return labelledMatrix(value);
    case "table":
      return plainTable(value);
    case "frame": {
      const parts = plainColumns(value);
      const cells = parts.map(({ column }) => cellsOf(column));
      const values = Array.from({ length: value.rowCount }, (_, row) => cells.map((column) => column[row]));
      const rows = value.origin.rowNames;
      return { ...(rows && { rows }), columns: parts.map(({ name }) => name), values };
    }
    case "list": {
      const items = itemsOf(value).map(toPlain);
      const names = value.names && makeUnique(value.names.map((name, index) => name || String(index + 1)));
      return names ? Object.fromEntries(names.map((name, index) => [name, items[index]])) : items;
    }
    default: {
      const values = cellsOf(value);
      // The numbers of rows are no names.
      if (value.names && !isNumbered(value.names)) return { names: [...value.names], values };
      return values.length === 1 ? values[0] : values;
    }
  }
}

function plainTable(table: Table): unknown {
  const { dimensions, counts } = table;
  if (dimensions.length === 2) return labelledMatrix(asColumn(table, "A table") as MatrixColumn);
  return {
    ...(dimensions.length === 1 ? { names: dimensions[0].levels } : { dimensions }),
    values: Array.from(counts),
  };
}

const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !isColumnData(value) && !(value instanceof Date);

const hasOnly = (record: object, keys: readonly string[]): boolean =>
  Object.keys(record).every((key) => keys.includes(key));

/** What a host's value means in a script. */
export function fromHost(value: unknown, name: string, depth = 0): Value {
  if (value === null || value === undefined) return null;
  if (value instanceof DataFrame || isColumn(value)) return value;
  if (value instanceof Model) return { kind: "model", model: value };
  if (isRecord(value) && "parameters" in value && "support" in value)
    return { kind: "family", family: toFamily(value) };
  if (typeof value === "function" || typeof value === "symbol" || depth > 20) {
    const why = typeof value === "function" ? 'is a function. Pass it in the "functions" option.' : "is not data.";
    throw new TildefitError("bad-argument", `The variable "${name}" ${why}`);
  }
  if (Array.isArray(value) && value.length > 0 && value.every(Array.isArray))
    return matrixOfRows({ values: value }, name);
  if (Array.isArray(value) && isRecord(value[0])) return toFrame(value);
  if (!isRecord(value)) return toColumn(isColumnData(value) ? value : [value], name);
  const { names, columns, values } = value;
  if (Array.isArray(names) && isColumnData(values) && hasOnly(value, ["names", "values"])) {
    const column = toColumn(values, name);
    const labels = names.every((label) => typeof label === "string") && names.length === lengthOf(column);
    if (labels && column.kind !== "matrix") return { ...column, names: [...names] };
  }
  if (Array.isArray(columns) && Array.isArray(values) && Array.isArray(values[0])) return matrixOfRows(value, name);
  const fields = Object.entries(value);
  const prototype: unknown = Object.getPrototypeOf(value);
  const isPlain = prototype === null || Object.getPrototypeOf(prototype) === null;
  refusePolars(value);
  if (!isPlain || (fields.length > 0 && fields.every(([, field]) => isColumnData(field)))) return toFrame(value);
  const items = fields.map(([key, field]) => fromHost(field, `${name}$${key}`, depth + 1));
  return { kind: "list", names: fields.map(([key]) => key), items };
}

/** The columns of rows that hold nothing but numbers. Each row is visited once, which is far quicker than once a column. */
function numberColumns(rows: readonly unknown[][]): Float64Array[] | undefined {
  if (!rows[0].every((cell) => typeof cell === "number")) return undefined;
  const columns = Array.from(rows[0], () => new Float64Array(rows.length));
  for (let i = 0; i < rows.length; i++) {
    const row = rows[i];
    for (let j = 0; j < columns.length; j++) {
      const cell = row[j];
      if (typeof cell !== "number") return undefined;
      columns[j][i] = cell;
    }
  }
  return columns;
}

function matrixOfRows(table: Partial<Record<keyof LabelledMatrix, unknown>>, name: string): Value {
  const values = table.values as unknown[][];
  const labels = (given: unknown, length: number): string[] | undefined =>
    Array.isArray(given) && given.length === length ? given.map(String) : undefined;
  const width = values[0].length;
  if (values.some((row) => !Array.isArray(row) || row.length !== width)) {
    throw new TildefitError("bad-data", `The rows of "${name}" must have the same length.`);
  }
  const [rowNames, columnNames] = [labels(table.rows, values.length), labels(table.columns, width)];
  const columns =
    numberColumns(values)?.map((column) => numberValue(column)) ??
    values[0].map((_, j) =>
      toColumn(
        values.map((row) => row[j]),
        name,
      ),
    );
  const numbers = columns.flatMap((column) => (column.kind === "number" ? [column.values] : []));
  if (numbers.length === width)
    return { kind: "matrix", rowCount: values.length, columns: numbers, rowNames, columnNames };
  return new DataFrame(columnNames ?? columns.map((_, j) => `V${j + 1}`), columns, values.length, { rowNames });
}

/** The value behind each getter of `exportVariables`, so that a next run gets it back with nothing lost. */
const exported = new WeakMap<object, Value | (() => Value)>();

/** A host's variables as a script's. Each is converted when it is first read. */
export function importVariables(variables: Variables, into: Map<string, Value | (() => Value)>): void {
  if (!isRecord(variables) || variables instanceof DataFrame) {
    throw new TildefitError("bad-argument", "run() takes its variables as an object, such as { d: data }.");
  }
  for (const name of Object.keys(variables)) {
    const getter = Object.getOwnPropertyDescriptor(variables, name)?.get;
    const value = getter && exported.get(getter);
    into.set(name.normalize(), value === undefined ? () => fromHost(variables[name], name) : value);
  }
}

/** A script's variables for its host, as plain data that is made when it is read. Frames and factors stay as they are. */
export function exportVariables(from: ReadonlyMap<string, Value | (() => Value)>): Variables {
  const variables: Variables = {};
  for (const [name, held] of from) {
    const get = (): unknown => {
      const value = typeof held === "function" ? held() : held;
      return value?.kind === "frame" || value?.kind === "factor" ? value : toPlain(value);
    };
    const set = (value: unknown): unknown => Object.defineProperty(variables, name, { value, writable: true });
    exported.set(get, held);
    Object.defineProperty(variables, name, { get, set, enumerable: true, configurable: true });
  }
  return variables;
}
