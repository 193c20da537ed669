export { duckdbQuery, trinoQuery, type DuckDbConnection, type TrinoClient, type TrinoPage } from "./adapters";
export type { DialectName } from "./dialects";
export type { SqlQuery, SqlResultRow } from "./session";
export { sqlTable, type SqlTableOptions } from "./table";
export { toSql, type ToSqlOptions } from "./to-sql";
