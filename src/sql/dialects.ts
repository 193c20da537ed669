import { checkChoice } from "../suggest";
import { chained, joined, NAN, sql, type Sql } from "./fragment";

/** The engines that tildefit writes SQL for. */
export type DialectName = "trino" | "duckdb";

/** All that differs between engines. In both, arithmetic on doubles gives NaN and infinities rather than errors. */
export interface Dialect {
  readonly name: string;
  /** The engine's name for each function of one number that it has. */
  readonly functions: ReadonlyMap<string, string>;
  /** Beyond this many sums in one query, it is faster to turn each row into many. */
  readonly mostSums: number;
  /** Whether a table's rows come in the same order each time. */
  readonly keepsOrder: boolean;
  /** A statement whose rows begin with each column's name and type. */
  describe(table: string): string;
  /** The table, of which each row is taken with this chance in a hundred. */
  sample(table: string, percent: string): string;
  /** Each row of `from` once for each of `values`, which is then the column `u`, with its position from 1 in `i`. */
  spread(from: string, values: readonly string[]): string;
  array(items: readonly Sql[]): Sql;
  /** The position from 1 of `x` among distinct `keys`, or NULL. */
  position(x: Sql, keys: readonly string[]): Sql;
  /** The array of `body` for each item of `array`, which it knows as `name`. */
  map(array: string, name: string, body: string): string;
  isNaN(x: Sql): Sql;
  /** It has `x` only once, for an expression that cannot name it. */
  nullIfNaN(x: Sql): Sql;
  /** A column as text that compares byte by byte, without the padding of a CHAR. */
  text(column: Sql): Sql;
  /** Seconds from 1970 of a date or a timestamp, which is in UTC unless it has a zone. */
  seconds(x: Sql): Sql;
  /** The same on the clock of its zone: in Trino each value's own, and in DuckDB the connection's. */
  clockSeconds(x: Sql): Sql;
  /** The name of a timestamp's zone, or its offset. */
  zone(x: string): string;
  /** The date of a whole number of days from 1970. */
  date(days: Sql): Sql;
  /** C's `sprintf` of one value. */
  format(pattern: string, x: Sql): Sql;
  /** Stops the query. */
  fail(message: string): string;
}

const shared = [
  "abs",
  "sqrt",
  "exp",
  "log2",
  "log10",
  "floor",
  "ceiling",
  "sin",
  "cos",
  "tan",
  "asin",
  "acos",
  "atan",
  "cosh",
  "tanh",
];

const functionsWith = (own: Record<string, string>): Map<string, string> =>
  new Map([...shared.map((name): [string, string] => [name, name]), ["log", "ln"], ...Object.entries(own)]);

const positions = (count: number): string[] => Array.from({ length: count }, (_, i) => `${i + 1}`);

/** DuckDB searches a list for each row. Past this many keys, which no design's factor has, it joins them by hash. */
const MOST_SEARCHED = 5000;

const duckdb: Dialect = {
  name: "DuckDB",
  functions: functionsWith({ trunc: "trunc", lgamma: "lgamma" }),
  mostSums: 2000,
  keepsOrder: true,
  describe: (table) => `SELECT column_name, column_type FROM (DESCRIBE SELECT * FROM ${table})`,
  sample: (table, percent) => `${table} TABLESAMPLE BERNOULLI (${percent} PERCENT) REPEATABLE (1)`,
  spread: (from, values) =>
    `(SELECT *, unnest([${values.join(", ")}]) AS u, unnest([${positions(values.length).join(", ")}]) AS i FROM ${from})`,
  array: (items) => sql`[${joined(items, ", ")}]`,
  position(x, keys) {
    if (keys.length <= MOST_SEARCHED) return sql`list_position(${duckdb.array(keys)}, ${x})`;
    const numbered = sql`SELECT unnest(${duckdb.array(keys)}) AS k, unnest(range(1, ${`${keys.length + 1}`})) AS i`;
    return sql`(SELECT i FROM (SELECT ${x} AS k) JOIN (${numbered}) USING (k))`;
  },
  map: (array, name, body) => `list_transform(${array}, lambda ${name}: ${body})`,
  isNaN: (x) => sql`isnan(${x})`,
  nullIfNaN: (x) => sql`NULLIF(${x}, ${NAN})`,
  text: (column) => sql`(CAST(${column} AS VARCHAR) COLLATE "binary")`,
  seconds: (x) => sql`epoch(${x})`,
  clockSeconds: (x) => sql`epoch(CAST(${x} AS TIMESTAMP))`,
  zone: () => "current_setting('TimeZone')",
  date: (days) => sql`(DATE '1970-01-01' + CAST(${days} AS INTEGER))`,
  format: (pattern, x) => sql`printf('${pattern}', ${x})`,
  fail: (message) => `error('${message}')`,
};

/** Trino compiles an array's items to the arguments of one Java method. */
const MOST_ITEMS = 120;

const trino: Dialect = {
  name: "Trino",
  functions: functionsWith({ trunc: "truncate" }),
  mostSums: 200,
  keepsOrder: false,
  describe: (table) => `DESCRIBE ${table}`,
  sample: (table, percent) => `${table} TABLESAMPLE BERNOULLI (${percent})`,
  spread: (from, values) =>
    `${from} CROSS JOIN UNNEST(${trino.array(values) as string}) WITH ORDINALITY AS spread (u, i)`,
  array(items) {
    const runs: Sql[] = [];
    for (let first = 0; first < items.length; first += MOST_ITEMS)
      runs.push(sql`ARRAY[${joined(items.slice(first, first + MOST_ITEMS), ", ")}]`);
    return chained("||", runs, "ARRAY[]");
  },
  position: (x, keys) => sql`element_at(map(${trino.array(keys)}, ${trino.array(positions(keys.length))}), ${x})`,
  map: (array, name, body) => `transform(${array}, ${name} -> ${body})`,
  isNaN: (x) => sql`is_nan(${x})`,
  nullIfNaN: (x) => sql`transform(ARRAY[${x}], x -> IF(is_nan(x), NULL, x))[1]`,
  // Older servers keep the padding in a cast.
  text: (column) =>
    sql`IF(typeof(${column}) LIKE 'char%', rtrim(CAST(${column} AS VARCHAR), ' '), CAST(${column} AS VARCHAR))`,
  seconds: (x) => sql`IF(typeof(${x}) LIKE '%zone', to_unixtime(${x}), ${trino.clockSeconds(x)})`,
  clockSeconds: (x) => sql`to_unixtime(with_timezone(CAST(${x} AS TIMESTAMP(6)), 'UTC'))`,
  zone: (x) => `format_datetime(${x}, 'ZZZ')`,
  date: (days) => sql`date_add('day', CAST(${days} AS INTEGER), DATE '1970-01-01')`,
  format: (pattern, x) => sql`format('${pattern}', ${x})`,
  fail: (message) => `fail('${message}')`,
};

/** The dialect that a user named. */
export function dialectOf(name: unknown): Dialect {
  return { trino, duckdb }[checkChoice("dialect", name, ["trino", "duckdb"] as const)];
}
