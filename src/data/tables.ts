import { TildefitError } from "../errors";
import { columnOfCells } from "./cells";
import type { Column } from "./column";
import { DataFrame } from "./frame";

/** What tildefit needs of an Arquero table. */
export interface ArqueroTable {
  numRows(): number;
  columnNames(): string[];
  array(name: string): ArrayLike<unknown>;
}

/** What tildefit needs of the result of `runAndReadAll` in `@duckdb/node-api`. */
export interface DuckDbResult {
  readonly done: boolean;
  readonly currentRowCount: number;
  columnNames(): string[];
  columnType(index: number): { toString(): string };
  value(column: number, row: number): unknown;
  getColumnsJS(): unknown[][];
}

/** Whether `data` has these methods. No object of columns has any. */
export function hasMethods<T = Record<string, unknown>>(data: unknown, ...names: (keyof T & string)[]): data is T {
  return names.every((name) => typeof (data as Record<string, unknown> | null | undefined)?.[name] === "function");
}

export function duckdbFrame(result: DuckDbResult): DataFrame {
  // The result of `run`, which has not fetched its rows, has no such property.
  if (!result.done) {
    const message = "This DuckDB result has not read all its rows. Use await connection.runAndReadAll(sql).";
    throw new TildefitError("bad-data", message);
  }
  const rowCount = result.currentRowCount;
  let cells: unknown[][] | undefined;
  const names = result.columnNames();
  const columns = names.map((name, index) => (): Column => {
    const type = result.columnType(index).toString();
    // The client rounds a decimal to a double, even a whole one past 2^53.
    const digits = (_: unknown, row: number): unknown => (result.value(index, row) as { value: bigint } | null)?.value;
    if (/^DECIMAL\(\d+,0\)$/.test(type)) return columnOfCells(Array.from({ length: rowCount }, digits), name);
    const column = columnOfCells((cells ??= result.getColumnsJS())[index] ?? [], name);
    // A result does not say what its connection's zone is, so no time has a known offset.
    return column.kind === "number" && type === "TIMESTAMP WITH TIME ZONE" ? { ...column, zone: new Map() } : column;
  });
  return new DataFrame(names, columns, rowCount);
}

/** Polars' own conversion to JavaScript loses time zones, and has none for an Enum. */
export function refusePolars(data: unknown): void {
  const lazy = hasMethods(data, "collectSync");
  if (!lazy && !hasMethods(data, "writeIPC")) return;
  const call = `tableFromIPC(frame${lazy ? ".collectSync()" : ""}.writeIPC())`;
  throw new TildefitError("bad-data", `Convert a Polars frame with ${call}, from apache-arrow or @uwdata/flechette.`);
}
