import type { Context } from "../context";
import { describe } from "../data/cells";
import { DataFrame } from "../data/frame";
import type { RawColumn } from "../design/model-frame";
import type { RowValues } from "../design/row-values";
import { rowValuesOf, type RowReader } from "../design/source";
import { TildefitError } from "../errors";
import type { RemoteTable } from "../estimate/training";
import { name } from "../parser/expr";
import { checkOptions } from "../suggest";
import type { Task } from "../task";
import { takeCensus, type Chosen } from "./census";
import { dialectOf, type DialectName } from "./dialects";
import { ONE, quoteName } from "./fragment";
import { subquery } from "./layers";
import { answer, received, transported } from "./questions";
import { tableRows } from "./rows";
import { numberIn, Session, type SqlQuery } from "./session";
import { Translator } from "./translate";

/** The options of {@link sqlTable}. */
export interface SqlTableOptions {
  /** A table or view, as `"catalog.schema.name"`, or as an array of those parts if one has a dot. It is never read as SQL. */
  readonly table: string | readonly string[];
  readonly dialect: DialectName;
  readonly query: SqlQuery;
}

const TYPES: readonly (readonly [RegExp, RawColumn["type"]])[] = [
  [/^(u?(tiny|small|big|huge)int|u?integer|bignum|double|float|real|decimal\(.*\))$/i, "number"],
  [/^boolean$/i, "logical"],
  [/^(date|timestamp(_\w+|\(\d+\))?( with time zone)?)$/i, "date"],
  [/^((var)?char(\(\d+\))?|uuid|enum\(.*\))$/is, "text"],
];

function rawColumn(columnName: string, declared: string): RawColumn {
  const type = TYPES.find(([pattern]) => pattern.test(declared))?.[1];
  if (type) return { name: columnName, type };
  const message = `The column "${columnName}" is of the type ${declared}. A model takes numbers, booleans, dates and text.`;
  throw new TildefitError("bad-data", message);
}

/** The types that can hold a whole number past 2^53, which has 16 digits. */
const LONG_INTEGER = /^(u?(big|huge)int|bignum|decimal\((1[6-9]|[2-9]\d)(, ?0)?\))$/i;

/** Those of `columns` whose values would merge as doubles. */
function* labelColumns(session: Session, columns: readonly string[]): Task<string[]> {
  if (columns.length === 0) return [];
  const largest = columns.map((column) => `max(abs(CAST(${quoteName(column)} AS DOUBLE)))`);
  const [[count, ...sizes]] = yield* session.pass(
    `SELECT count(*), ${largest.join(", ")}\nFROM ${session.table}`,
    "reading",
  );
  session.counted(numberIn(count));
  return columns.filter((_, i) => numberIn(sizes[i]) > Number.MAX_SAFE_INTEGER);
}

/** The zone of a column's first time, which is that of summaries such as `min(t)`. */
function* zoneOf(session: Session, column: string): Task<string | undefined> {
  const x = quoteName(column);
  const [row] = yield* session.run(
    `SELECT ${session.dialect.zone(x)}\nFROM ${session.table}\nWHERE ${x} IS NOT NULL LIMIT 1`,
  );
  return row && String(row[0]);
}

const HEAD_ROWS = 100;

/** The first rows, on which a formula is tried. */
function* headOf(
  session: Session,
  translator: Translator,
  columns: readonly string[],
  zones: ReadonlyMap<string, string | undefined>,
): Task<RowValues> {
  const values = columns.map((column) => translator.valueOf(name(column)));
  const { from, names } = subquery([...values.map((value) => transported(session.dialect, value)), ONE], session.table);
  const result = yield* session.run(`SELECT ${names.join(", ")}\nFROM ${from}\nLIMIT ${HEAD_ROWS}`);
  if (result.length === 0) throw new TildefitError("no-rows", `The table ${session.table} has no rows.`);
  const data = values.map((value, i) =>
    received(
      value,
      result.map((cells) => cells[i]),
    ),
  );
  // Whether text is all numerals is checked on its levels.
  const marked = data.map((column, i) =>
    column.kind === "text" ? { ...column, numerals: true } : { ...column, zone: zones.get(columns[i]) },
  );
  return rowValuesOf(new DataFrame(columns, marked, result.length), session.context);
}

function* open(session: Session): ReturnType<RemoteTable["open"]> {
  const described = yield* session.run(session.dialect.describe(session.table));
  const types = new Map(described.map(([column, type]) => [String(column), String(type)]));
  let translator: Translator;
  let chosen: Chosen;
  function* read(columns: readonly string[], context: Context): Task<RowReader> {
    const declared = columns.map((column) => rawColumn(column, types.get(column)!));
    const labels = yield* labelColumns(
      session,
      columns.filter((column) => LONG_INTEGER.test(types.get(column)!)),
    );
    const raw = declared.map((column): RawColumn =>
      labels.includes(column.name) ? { ...column, type: "text" } : column,
    );
    translator = new Translator(session.dialect, raw, context);
    const zones = new Map<string, string | undefined>();
    for (const column of columns)
      if (/zone$/i.test(types.get(column)!)) zones.set(column, yield* zoneOf(session, column));
    const sample = yield* headOf(session, translator, columns, zones);
    return {
      sample,
      complete: false,
      ask: (questions) => answer(session, translator, sample, questions),
      *countRows(frame, failOnMissing) {
        return (chosen = yield* takeCensus(session, translator, frame, failOnMissing));
      },
      scan() {
        throw new TildefitError("unsupported", "This needs each row, and a database sends only totals.");
      },
    };
  }
  return {
    source: { names: [...types.keys()], fromFile: false, open: read },
    rows: ({ frame }) => tableRows(session, translator, frame, chosen),
  };
}

/**
 * A table in a database, as the data of `fitAsync`, `glmAsync` and their like. Each pass over the rows is a query that
 * only reads, and beyond one sample only totals travel.
 */
export function sqlTable(options: SqlTableOptions): RemoteTable {
  checkOptions("sqlTable", options, ["table", "dialect", "query"]);
  const { table, query } = options;
  const dialect = dialectOf(options.dialect);
  const parts: unknown = typeof table === "string" ? table.split(".") : table;
  const isName = (part: unknown): boolean => typeof part === "string" && part !== "" && !part.includes("\0");
  if (!Array.isArray(parts) || parts.length === 0 || !parts.every(isName))
    throw new TildefitError(
      "bad-argument",
      `table must be a name such as "schema.table", or its parts, not ${describe(table)}.`,
    );
  if (typeof query !== "function")
    throw new TildefitError("bad-argument", `query must be a function from SQL to rows, not ${describe(query)}.`);
  const quoted = parts.map(quoteName).join(".");
  return { kind: "table", open: (context) => open(new Session(dialect, quoted, query, context)) };
}
