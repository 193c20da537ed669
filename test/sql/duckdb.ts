import { DuckDBInstance } from "@duckdb/node-api";
import type { Data } from "../../src/index";
import { duckdbQuery, sqlTable, type SqlQuery } from "../../src/sql/index";
import { simulation } from "./helpers";

export const connection = await (await DuckDBInstance.create()).connect();
export const query = duckdbQuery(connection);

export const tableOf = (table: string | string[], through: SqlQuery = query): ReturnType<typeof sqlTable> =>
  sqlTable({ table, dialect: "duckdb", query: through });

/** The result of a statement as data in memory. */
export async function rowsOf(statement: string): Promise<Data> {
  const result = await connection.runAndReadAll(statement);
  const columns = result.getColumnsJS();
  return Object.fromEntries(result.columnNames().map((name, i) => [name, columns[i]])) as Data;
}

/** Makes a table of simulated rows, sorted by `g`, with a level that only the last have and some missing values. */
export async function simulate(table: string, count: number): Promise<void> {
  const uniforms = [1, 2, 3, 4, 5, 6].map((k) => `(md5_number_lower(i || '/${k}') + 1e0) / 2e0 ** 64 AS u${k}`);
  await connection.run(
    `CREATE TABLE ${table} AS ${simulation(`SELECT i, ${uniforms} FROM range(${count}) AS r (i)`, count)}`,
  );
}
