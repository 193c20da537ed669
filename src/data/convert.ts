import { TildefitError } from "../errors";
import { inSlices, runSync, type Task } from "../task";
import { arrowFrame, isArrowTable, type ArrowTable } from "./arrow";
import { describe, readCells } from "./cells";
import { lengthOf, type Column } from "./column";
import { DataFrame, type LazyColumn } from "./frame";
import { isoDates } from "./iso-dates";
import { duckdbFrame, hasMethods, refusePolars, type ArqueroTable, type DuckDbResult } from "./tables";
import { isColumn, isColumnData, isObject, notAColumn, toColumn, type ColumnData } from "./to-column";

/** Rows in memory: an array of row objects, an object of columns, a data frame, or a table of Arrow, Arquero or DuckDB. */
export type Data =
  readonly object[] | Readonly<Record<string, ColumnData>> | DataFrame | ArrowTable | ArqueroTable | DuckDbResult;

/** Any form of {@link Data} as a frame, whose columns are converted when they are first used. */
export function toFrame(data: unknown): DataFrame {
  if (data instanceof DataFrame) return data;
  if (Array.isArray(data)) return runSync(frameOfRows(data));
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

/** JSON has no dates, and writes them as text. */
export function* readArray(cells: readonly unknown[], name: string): Task<Column> {
  const column = yield* readCells(cells, name);
  return (column.kind === "text" && (yield* isoDates(column.values))) || column;
}

const readColumn = (values: unknown, name: string): ReturnType<LazyColumn> =>
  Array.isArray(values) ? readArray(values, name) : toColumn(values, name);

function frameOfColumns(entries: readonly [string, unknown][]): DataFrame {
  let rowCount: number | undefined;
  const names: string[] = [];
  const columns: LazyColumn[] = [];
  for (let j = 0; j < entries.length; j++) {
    const { 0: name, 1: values } = entries[j];
    if (!isColumnData(values)) throw notAColumn(values, name);
    const length = isColumn(values) ? lengthOf(values) : values.length;
    if (length !== (rowCount ??= length)) {
      const message = `Columns must have the same length, but "${entries[0][0]}" has ${rowCount} values and "${name}" has ${length}.`;
      throw new TildefitError("bad-data", message);
    }
    names.push(name);
    columns.push(() => readColumn(values, name));
  }
  return new DataFrame(names, columns, rowCount ?? 0);
}

/** `array` follows the table's filter and order. */
function arqueroFrame(table: ArqueroTable): DataFrame {
  const names = table.columnNames();
  const columns = names.map((name) => () => readColumn(table.array(name), name));
  return new DataFrame(names, columns, table.numRows());
}

export type RowObject = Readonly<Record<string, unknown>>;

const rowObjects = new WeakMap<DataFrame, readonly RowObject[]>();

/** The row objects that a frame was made of, if it was. */
export const rowObjectsOf = (frame: DataFrame): readonly RowObject[] | undefined => rowObjects.get(frame);

/** Each row's value under a key, and `undefined` where it has none. */
export function* cellsOfRows(rows: readonly RowObject[], name: string): Task<unknown[]> {
  const inherited = name in Object.prototype;
  const cells = new Array<unknown>(rows.length);
  yield* inSlices(rows.length, (from, to) => {
    for (let row = from; row < to; row++)
      cells[row] = inherited && !Object.hasOwn(rows[row], name) ? undefined : rows[row][name];
  });
  return cells;
}

function* columnOfRows(rows: readonly RowObject[], name: string): Task<Column> {
  return yield* readArray(yield* cellsOfRows(rows, name), name);
}

/** Row objects as a frame. It has every key of any row, since a row may leave out a missing value. */
export function* frameOfRows(rows: readonly RowObject[]): Task<DataFrame> {
  const [names, known] = [[] as string[], new Set<string>()];
  yield* inSlices(rows.length, (from, to) => {
    for (let index = from; index < to; index++) {
      const row = rows[index];
      if (!isObject(row) || Array.isArray(row)) {
        const message = `Row ${index + 1} must be an object of named values, not ${describe(row)}.`;
        throw new TildefitError("bad-data", message, { row: index + 1 });
      }
      let position = 0;
      for (const key in row) {
        if (key === names[position++] || known.has(key)) continue;
        known.add(key);
        names.push(key);
      }
    }
  });
  const columns = names.map((name) => () => columnOfRows(rows, name));
  const frame = new DataFrame(names, columns, rows.length);
  rowObjects.set(frame, rows);
  return frame;
}
