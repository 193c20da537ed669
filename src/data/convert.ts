import { TildefitError } from "../errors";
import { arrowFrame, isArrowTable, type ArrowTable } from "./arrow";
import { columnOfCells, describe } from "./cells";
import { lengthOf, type Column, type Factor } from "./column";
import { DataFrame } from "./frame";
import { isoDates } from "./iso-dates";
import { duckdbFrame, hasMethods, refusePolars, type ArqueroTable, type DuckDbResult } from "./tables";

/** One column as a caller holds it. `null`, `undefined` and `NaN` are missing. */
export type ColumnData = ArrayLike<number | bigint | boolean | string | Date | null | undefined> | Column;

/** Rows in memory: an array of row objects, an object of columns, a data frame, or a table of Arrow, Arquero or DuckDB. */
export type Data =
  readonly object[] | Readonly<Record<string, ColumnData>> | DataFrame | ArrowTable | ArqueroTable | DuckDbResult;

const COLUMN_KINDS: readonly unknown[] = ["number", "logical", "text", "factor", "matrix"];

/** Whether a value is a column in tildefit's own form, such as `factor` returns. */
export function isColumn(value: unknown): value is Column {
  if (!isObject(value) || !COLUMN_KINDS.includes(value.kind)) return false;
  if (value.kind === "factor") return value.codes instanceof Int32Array && Array.isArray(value.levels);
  if (value.kind === "matrix") return Array.isArray(value.columns);
  return value.kind === "text" ? Array.isArray(value.values) : value.values instanceof Float64Array;
}

/** Whether `toColumn` takes this value. */
export function isColumnData(value: unknown): value is ColumnData {
  return Array.isArray(value) || (ArrayBuffer.isView(value) && "length" in value) || isColumn(value);
}

/** A caller's values as a column. A `Float64Array` is borrowed, and anything else is copied. */
export function toColumn(values: unknown, name: string): Column {
  if (!isColumnData(values)) throw notAColumn(values, name);
  if (isColumn(values)) return values.kind === "factor" ? withCodesChecked(values, name) : values;
  if (values instanceof Float64Array) return { kind: "number", values, borrowed: true };
  if (!ArrayBuffer.isView(values) || typeof values[0] === "bigint") return columnOfCells(values, name);
  // By its tag, since the array may come from another realm.
  const isFloat = Object.prototype.toString.call(values).includes("Float");
  const numbers = new Float64Array(values as ArrayLike<number>);
  return { kind: "number", values: numbers, ...(isFloat ? {} : { type: "integer" }) };
}

/** The kernels use codes as addresses, so a factor made by hand must not have one outside its levels. */
function withCodesChecked(column: Factor, name: string): Factor {
  const { codes, levels } = column;
  for (let row = 0; row < codes.length; row++) {
    if (codes[row] >= -1 && codes[row] < levels.length) continue;
    const message = `The factor "${name}" has ${levels.length} levels, but the code ${codes[row]} in row ${row + 1}.`;
    throw new TildefitError("bad-data", message);
  }
  return column;
}

/** Any form of {@link Data} as a frame, whose columns are converted when they are first used. */
export function toFrame(data: unknown): DataFrame {
  if (data instanceof DataFrame) return data;
  if (Array.isArray(data)) return frameOfRows(data);
  if (isArrowTable(data)) return arrowFrame(data);
  if (hasMethods<ArqueroTable>(data, "array", "columnNames")) return arqueroFrame(data);
  if (hasMethods<DuckDbResult>(data, "getColumnsJS")) return duckdbFrame(data);
  refusePolars(data);
  if (data instanceof Map) return frameOfColumns([...data].map(([name, values]) => [String(name), values]));
  if (isObject(data) && data.kind === "frame" && typeof data.columnAt === "function") {
    // A frame from another copy of this package, as when one program both imports and requires it.
    const other = data as unknown as DataFrame;
    const columns = other.names.map((_, index) => () => other.columnAt(index));
    return new DataFrame(other.names, columns, other.rowCount, other.origin);
  }
  if (isObject(data) && !isColumnData(data) && !waitsForRows(data)) return frameOfColumns(Object.entries(data));
  throw new TildefitError("bad-data", whyNotData(data));
}

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null;
}

function waitsForRows(data: object): boolean {
  return data instanceof Promise || data instanceof Blob || ("kind" in data && typeof data.kind === "string");
}

function whyNotData(data: unknown): string {
  if (data instanceof Promise) return "The data is a promise. Await it first.";
  if (typeof data === "function" || (isObject(data) && !isColumnData(data))) {
    return "These rows are not in memory. Use the Async form of the call, such as fitAsync().";
  }
  const hint = typeof data === "string" ? " Read CSV text with parseCsv(), and a file with readCsv()." : "";
  return `The data must be an array of row objects or an object of columns, not ${describe(data)}.${hint}`;
}

function notAColumn(values: unknown, name: string): TildefitError {
  return new TildefitError("bad-data", `Column "${name}" must be an array, not ${describe(values)}.`);
}

/** JSON has no dates, and writes them as text. */
const withDates = (column: Column): Column => (column.kind === "text" && isoDates(column.values)) || column;

function frameOfColumns(entries: readonly [string, unknown][]): DataFrame {
  let rowCount: number | undefined;
  const names: string[] = [];
  const columns: (() => Column)[] = [];
  for (let j = 0; j < entries.length; j++) {
    const { 0: name, 1: values } = entries[j];
    if (!isColumnData(values)) throw notAColumn(values, name);
    const length = isColumn(values) ? lengthOf(values) : values.length;
    if (length !== (rowCount ??= length)) {
      const message = `Columns must have the same length, but "${entries[0][0]}" has ${rowCount} values and "${name}" has ${length}.`;
      throw new TildefitError("bad-data", message);
    }
    names.push(name);
    columns.push(() => (isColumn(values) ? toColumn(values, name) : withDates(toColumn(values, name))));
  }
  return new DataFrame(names, columns, rowCount ?? 0);
}

/** `array` follows the table's filter and order. */
function arqueroFrame(table: ArqueroTable): DataFrame {
  const names = table.columnNames();
  const columns = names.map((name) => () => withDates(toColumn(table.array(name), name)));
  return new DataFrame(names, columns, table.numRows());
}

function frameOfRows(rows: readonly Record<string, unknown>[]): DataFrame {
  const names = keysOfRows(rows);
  const columns = names.map((name) => () => {
    const inherited = name in Object.prototype;
    const cells = rows.map(inherited ? (row) => (Object.hasOwn(row, name) ? row[name] : null) : (row) => row[name]);
    return withDates(columnOfCells(cells, name));
  });
  return new DataFrame(names, columns, rows.length);
}

/** Every key of any row, since a row may leave out a missing value. */
function keysOfRows(rows: readonly unknown[]): string[] {
  const names: string[] = [];
  const known = new Set<string>();
  for (let index = 0; index < rows.length; index++) {
    const row = rows[index];
    if (!isObject(row) || Array.isArray(row)) {
      throw new TildefitError("bad-data", `Row ${index + 1} must be an object of named values, not ${describe(row)}.`);
    }
    let position = 0;
    for (const key in row) {
      if (key === names[position++] || known.has(key)) continue;
      known.add(key);
      names.push(key);
    }
  }
  return names;
}
